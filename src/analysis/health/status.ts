import { count, formatTime } from '../../base/words.js';
import { dig, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { nextTick } from '../../platform/config/cron.js';
import { DEADLINE_MS, PATIENCE_MS } from './health.js';
import {
  conditionOf,
  createdAt,
  isPodReady,
  jobFailure,
  numberAt,
  runsToCompletion,
  statusLags,
  timeAt,
} from './workload.js';

export interface StatusJudgement {
  /**
   * A status cannot tell a pod that starts from one that crashes, so any pod that is missing or unready `needs-look`.
   * `under-way` is for a workload that has not finished, and whose pods are all ready.
   */
  verdict: 'ready' | 'under-way' | 'unobserved' | 'needs-look';
  /** Whether the status says that it has rolled out or completed. It may need a look even so. */
  settled: boolean;
  progress: string;
  /** How many pods should serve, and how many are ready. */
  wanted: number;
  ready: number;
}

/** What a workload's own status shows. It costs no request. */
export function judgeStatus(live: JsonObject, now: Date): StatusJudgement {
  if (live.kind === 'Job') return judgeJob(live);
  if (live.kind === 'CronJob') return judgeCronJob(live, now.getTime());
  return live.kind === 'Pod' ? judgePod(live) : judgeRollout(live, now.getTime());
}

export interface PodCounts {
  wanted: number;
  all: number;
  updated: number;
  ready: number;
  available: number;
}

export function podCounts(live: JsonObject): PodCounts {
  const status = (key: string): number => numberAt(live, 'status', key);
  if (live.kind === 'DaemonSet') {
    return {
      wanted: status('desiredNumberScheduled'),
      all: status('currentNumberScheduled'),
      updated: status('updatedNumberScheduled'),
      ready: status('numberReady'),
      available: status('numberAvailable'),
    };
  }
  const ready = Math.max(status('readyReplicas'), status('availableReplicas'));
  return {
    wanted: Number(dig(live, 'spec', 'replicas') ?? 1),
    all: status('replicas'),
    updated: status('updatedReplicas'),
    ready,
    available: numberAt(live, 'spec', 'minReadySeconds') > 0 ? status('availableReplicas') : ready,
  };
}

/** How many pods keep an older template by design. */
export function podsHeldBack(live: JsonObject): number {
  if (dig(live, 'spec', 'paused') === true || textAt(live, 'spec', 'updateStrategy', 'type') === 'OnDelete')
    return Infinity;
  return numberAt(live, 'spec', 'updateStrategy', 'rollingUpdate', 'partition');
}

function judgeRollout(live: JsonObject, now: number): StatusJudgement {
  const { wanted, all, updated, ready, available } = podCounts(live);
  const judged = (verdict: StatusJudgement['verdict'], progress: string, settled = false): StatusJudgement => ({
    verdict,
    settled,
    progress,
    wanted,
    ready,
  });
  const isObserved = dig(live, 'status', 'observedGeneration') !== undefined || all + ready > 0;
  if (!isObserved && listAt(live, 'status', 'conditions').length === 0) return judged('unobserved', NOT_SEEN);
  const paused = dig(live, 'spec', 'paused') === true;
  const counted = [
    wanted + all === 0 ? 'no pods wanted' : `${Math.min(ready, wanted)} of ${count(wanted, 'pod')} ready`,
    ...(updated < wanted && all > updated
      ? [`${updated} updated`]
      : all > wanted
        ? [`${all - wanted} still to stop`]
        : []),
    ...(paused ? ['paused'] : []),
  ].join(', ');
  if (statusLags(live))
    return judged(
      ready < wanted ? 'needs-look' : 'under-way',
      `${counted}; the controller has not yet seen the change`,
    );
  const settled = available >= wanted && (paused || (all <= wanted && updated >= wanted - podsHeldBack(live)));
  const complains = conditionOf(live, 'ReplicaFailure', 'True') ?? conditionOf(live, 'Progressing', 'False');
  if (ready < Math.max(wanted, all) || (complains && !settled)) return judged('needs-look', counted, settled);
  if (!settled) return judged('under-way', counted);
  return judged(wanted > 0 && recoveredLately(live, now) ? 'needs-look' : 'ready', counted, true);
}

const NOT_SEEN = 'its controller has not processed it yet';

/** A container with no readiness probe is ready between its crashes. Only the time of `Available` gives that away. */
function recoveredLately(deployment: JsonObject, now: number): boolean {
  const recovered = timeAt(conditionOf(deployment, 'Available', 'True'), 'lastTransitionTime');
  const rolledOut = timeAt(conditionOf(deployment, 'Progressing', 'True'), 'lastUpdateTime');
  return recovered > rolledOut + 1000 && now - recovered < DEADLINE_MS;
}

function ofTask(verdict: StatusJudgement['verdict'], progress: string, settled = verdict === 'ready'): StatusJudgement {
  return { verdict, settled, progress, wanted: 0, ready: 0 };
}

function judgeJob(job: JsonObject): StatusJudgement {
  if (conditionOf(job, 'Complete', 'True')) return ofTask('ready', 'complete');
  if (jobFailure(job)) return ofTask('needs-look', 'failed');
  if (dig(job, 'spec', 'suspend') === true || dig(job, 'spec', 'parallelism') === 0)
    return ofTask('ready', 'suspended');
  const [active = 0, ready = 0, failed = 0] = ['active', 'ready', 'failed'].map((key) => numberAt(job, 'status', key));
  if (active + failed === 0 && !textAt(job, 'status', 'startTime')) return ofTask('unobserved', NOT_SEEN);
  const progress = `${count(active, 'pod')} active${failed > 0 ? `, ${failed} failed` : ''}`;
  return ofTask(active > 0 && ready >= active && failed === 0 ? 'under-way' : 'needs-look', progress);
}

/** A CronJob has no rollout, so it is settled even while a run is active. */
function judgeCronJob(cronJob: JsonObject, now: number): StatusJudgement {
  if (dig(cronJob, 'spec', 'suspend') === true) return ofTask('ready', 'suspended');
  const scheduled = timeAt(cronJob, 'status', 'lastScheduleTime');
  const succeeded = timeAt(cronJob, 'status', 'lastSuccessfulTime');
  const active = listAt(cronJob, 'status', 'active').length;
  const progress = Number.isNaN(scheduled)
    ? 'has had no scheduled run yet'
    : succeeded >= scheduled
      ? `last succeeded at ${formatTime(succeeded)}`
      : `its run of ${formatTime(scheduled)} ${active > 0 ? 'is active' : 'has not succeeded'}`;
  const isDoubtful =
    active > 0
      ? active > 1 || now - scheduled > PATIENCE_MS || !(runAfter(cronJob, succeeded) >= scheduled)
      : (scheduled > 0 && !(succeeded >= scheduled)) || now - nextRunOf(cronJob) > PATIENCE_MS;
  return ofTask(isDoubtful ? 'needs-look' : 'ready', progress, true);
}

/** When the first run that has not been started is due. */
export function nextRunOf(cronJob: JsonObject): number {
  return runAfter(cronJob, timeAt(cronJob, 'status', 'lastScheduleTime') || createdAt(cronJob));
}

/** NaN for a schedule that only Kubernetes can read, such as `@every 1h`. */
export function runAfter(cronJob: JsonObject, time: number): number {
  try {
    const schedule = textAt(cronJob, 'spec', 'schedule') ?? '';
    return nextTick(schedule, textAt(cronJob, 'spec', 'timeZone'), new Date(time)).getTime();
  } catch {
    return NaN;
  }
}

function judgePod(pod: JsonObject): StatusJudgement {
  const phase = textAt(pod, 'status', 'phase') ?? 'Pending';
  const isReady = isPodReady(pod);
  const isTask = runsToCompletion(pod);
  if (phase === 'Succeeded') return ofTask('ready', 'complete');
  const isObserved = ['conditions', 'containerStatuses'].some((key) => listAt(pod, 'status', key).length > 0);
  if (phase === 'Pending' && !isObserved) return ofTask('unobserved', 'the scheduler has not processed it yet');
  const progress = isReady ? (isTask ? 'running' : 'ready') : `${phase}, not ready`;
  if (isTask) return ofTask(isReady ? 'under-way' : 'needs-look', phase === 'Failed' ? 'failed' : progress);
  return { verdict: isReady ? 'ready' : 'needs-look', settled: isReady, progress, wanted: 1, ready: Number(isReady) };
}
