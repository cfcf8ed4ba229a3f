import { nextRunOf, runAfter } from '../../../analysis/health/status.js';
import { conditionOf, isOwnedBy, objectName } from '../../../analysis/health/workload.js';
import { attempt, hasCode, KedgeError, refusal } from '../../../base/errors.js';
import { formatTime } from '../../../base/words.js';
import { dig, listAt, textAt, type JsonObject } from '../../../model/manifest/json.js';
import { isKind, refOf } from '../../../model/manifest/object-ref.js';
import { Planner } from '../../engine/plan/planner.js';
import type { TargetObject } from '../../engine/target-reader.js';

/** The step's object, which must be a live CronJob. */
export async function readCronJob(
  planner: Planner,
  object: string | undefined,
): Promise<TargetObject & { live: JsonObject }> {
  const subject = await planner.object(object);
  if (!isKind(subject.ref, 'CronJob', 'batch'))
    throw refusal(`${planner.name(subject.ref)} is not a CronJob.`, 'Name a CronJob.');
  return { ...subject, live: planner.writable(subject) };
}

/** The names of its Jobs that have not ended. Its status lists only those that the schedule started. */
export async function unfinishedJobs(planner: Planner, cronJob: JsonObject): Promise<string[]> {
  const resource = await planner.cluster.resourceOf({ apiVersion: 'batch/v1', kind: 'Job' });
  const jobs = await attempt(planner.cluster.list(resource, { namespace: refOf(cronJob).namespace }));
  if (hasCode(jobs, 'forbidden')) {
    planner.warn('Kedge may not list Jobs, so it cannot see one that was started by hand.');
    return listAt(cronJob, 'status', 'active').map((job) => `Job/${textAt(job, 'name')}`);
  }
  if (jobs instanceof KedgeError) throw jobs;
  return jobs
    .filter(
      (job) => isOwnedBy(job, cronJob) && !conditionOf(job, 'Complete', 'True') && !conditionOf(job, 'Failed', 'True'),
    )
    .map((job) => `Job/${objectName(job)}`);
}

/** What the schedule does once the CronJob is suspended, or resumed. */
export function describeSuspension(name: string, cronJob: JsonObject, suspends: boolean, now: number): string[] {
  const deadline = dig(cronJob, 'spec', 'startingDeadlineSeconds');
  const next = runAfter(cronJob, now);
  const zone = textAt(cronJob, 'spec', 'timeZone') ? '' : ", if the cluster's clock is in UTC";
  const upcoming = Number.isNaN(next) ? [] : [`Its next run is due at ${formatTime(next)}${zone}.`];
  if (suspends) {
    const unless = typeof deadline === 'number' ? `, unless that was due more than ${deadline} s before` : '';
    return [
      [`${name} starts no Job until it is resumed.`, ...upcoming].join(' '),
      `When it is resumed, Kubernetes at once starts the last run that it missed${unless}.`,
    ];
  }
  const missed = nextRunOf(cronJob);
  if (Number.isNaN(missed)) return [`If ${name} has missed a run, Kubernetes may start one at once.`];
  if (missed > now) return [[`${name} has missed no run.`, ...upcoming].join(' ')];
  const since = `${name} has missed its runs since ${formatTime(missed)}.`;
  return typeof deadline === 'number' && runAfter(cronJob, now - deadline * 1000) > now
    ? [[since, 'They are past its startingDeadlineSeconds, so none is made up for.', ...upcoming].join(' ')]
    : [`${since} Kubernetes starts the last of them at once, and skips the others.`];
}
