import { describeDuration, listOf } from '../../base/words.js';
import { dig, type JsonObject, listAt, objectAt, textAt } from '../../model/manifest/json.js';
import { aboutPod, containersOf } from './containers.js';
import { crashSymptom } from './crash-symptoms.js';
import { eventsAbout } from './events.js';
import { DEADLINE_MS, isFailure, PATIENCE_MS, type Symptom } from './health.js';
import { schedulingSymptom, setupSymptom } from './placement-symptoms.js';
import { probeSymptom, startAllowance } from './probe-symptoms.js';
import type { Circumstances } from './snapshot.js';
import { startSymptom } from './start-symptoms.js';
import { conditionOf, createdAt, hasPodEnded, isPodReady, runsToCompletion, timeAt } from './workload.js';

/** Everything that is wrong with one pod. */
export function podSymptoms(pod: JsonObject, circumstances: Circumstances): Symptom[] {
  if (textAt(pod, 'status', 'phase') === 'Succeeded') return [];
  const eviction = evictionSymptom(pod, circumstances);
  if (eviction) return [eviction];
  const ofContainers = containersOf(pod, circumstances.events).flatMap((container) => {
    const first = startSymptom(container, circumstances) ?? crashSymptom(container, circumstances);
    if (first && isFailure(first)) return [first];
    return [first, container.staysUp ? probeSymptom(container, circumstances) : undefined].flatMap(
      (each) => each ?? [],
    );
  });
  if (hasPodEnded(pod) || isPodReady(pod) || ofContainers.some(isFailure)) return ofContainers;
  const ofPod = schedulingSymptom(pod, circumstances) ?? setupSymptom(pod, circumstances);
  return ofPod ? [ofPod] : [...ofContainers, ...unexplained(pod, circumstances)];
}

/** The node threw the pod out, or would not take it. */
function evictionSymptom(pod: JsonObject, { now, pods, quote }: Circumstances): Symptom | undefined {
  const reason = textAt(pod, 'status', 'reason');
  if (!reason || reason === 'DeadlineExceeded' || textAt(pod, 'status', 'phase') !== 'Failed') return undefined;
  const message = textAt(pod, 'status', 'message') ?? '';
  const alike = pods.filter(
    (other) => textAt(other, 'status', 'reason') === reason && now - endedAt(other) < DEADLINE_MS,
  );
  // Its replacement has the same limit, and will meet it too.
  const isOwnLimit = /exceeds the (total )?limit|exceeded its local ephemeral storage limit/.test(message);
  return {
    reason: 'evicted',
    decisive:
      alike.includes(pod) && (isOwnLimit || alike.filter((other) => createdAt(other) > now - DEADLINE_MS).length > 1),
    summary:
      reason === 'Evicted'
        ? 'the pod was evicted from its node (Evicted)'
        : `the node rejected the pod (${quote(reason)})`,
    evidence: message ? [aboutPod(pod, quote(message))] : [],
  };
}

/** A pod that is still there long after its grace period ended. */
export function terminatingSymptoms(pod: JsonObject, { now, quote }: Circumstances): Symptom[] {
  const late = now - timeAt(pod, 'metadata', 'deletionTimestamp');
  if (!(late > PATIENCE_MS)) return [];
  const finalizers = listAt(pod, 'metadata', 'finalizers').map(String);
  const node = textAt(pod, 'spec', 'nodeName') ?? '';
  const holder =
    finalizers.length > 0
      ? `It has the finalizer ${listOf(finalizers)}.`
      : `Node ${node} has not confirmed that it stopped.`;
  return [
    {
      reason: 'terminating',
      overdue: true,
      summary: 'a pod is stuck in Terminating, and no new one is made until it has gone',
      evidence: [aboutPod(pod, `its grace period ended ${describeDuration(late)} ago. ${quote(holder)}`)],
    },
  ];
}

export function endedAt(pod: JsonObject): number {
  const times = [
    ...listAt(pod, 'status', 'conditions').map((condition) => timeAt(condition, 'lastTransitionTime')),
    ...containersOf(pod).map(({ status }) => timeAt(status, 'state', 'terminated', 'finishedAt')),
  ].filter(Boolean);
  return times.length > 0 ? Math.max(...times) : timeAt(pod, 'status', 'startTime') || createdAt(pod);
}

/** A pod that has been unready for far too long, with whatever the cluster says of it. */
function unexplained(pod: JsonObject, { now, events, quote }: Circumstances): Symptom[] {
  const phase = textAt(pod, 'status', 'phase') ?? 'Pending';
  const containers = containersOf(pod);
  // With no conditions, no scheduler has seen it. A task may take as long as it likes, once it runs.
  if (listAt(pod, 'status', 'conditions').length + containers.length === 0) return [];
  if (runsToCompletion(pod) && containers.some(({ status }) => dig(status, 'state', 'running'))) return [];
  const unready = conditionOf(pod, 'Ready', 'False') ?? conditionOf(pod, 'PodScheduled', 'False');
  const lasted = now - (timeAt(unready, 'lastTransitionTime') || createdAt(pod));
  const allowances = listAt(pod, 'spec', 'containers').map((spec) => startAllowance({ spec: objectAt(spec) }));
  if (!(lasted > Math.max(DEADLINE_MS, ...allowances))) return [];
  const waitedFor = containers.find(({ status }) => status.ready !== true);
  const waiting = textAt(waitedFor?.status, 'state', 'waiting', 'reason');
  const detail = waitedFor
    ? `${waitedFor.label} ${waiting ? `waits (${quote(waiting)})` : waitedFor.staysUp ? 'is not ready' : 'has not finished'}`
    : phase;
  const warning = eventsAbout(pod, events).findLast((event) => event.warning);
  const said = [textAt(unready, 'message'), warning?.message].flatMap((text) =>
    text ? aboutPod(pod, quote(text)) : [],
  );
  return [
    {
      reason: 'not-ready',
      overdue: true,
      container: waitedFor?.name,
      workedUntil: now - lasted > createdAt(pod) + DEADLINE_MS ? now - lasted : undefined,
      summary: `the pod does not become ready${waitedFor ? `: ${detail}` : ` (${detail})`}`,
      evidence: [aboutPod(pod, `not ready for ${describeDuration(lasted)}.`), ...said],
    },
  ];
}
