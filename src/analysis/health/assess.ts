import { groupBy } from '../../base/collections.js';
import { count } from '../../base/words.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { refOf } from '../../model/manifest/object-ref.js';
import type { Masker } from '../../model/masking/masker.js';
import { controllerSymptoms, unavailableSymptom } from './controller-symptoms.js';
import {
  DEADLINE_MS,
  isFailure,
  type OldTemplate,
  type Problem,
  problemReasons,
  type Symptom,
  type WorkloadHealth,
  type WorkloadPods,
} from './health.js';
import { endedAt, podSymptoms, terminatingSymptoms } from './pod-symptoms.js';
import { quoteMessage } from './quote.js';
import type { Circumstances, WorkloadSnapshot } from './snapshot.js';
import { judgeStatus, podsHeldBack } from './status.js';
import { currentChild, hasRolledOut, isMadeBy, sortPods, templateIn } from './templates.js';
import { createdAt, hasPodEnded, isPodReady, numberAt, objectName, runsToCompletion, statusLags } from './workload.js';

export interface AssessOptions {
  masker: Masker;
  now: Date;
  /** What controllers reported before this is history: the start of a fix, or of a revision. */
  since?: Date;
}

export function circumstancesOf(
  { events, pods = [] }: Pick<WorkloadSnapshot, 'events' | 'pods'>,
  { masker, now, since }: AssessOptions,
): Circumstances {
  return {
    now: now.getTime(),
    // The cluster's times are whole seconds.
    since: Math.floor((since?.getTime() ?? 0) / 1000) * 1000,
    events,
    pods,
    quote: (text) => quoteMessage(masker, text),
  };
}

/** The health of any workload but a CronJob, from what was read. Pure. */
export function assessWorkload(snapshot: WorkloadSnapshot, options: AssessOptions): WorkloadHealth {
  const { live } = snapshot;
  const { verdict, settled, progress, wanted, ready } = judgeStatus(live, options.now);
  const circumstances = circumstancesOf(snapshot, options);
  const pods = sortPods(snapshot);
  // A task that is complete or suspended, and a workload scaled to 0, need nothing of their pods.
  const isIdle = wanted === 0 && (verdict === 'ready' || live.kind === 'Deployment' || live.kind === 'StatefulSet');
  const ofPods = isIdle ? [] : podProblems(live, pods, settled, circumstances);
  const symptoms = isIdle ? [] : controllerSymptoms(live, currentChild(snapshot), circumstances);
  const staying = [...pods.current, ...pods.old].filter((pod) => !hasPodEnded(pod));
  const unavailable = staying.length + symptoms.length > 0 ? undefined : unavailableSymptom(live, circumstances);
  const problems = mergeProblems([
    ...ofPods,
    ...(isIdle || settled ? [] : heldUpBy(pods.terminating, live, circumstances)),
    ...[...symptoms, ...(unavailable ? [unavailable] : [])].map((symptom) => toProblem(symptom)),
  ]);

  // The pods know before the status does.
  const serving =
    wanted > 0 && staying.length + pods.terminating.length > 0 ? staying.filter(isPodReady).length : ready;
  const isSettled = settled && serving >= wanted;
  const isUnobserved = verdict === 'unobserved' && (live.kind === 'Pod' || staying.length === 0);
  return {
    ref: refOf(live),
    state: problems.some(isFailure) ? 'failing' : isSettled ? 'ready' : isUnobserved ? 'unobserved' : 'under-way',
    progress:
      !isSettled && wanted > 0 && pods.old.some(isPodReady)
        ? describeRollout(pods, wanted)
        : progress.replace(/^\d+(?= of )/, String(Math.min(serving, wanted))),
    wanted,
    serving,
    pods: snapshot.pods && pods,
    oldTemplates: oldTemplates(snapshot, pods.old, circumstances),
    hasRolledOut: hasRolledOut(snapshot),
    problems,
  };
}

function describeRollout({ current, old }: WorkloadPods, wanted: number): string {
  const ready = (some: JsonObject[]): number => some.filter(isPodReady).length;
  return `${ready(current)} of ${count(wanted, 'new pod')} ready, and ${count(ready(old), 'old pod')}`;
}

/** Only a Deployment's rolling update goes on while a pod is still terminating. */
function heldUpBy(terminating: JsonObject[], live: JsonObject, circumstances: Circumstances): Problem[] {
  const waits =
    live.kind === 'StatefulSet' || live.kind === 'DaemonSet' || textAt(live, 'spec', 'strategy', 'type') === 'Recreate';
  return (waits ? terminating : []).flatMap((pod) =>
    terminatingSymptoms(pod, circumstances).map((symptom) => toProblem(symptom, [objectName(pod)])),
  );
}

export function toProblem(symptom: Symptom, pods: string[] = []): Problem {
  return { decisive: false, overdue: false, template: 'current', pods, ...symptom };
}

function podProblems(live: JsonObject, pods: WorkloadPods, settled: boolean, circumstances: Circumstances): Problem[] {
  const isTask = runsToCompletion(live) || live.kind === 'Pod';
  const hasFailed =
    isTask && controllerSymptoms(live, undefined, circumstances).some(({ reason }) => reason === 'job-failed');
  // A controller replaces a pod that has ended, and the remains stay for days.
  const matters = (pod: JsonObject): boolean =>
    isTask || !hasPodEnded(pod) || (!settled && circumstances.now - endedAt(pod) < DEADLINE_MS);
  const problemsOf = (pod: JsonObject): Problem[] =>
    (matters(pod) ? podSymptoms(pod, circumstances) : []).map((symptom) => {
      const problem = toProblem(symptom, [objectName(pod)]);
      // A Job tries again, so a pod's end is final only with the Job's.
      return isTask && hasPodEnded(pod) ? { ...problem, decisive: hasFailed } : problem;
    });
  const newestFirst = (some: JsonObject[]): JsonObject[] => some.toSorted((a, b) => createdAt(b) - createdAt(a));
  const current = newestFirst(hasFailed ? [...pods.current, ...pods.terminating] : pods.current).flatMap(problemsOf);
  const old = newestFirst(pods.old).flatMap((pod) =>
    problemsOf(pod).map((problem): Problem => {
      const fate = fateOfOldPod(pod, live, pods);
      if (fate === 'replaced' || !isFailure(problem))
        return { ...problem, template: 'old', decisive: false, overdue: false };
      return { ...problem, template: 'old', ...(fate === 'blocks' && { blocksRollout: true }) };
    }),
  );
  return [...current, ...old];
}

function oldTemplates(
  { children = [] }: WorkloadSnapshot,
  old: JsonObject[],
  circumstances: Circumstances,
): OldTemplate[] {
  return children.flatMap((child): OldTemplate[] => {
    const pods = old.filter((pod) => isMadeBy(objectName(child), pod) && !hasPodEnded(pod));
    const sound = pods.filter((pod) => !podSymptoms(pod, circumstances).some(isFailure));
    const state = sound.some(isPodReady) ? 'serving' : sound.length < pods.length ? 'failing' : 'unknown';
    return pods.length > 0 ? [{ template: templateIn(child), state }] : [];
  });
}

/** A StatefulSet replaces no pod while one is unready, not even the unready one. */
function fateOfOldPod(pod: JsonObject, live: JsonObject, pods: WorkloadPods): 'replaced' | 'kept' | 'blocks' {
  if (statusLags(live) || hasPodEnded(pod)) return 'replaced';
  const ordinal = Number(/\d+$/.exec(objectName(pod))?.[0]) - numberAt(live, 'spec', 'ordinals', 'start');
  const heldBack = podsHeldBack(live);
  if (heldBack === Infinity || ordinal < heldBack) return 'kept';
  if (live.kind !== 'StatefulSet' || isPodReady(pod) || pods.terminating.length > 0) return 'replaced';
  const isMoving = textAt(live, 'spec', 'podManagementPolicy') === 'Parallel' && !pods.current.every(isPodReady);
  return isMoving ? 'replaced' : 'blocks';
}

/** One problem for all the pods that share it, the worst first. */
export function mergeProblems(problems: readonly Problem[]): Problem[] {
  const rank = (problem: Problem): number =>
    (isFailure(problem) ? 0 : 1000) +
    (problem.template === 'current' ? 0 : 100) +
    problemReasons.indexOf(problem.reason);
  const sorted = problems.toSorted((a, b) => rank(a) - rank(b) || Number(b.decisive) - Number(a.decisive));
  const alike = groupBy(sorted, ({ reason, template, container, culprit }) =>
    [reason, template, container, culprit].join(),
  );
  return [...alike.values()].map((group) => ({ ...group[0], pods: group.flatMap(({ pods }) => pods) }));
}
