import { dig, isObject, type JsonObject, listAt, objectAt, textAt, type Value } from '../../model/manifest/json.js';
import { groupOf, type ObjectRef } from '../../model/manifest/object-ref.js';

const GROUPS = new Map([
  ['Deployment', 'apps'],
  ['StatefulSet', 'apps'],
  ['DaemonSet', 'apps'],
  ['Job', 'batch'],
  ['CronJob', 'batch'],
  ['Pod', ''],
]);

export function isWorkload({ kind, apiVersion }: Pick<ObjectRef, 'kind' | 'apiVersion'>): boolean {
  return GROUPS.get(kind) === groupOf(apiVersion);
}

/** Where a workload holds its pods' `metadata` and `spec`. A Pod is its own template. */
export function podTemplatePath(kind: string): string[] {
  if (kind === 'Pod') return [];
  return kind === 'CronJob' ? ['spec', 'jobTemplate', 'spec', 'template'] : ['spec', 'template'];
}

export function podTemplateOf(workload: JsonObject): JsonObject {
  return objectAt(workload, ...podTemplatePath(textAt(workload, 'kind') ?? ''));
}

/** Its pods are meant to end. */
export function runsToCompletion(workload: JsonObject): boolean {
  return (textAt(podTemplateOf(workload), 'spec', 'restartPolicy') ?? 'Always') !== 'Always';
}

export function objectName(object: Value): string {
  return textAt(object, 'metadata', 'name') ?? '';
}

export function numberAt(value: Value, ...keys: string[]): number {
  return Number(dig(value, ...keys) ?? 0);
}

/** In milliseconds. NaN when absent, which fails every comparison. */
export function timeAt(value: Value, ...keys: string[]): number {
  return Date.parse(textAt(value, ...keys) ?? '');
}

export function createdAt(object: Value): number {
  return timeAt(object, 'metadata', 'creationTimestamp');
}

/** The condition of this type, if it has this status. */
export function conditionOf(object: Value, type: string, status: 'True' | 'False'): JsonObject | undefined {
  return listAt(object, 'status', 'conditions')
    .filter(isObject)
    .find((condition) => condition.type === type && condition.status === status);
}

export function isOwnedBy(object: JsonObject, owner: JsonObject): boolean {
  const uid = textAt(owner, 'metadata', 'uid');
  return listAt(object, 'metadata', 'ownerReferences').some((reference) => textAt(reference, 'uid') === uid);
}

export function isTerminating(object: JsonObject): boolean {
  return textAt(object, 'metadata', 'deletionTimestamp') !== undefined;
}

export function isPodReady(pod: JsonObject): boolean {
  return conditionOf(pod, 'Ready', 'True') !== undefined;
}

export function hasPodEnded(pod: JsonObject): boolean {
  return ['Succeeded', 'Failed'].includes(textAt(pod, 'status', 'phase') ?? '');
}

/** The controller has yet to act on the latest change of the spec. */
export function statusLags(workload: JsonObject): boolean {
  const observed = dig(workload, 'status', 'observedGeneration');
  return observed !== undefined && Number(observed) < numberAt(workload, 'metadata', 'generation');
}

/** A Job sets `FailureTarget` first, and `Failed` once its pods have stopped. */
export function jobFailure(job: JsonObject): JsonObject | undefined {
  return conditionOf(job, 'Failed', 'True') ?? conditionOf(job, 'FailureTarget', 'True');
}
