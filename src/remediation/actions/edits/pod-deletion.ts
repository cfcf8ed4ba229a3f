import type { WorkloadHealth } from '../../../analysis/health/health.js';
import {
  conditionOf,
  hasPodEnded,
  isPodReady,
  isTerminating,
  isWorkload,
  numberAt,
  objectName,
  runsToCompletion,
  timeAt,
} from '../../../analysis/health/workload.js';
import { refusal } from '../../../base/errors.js';
import { commandLine, describeDuration, formatTime, listOf } from '../../../base/words.js';
import { dig, listAt, textAt, type JsonObject } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';

/** The Job controller takes its own finalizer off a pod. */
export function holdingFinalizers(live: JsonObject | undefined): string[] {
  return listAt(live, 'metadata', 'finalizers')
    .map(String)
    .filter((each) => each !== 'batch.kubernetes.io/job-tracking');
}

/** Refuses where a deletion would be accepted and change nothing. */
export function assertDeletionHelps(name: string, pod: JsonObject, now: number): void {
  const node = textAt(pod, 'spec', 'nodeName');
  if (textAt(pod, 'metadata', 'annotations', 'kubernetes.io/config.mirror') !== undefined)
    throw refusal(`${name} is a static pod, which a deletion does not restart.`, `Change its file on node ${node}.`);
  if (!isTerminating(pod)) return;
  const again = `${name} is already being deleted, so deleting it again would change nothing.`;
  const due = timeAt(pod, 'metadata', 'deletionTimestamp');
  const { namespace = '', name: podName } = refOf(pod);
  const finalizers = holdingFinalizers(pod);
  // The kubelet sets the grace period to 0 once the containers have stopped.
  const hasStopped = numberAt(pod, 'metadata', 'deletionGracePeriodSeconds') === 0;
  if (!hasStopped && due > now) throw refusal(again, `Wait for it. Its grace period ends at ${formatTime(due)}.`);
  if (finalizers.length > 0 && (hasStopped || !node))
    throw refusal(
      `${again} It is held by the finalizer ${listOf(finalizers)}.`,
      'Find out why the controller of that finalizer has not removed it. Removing it by hand skips its clean-up.',
    );
  if (hasStopped) throw refusal(again, 'Wait a moment for its controller to let it go.');
  const force = commandLine(['kubectl', '-n', namespace, 'delete', 'pod', podName, '--force', '--grace-period=0']);
  const isMember = listAt(pod, 'metadata', 'ownerReferences').some((owner) => dig(owner, 'kind') === 'StatefulSet');
  const danger = isMember ? ', and two pods with one StatefulSet identity can corrupt its data' : '';
  throw refusal(
    `${again} Its grace period ended ${describeDuration(now - due)} ago, and node ${node} has not confirmed that it stopped.${finalizers.length > 0 ? ` It also has the finalizer ${listOf(finalizers)}.` : ''}`,
    `Kedge never forces a deletion: the containers may still run${danger}. Once you know that the node is shut down, run: ${force}`,
  );
}

/** A pod, and what was read around it. */
export interface PodToDelete {
  pod: JsonObject;
  /** Its workload, or else whatever owns it. */
  owner?: JsonObject;
  /** Of its workload. */
  health?: Pick<WorkloadHealth, 'pods' | 'problems'>;
  node?: JsonObject;
  /** The UIDs of the pods that go with it. */
  deleted: readonly string[];
  name(object: JsonObject): string;
}

/** What a person must know before the pod is deleted, the gravest first. */
export function describePodDeletion(deletion: PodToDelete): string[] {
  const { pod, owner, health, node, deleted, name } = deletion;
  const others = [...(health?.pods?.current ?? []), ...(health?.pods?.old ?? [])].filter(
    (other) => objectName(other) !== objectName(pod) && !deleted.includes(textAt(other, 'metadata', 'uid')!),
  );
  const isLast = owner && health?.pods && !runsToCompletion(pod) && isPodReady(pod) && !others.some(isPodReady);
  const isCutOff = node && !conditionOf(node, 'Ready', 'True') && !hasPodEnded(pod);
  const finalizers = holdingFinalizers(pod);
  const lasting = health?.problems.find(
    (problem) => problem.decisive && problem.template === 'current' && problem.pods.includes(objectName(pod)),
  );
  const hasScratch = listAt(pod, 'spec', 'volumes').some(
    (volume) => dig(volume, 'emptyDir') ?? dig(volume, 'ephemeral'),
  );
  return [
    isLast && `Downtime: ${name(pod)} is the last ready pod of ${name(owner)}.`,
    isCutOff &&
      `${name(node)} is not ready, so ${name(pod)} stays in Terminating, and may keep running, until that node is back or is deleted.`,
    finalizers.length > 0 && `${name(pod)} stays in Terminating until its finalizer ${listOf(finalizers)} is removed.`,
    describeReplacement(deletion, others),
    lasting &&
      !hasPodEnded(pod) &&
      `The new pod has the same template, and so may have the same problem: ${lasting.summary}.`,
    `The logs of ${name(pod)} are lost${hasScratch ? ', and so is what it keeps in emptyDir or ephemeral volumes' : ''}.`,
  ].filter((text) => typeof text === 'string');
}

function describeReplacement({ pod, owner, name }: PodToDelete, others: readonly JsonObject[]): string {
  if (!owner) return `No controller owns ${name(pod)}, so nothing replaces it.`;
  const who = name(owner);
  if (isTerminating(owner)) return `${who} is being deleted, so nothing replaces ${name(pod)}.`;
  if (!isWorkload(refOf(owner))) return `${who} owns ${name(pod)}. Kedge cannot tell whether it makes a new one.`;
  if (owner.kind === 'StatefulSet') {
    const ordinal = (each: JsonObject): number => Number(/\d+$/.exec(objectName(each))?.[0]);
    const isOrdered = textAt(owner, 'spec', 'podManagementPolicy') !== 'Parallel';
    const awaited = others.filter((other) => isOrdered && ordinal(other) < ordinal(pod) && !isPodReady(other));
    return awaited.length > 0
      ? `${who} starts its pods in order, so it does not replace ${name(pod)} while ${listOf(awaited.map(name))} ${awaited.length > 1 ? 'are' : 'is'} not ready.`
      : `${who} makes a new pod with the same name and claims, but only once this one has gone.`;
  }
  if (hasPodEnded(pod)) return `${name(pod)} has already ended, so this only clears it away.`;
  if (owner.kind === 'Job')
    return `${who} counts this as a failed try. It starts a new pod only if its backoffLimit allows.`;
  return owner.kind === 'DaemonSet'
    ? `${who} makes a new pod on the same node, once this one has gone.`
    : `${who} makes a new pod at once.`;
}
