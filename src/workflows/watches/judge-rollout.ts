import { containersOf } from '../../analysis/health/containers.js';
import { DEADLINE_MS, isFailure, MINUTE_MS, type Problem, type ProblemReason } from '../../analysis/health/health.js';
import { createdAt, hasPodEnded, numberAt, objectName, timeAt } from '../../analysis/health/workload.js';
import { dig, type JsonObject } from '../../model/manifest/json.js';
import type { Rollout, RolloutWorkload } from './read-rollout.js';

/** What only a series of looks at one record shows. Each is a time, in milliseconds. */
export interface RolloutClocks {
  /** Since when the workloads that the deploy changed have been ready. */
  changedReady?: number;
  /** Since when all workloads have been ready. */
  allReady?: number;
  /** Since when Helm has had nothing to wait for. */
  idle?: number;
  /** When each workload was last seen starting. */
  starting?: Record<string, number>;
  /** Since when each problem has been a failure, at every look. */
  failing?: Record<string, number>;
}

export interface DeployTimes {
  now: number;
  /** When the first deploy that has no verdict began. */
  began: number;
  /** When the newest did. */
  newestBegan: number;
  isPending: boolean;
}

export interface RolloutVerdict {
  /** `stalled`: the revision is pending, and Helm should have finished. */
  state: 'failing' | 'stalled' | 'good' | 'under-way';
  /** What is amiss with the deploy's pods, even where it may pass. Where they are `failing`, only what will not. */
  symptoms: { workload: RolloutWorkload; problem: Problem }[];
  clocks: RolloutClocks;
}

/** Pods that are ready may yet crash, as when a first connection times out. */
export const STEADY_MS = MINUTE_MS;
const IDLE_MS = MINUTE_MS;
const LONGEST_PENDING_MS = 60 * MINUTE_MS;

/** How long what often passes in a good deploy may last: until an autoscaler answers, or an operator writes a Secret. */
const GRACE_MS: Partial<Record<ProblemReason, number>> = {
  unschedulable: 20_000,
  'missing-config': 15_000,
  volume: 15_000,
  quota: 15_000,
  'service-account': 15_000,
  webhook: 15_000,
};
const LEAST_GRACE_MS = 2000;

const LOOPS: readonly ProblemReason[] = ['crash', 'out-of-memory', 'liveness-probe', 'startup-probe'];
/** A program often fails once or twice while its sidecar starts. */
const FAILED_RUNS = 3;

/** Whether a deploy has failed its pods. What was wrong before it, and that it did not touch, is none of its doing. */
export function judgeDeploy(rollout: Rollout, times: DeployTimes, last: RolloutClocks): RolloutVerdict {
  const { workloads, unread, hasUnreadyObject } = rollout;
  const { now, isPending } = times;
  const isReady = ({ health }: RolloutWorkload): boolean => health.state === 'ready';
  const touched = workloads.filter((each) => each.isHook || each.change !== 'none' || hasNewPods(each, times.began));
  const starting = now - times.newestBegan < DEADLINE_MS ? touched.filter(isStarting) : [];
  const since = (holds: boolean, from: number | undefined): number | undefined => (holds ? (from ?? now) : undefined);
  const symptoms = touched.flatMap((workload) =>
    workload.health.problems
      .filter((problem) => isOfDeploy(problem, workload, times.began))
      .map((problem) => ({ workload, problem })),
  );
  const failing = symptoms.flatMap(({ workload, problem }) => (isFailure(problem) ? keyOf(problem, workload) : []));
  const clocks = {
    changedReady: since(!isPending && touched.every(isReady), last.changedReady),
    allReady: since(!isPending && unread.length === 0 && workloads.every(isReady), last.allReady),
    idle: since(isPending && unread.length === 0 && !hasUnreadyObject && workloads.every(isReady), last.idle),
    starting: { ...last.starting, ...Object.fromEntries(starting.map(({ name }) => [name, now])) },
    failing: Object.fromEntries(failing.map((key) => [key, last.failing?.[key] ?? now])),
  };

  const failures = symptoms.filter(({ workload, problem }) => willLast(problem, workload, times, clocks));
  if (failures.length > 0) return { state: 'failing', symptoms: failures, clocks };
  const hasStalled = now - (clocks.idle ?? now) >= IDLE_MS || now - times.newestBegan >= LONGEST_PENDING_MS;
  if (isPending) return { state: hasStalled ? 'stalled' : 'under-way', symptoms, clocks };
  const isGood = workloads.length === 0 || now - (clocks.changedReady ?? now) >= STEADY_MS;
  return { state: isGood ? 'good' : 'under-way', symptoms, clocks };
}

/** A change of a ConfigMap can restart pods too, through a tool such as Reloader. */
function hasNewPods({ health }: RolloutWorkload, began: number): boolean {
  return health.pods?.current.some((pod) => createdAt(pod) >= began) ?? false;
}

/** Such as a database or a migration. Pods that need it crash until it is there. */
function isStarting({ health: { state, serving, problems } }: RolloutWorkload): boolean {
  return state === 'under-way' && serving === 0 && !problems.some(({ reason }) => LOOPS.includes(reason));
}

function podsWith({ pods }: Problem, { health }: RolloutWorkload): JsonObject[] {
  return (health.pods?.current ?? []).filter((pod) => pods.includes(objectName(pod)));
}

function isOfDeploy(problem: Problem, workload: RolloutWorkload, began: number): boolean {
  if (problem.template === 'old') return workload.change === 'template' && isFailure(problem);
  if (workload.change === 'template') return true;
  if (problem.pods.length === 0) return workload.change === 'spec';
  return podsWith(problem, workload).some((pod) => createdAt(pod) >= began);
}

function willLast(problem: Problem, workload: RolloutWorkload, times: DeployTimes, clocks: RolloutClocks): boolean {
  if (!isFailure(problem)) return false;
  const pods = podsWith(problem, workload);
  if (LOOPS.includes(problem.reason) && pods.some((pod) => !hasPodEnded(pod))) {
    const others = Object.entries(clocks.starting ?? {}).flatMap(([name, at]) => (name === workload.name ? [] : at));
    // A Job tries again, and says so itself when it gives up.
    return workload.health.wanted > 0 && pods.some((pod) => keepsEnding(pod, problem, Math.max(0, ...others)));
  }
  // What is merely slow is for Helm's own timeout to judge, unless Helm seems to have gone.
  if (times.isPending && !problem.decisive) return times.now - times.newestBegan >= DEADLINE_MS;
  // Not from the pod's start: it may have waited for a node, a hook or an old pod, and met this only now.
  return times.now - clocks.failing![keyOf(problem, workload)]! >= (GRACE_MS[problem.reason] ?? LEAST_GRACE_MS);
}

function keyOf({ reason, container = '' }: Problem, { name }: RolloutWorkload): string {
  return `${name} ${container} ${reason}`;
}

function keepsEnding(pod: JsonObject, { container }: Problem, after: number): boolean {
  return containersOf(pod).some(({ name, status }) => {
    const runs = numberAt(status, 'restartCount') + (dig(status, 'state', 'running') ? 0 : 1);
    const began = ['state', 'lastState'].map((key) => timeAt(status, key, 'terminated', 'startedAt')).find(Boolean);
    // A run that a probe ended may have no start on record.
    return name === container && runs >= FAILED_RUNS && (began ?? 1) > after;
  });
}
