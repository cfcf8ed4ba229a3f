import { listOf } from '../../base/words.js';
import { hookEvents, type ManifestObject } from '../../model/manifest/documents.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { formatObject, isKind, refOf } from '../../model/manifest/object-ref.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { type Operation, operationOf } from './operation.js';
import type { Hook, Revision } from './revision.js';

export function hooksFor({ hooks }: Revision, operation: Operation): Hook[] {
  return hooks.filter(({ events }) => runsOn(events, operation));
}

/** The hooks that a failed revision's operation had yet to complete. */
export function unfinishedHooks(revision: Revision): Hook[] {
  return hooksFor(revision, operationOf(revision)).filter(({ phase }) => phase !== 'Succeeded');
}

export function nameHooks(hooks: readonly Hook[]): string {
  return listOf(hooks.map(({ kind, name }) => `${kind}/${name}`));
}

export function describeHook({ kind, name, events, phase }: Hook): string {
  const outcome = phase === '' ? 'never ran' : phase === 'Failed' ? 'failed' : `was last recorded as ${phase}`;
  return `${kind}/${name} (${events.join(', ')}) ${outcome}`;
}

/** The hook Jobs and Pods that have not ended. The record cannot tell: Helm leaves a hook `Running` until its next write. */
export async function runningHooks(cluster: Cluster, revision: Revision, home: string): Promise<string[]> {
  const workloads = revision
    .hookObjects()
    .filter(({ ref }) => isKind(ref, 'Job', 'batch') || isKind(ref, 'Pod'))
    .filter(({ body }) => runsOn(hookEvents(body), operationOf(revision)));
  const lives = await Promise.all(workloads.map((hook) => instancesOf(cluster, hook, home)));
  return lives.flat().flatMap((live) => (hasEnded(live) ? [] : [formatObject(refOf(live), home)]));
}

function runsOn(events: readonly string[], operation: Operation): boolean {
  return events.includes(`pre-${operation}`) || events.includes(`post-${operation}`);
}

/** A hook with `generateName` can have left several objects. */
export async function instancesOf(
  cluster: Cluster,
  { ref, body }: Pick<ManifestObject, 'ref' | 'body'>,
  home: string,
): Promise<JsonObject[]> {
  const namespace = ref.namespace ?? home;
  if (textAt(body, 'metadata', 'name')) {
    const live = await cluster.get({ ...ref, namespace });
    return live ? [live] : [];
  }
  const all = await cluster.list(await cluster.resourceOf(ref), { namespace });
  return all.filter((live) => textAt(live, 'metadata', 'generateName') === ref.name);
}

export function hasEnded(live: JsonObject): boolean {
  if (live.kind === 'Pod') return ['Succeeded', 'Failed'].includes(textAt(live, 'status', 'phase') ?? '');
  return listAt(live, 'status', 'conditions').some(
    (condition) =>
      ['Complete', 'Failed'].includes(textAt(condition, 'type') ?? '') && textAt(condition, 'status') === 'True',
  );
}
