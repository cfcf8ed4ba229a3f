import { formatTime } from '../../base/words.js';
import { dig, type JsonObject, listAt } from '../../model/manifest/json.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { type AssessOptions, circumstancesOf, mergeProblems, toProblem } from './assess.js';
import { controllerSymptoms, jobFailedSymptom } from './controller-symptoms.js';
import { eventsAbout } from './events.js';
import { isFailure, type Problem, type Symptom, type WorkloadHealth } from './health.js';
import type { Circumstances, WorkloadSnapshot } from './snapshot.js';
import { judgeStatus } from './status.js';
import { holdsTemplateOf } from './templates.js';
import { conditionOf, createdAt, jobFailure, objectName, timeAt } from './workload.js';

const MOST_ACTIVE_RUNS = 2;

/** The Jobs that say how a CronJob is doing: those since its last success that are active, and the last that failed. */
export function tellingRuns(cronJob: JsonObject, jobs: readonly JsonObject[]): JsonObject[] {
  const newestFirst = jobs.toSorted(
    (a, b) => createdAt(b) - createdAt(a) || objectName(b).localeCompare(objectName(a)),
  );
  const success = newestFirst.findIndex((job) => conditionOf(job, 'Complete', 'True'));
  // A Job that succeeded may have been cleared away already.
  const since = newestFirst
    .slice(0, success < 0 ? undefined : success)
    .filter((job) => !(createdAt(job) < timeAt(cronJob, 'status', 'lastSuccessfulTime')));
  return [
    ...since.filter((job) => !jobFailure(job)).slice(0, MOST_ACTIVE_RUNS),
    ...since.filter(jobFailure).slice(0, 1),
  ];
}

/** `runs` is the health of each of its telling runs. Pure. */
export function assessCronJob(
  snapshot: WorkloadSnapshot,
  runs: readonly WorkloadHealth[],
  options: AssessOptions,
): WorkloadHealth {
  const { live, children } = snapshot;
  const circumstances = circumstancesOf(snapshot, options);
  const ofRuns = runs.flatMap(({ ref, problems }) => {
    const job = children!.find((child) => objectName(child) === ref.name)!;
    if (holdsTemplateOf(job, live)) return problems;
    // The next run has the new template, unless this one never ends and keeps it from starting.
    const blocks = !jobFailure(job) && dig(live, 'spec', 'concurrencyPolicy') === 'Forbid';
    const passing = blocks ? { blocksRollout: true } : { decisive: false, overdue: false };
    return problems.map((problem): Problem => ({ ...problem, template: 'old', ...passing }));
  });
  const own = [
    ...controllerSymptoms(live, undefined, circumstances),
    ...(runs.length === 0 ? clearedRunSymptoms(live, circumstances) : []),
  ];
  const problems =
    dig(live, 'spec', 'suspend') === true ? [] : mergeProblems([...ofRuns, ...own.map((each) => toProblem(each))]);
  const podsOf = (key: 'current' | 'terminating'): JsonObject[] => runs.flatMap(({ pods }) => pods?.[key] ?? []);
  const wasRead = children !== undefined && runs.every(({ pods }) => pods);
  return {
    ref: refOf(live),
    state: problems.some(isFailure) ? 'failing' : 'ready',
    progress: judgeStatus(live, options.now).progress,
    wanted: 0,
    serving: 0,
    pods: wasRead ? { current: podsOf('current'), old: [], terminating: podsOf('terminating') } : undefined,
    problems,
  };
}

/** A history limit of 0, or a time to live, removes the Job that failed. */
function clearedRunSymptoms(cronJob: JsonObject, { events, quote, since }: Circumstances): Symptom[] {
  const scheduled = timeAt(cronJob, 'status', 'lastScheduleTime');
  if (timeAt(cronJob, 'status', 'lastSuccessfulTime') >= scheduled || listAt(cronJob, 'status', 'active').length > 0)
    return [];
  const last = eventsAbout(cronJob, events).findLast(({ reason }) => reason === 'SawCompletedJob');
  const job = /job: ([\w.-]+), \w+: Failed/.exec(last?.message ?? '')?.[1];
  if (!job || last!.last < Math.max(since, scheduled)) return [];
  const evidence = [`Job/${job} ended at ${formatTime(last!.last)}, and has been deleted with its pods.`];
  return [{ ...jobFailedSymptom(`Job/${job}`, undefined, undefined, quote), evidence }];
}
