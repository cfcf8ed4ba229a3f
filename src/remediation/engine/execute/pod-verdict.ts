import { containersOf } from '../../../analysis/health/containers.js';
import type { ClusterEvent } from '../../../analysis/health/events.js';
import { isFailure, type Problem, type WorkloadHealth } from '../../../analysis/health/health.js';
import { podCounts, podsHeldBack } from '../../../analysis/health/status.js';
import { createdAt, isPodReady, objectName, runsToCompletion, timeAt } from '../../../analysis/health/workload.js';
import { count } from '../../../base/words.js';
import type { JsonObject } from '../../../model/manifest/json.js';

export interface PodVerdict {
  /** `unchecked`: waiting would show nothing more, and the pods of the new template were not seen to work. */
  state: 'ready' | 'unchecked' | 'waiting' | 'failed';
  /** A clause that follows the workload's name. */
  text: string;
  problem?: Problem;
  /** The pods that stay as they are until someone deletes them. */
  stuckPods?: string[];
  /** The run has started pods that are ready now, and may yet crash. */
  isFresh?: boolean;
}

/** How a run bears on one workload. */
export interface RunBearing {
  /** When the run began, by the cluster's clock. */
  since: number;
  waitedMs: number;
  /** The run starts, replaces or stops its pods. */
  isChanged: boolean;
  /** The run created it, so its controller may not have got to it yet. */
  isNew: boolean;
  /** The run changed something else that its pods may need. */
  hasNewSurroundings: boolean;
  /** A later write, such as the deletion of the old pods, counts on these pods. Or they are what the run is for. */
  isCountedOn: boolean;
}

/** How long a controller may take to see a new workload. It gets longer where the run cannot go on without it. */
const [FIRST_STATUS_MS, NEEDED_STATUS_MS] = [5000, 60_000];

/** The kubelet tries a missing Secret again within this time. A container in back-off can take five minutes. */
const RETRY_MS = 90_000;

/** What one look at a workload says of the run. Only the pods of its present template can fail it. */
export function judgePods(live: JsonObject, health: WorkloadHealth, bearing: RunBearing): PodVerdict {
  const { state, progress, pods } = health;
  if (state === 'unobserved') {
    if (bearing.isNew && bearing.waitedMs < (bearing.isCountedOn ? NEEDED_STATUS_MS : FIRST_STATUS_MS))
      return { state: 'waiting', text: progress };
    return { state: bearing.isCountedOn ? 'failed' : 'unchecked', text: progress };
  }
  const problem = health.problems.find(isFailure);
  if (problem) return judgeFailure(problem, health, bearing);
  if (state === 'ready') return judgeSettled(live, health, bearing);
  if (!bearing.isCountedOn && runsToCompletion(live) && pods?.current.some(isPodReady))
    return { state: 'unchecked', text: 'it is running, and Kedge does not wait for it to finish' };
  const passing = health.problems.find(({ template }) => template === 'current');
  return { state: 'waiting', text: passing ? `${progress}; ${passing.summary}` : progress, problem: passing };
}

/** A time to live or a history limit can remove a Job as soon as it ends, and then only its events tell how. */
export function judgeClearedJob(events: readonly Pick<ClusterEvent, 'reason'>[]): PodVerdict {
  if (events.some(({ reason }) => reason === 'Completed'))
    return { state: 'ready', text: 'complete, and since removed' };
  const failure = events.find(({ reason }) =>
    /^(BackoffLimitExceeded|DeadlineExceeded|PodFailurePolicy)$/.test(reason),
  );
  return {
    state: 'failed',
    text: failure
      ? `it failed (${failure.reason}), and has been removed`
      : 'it has been removed, and no event says that it completed',
  };
}

function judgeSettled(live: JsonObject, { progress, wanted, pods }: WorkloadHealth, bearing: RunBearing): PodVerdict {
  if (!pods) return { state: 'unchecked', text: `its status says ${progress}, but Kedge may not list its pods` };
  if (!bearing.isChanged) return { state: 'ready', text: `${progress}, and this run restarted none` };
  if (wanted === 0 && !runsToCompletion(live) && pods.terminating.length > 0)
    return { state: 'waiting', text: `${count(pods.terminating.length, 'pod')} still terminating` };
  const outdated = podsHeldBack(live) > 0 ? wanted - podCounts(live).updated : 0;
  return outdated > 0
    ? {
        state: 'unchecked',
        text: `${count(outdated, 'pod')} of ${wanted} still on the old template, because its update strategy says so`,
      }
    : { state: 'ready', text: progress, isFresh: wanted > 0 };
}

function judgeFailure(problem: Problem, { progress, pods }: WorkloadHealth, bearing: RunBearing): PodVerdict {
  const text = `${progress}; ${problem.summary}`;
  if (problem.template === 'old') {
    const why = problem.blocksRollout
      ? 'A StatefulSet does not replace a pod that is not ready, so that pod still has the old template'
      : 'That pod still has the old template, and its workload is set not to replace it';
    return { state: 'failed', text: `${text}. ${why}`, problem, stuckPods: problem.pods };
  }
  const affected = (pods?.current ?? []).filter((pod) => problem.pods.includes(objectName(pod)));
  const isOfThisRun = affected.length === 0 || affected.some((pod) => hasTriedSince(pod, problem, bearing.since));
  if (!isOfThisRun && bearing.hasNewSurroundings) {
    const stale = `${text}. It began before this run, and the pod may not have tried again since`;
    return { state: bearing.waitedMs < RETRY_MS ? 'waiting' : 'failed', text: stale, problem, stuckPods: problem.pods };
  }
  // What is merely overdue may still pass, unless the run did nothing that could help it.
  const isBeyondReach = !bearing.isChanged && !bearing.hasNewSurroundings;
  return { state: problem.decisive || isBeyondReach ? 'failed' : 'waiting', text, problem };
}

function hasTriedSince(pod: JsonObject, { container }: Problem, since: number): boolean {
  const hasEndedSince = (status: JsonObject): boolean =>
    ['state', 'lastState'].some((key) => timeAt(status, key, 'terminated', 'startedAt') > since);
  return (
    createdAt(pod) >= since || containersOf(pod).some(({ name, status }) => name === container && hasEndedSince(status))
  );
}
