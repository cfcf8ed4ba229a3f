import { z } from 'zod';
import { runAfter } from '../../analysis/health/status.js';
import { isTerminating, objectName } from '../../analysis/health/workload.js';
import { refusal } from '../../base/errors.js';
import { formatTime, listOf } from '../../base/words.js';
import { dig, objectAt, textAt, type JsonObject } from '../../model/manifest/json.js';
import { identityOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { objectParameter } from '../engine/parameters.js';
import { Planner } from '../engine/plan/planner.js';
import type { TargetObject } from '../engine/target-reader.js';
import { defineAction } from './action.js';
import { readCronJob, unfinishedJobs } from './edits/cron-jobs.js';

/** A Job's name is a label's value, and an indexed Job adds to it to make host names. Both end at 63. */
const STEM_CHARACTERS = 41;

export const runJob = defineAction({
  name: 'run-job',
  summary:
    'Starts a Job from a CronJob, as `kubectl create job --from` does. `wait-for-pods` after it waits until that Job has completed. What the Job does cannot be undone, so Kedge never deletes it, not even when the run is reverted.',
  parameters: z.strictObject({
    object: objectParameter.optional().describe("The CronJob. Default: the runbook's target, if that is an object."),
    evenIfRunning: z
      .boolean()
      .default(false)
      .describe('Start it beside a running Job, although the concurrencyPolicy allows only one.'),
  }),
  async plan({ object, evenIfRunning }, planner) {
    const { ref, live } = await readCronJob(planner, object);
    const name = planner.name(ref);
    const policy = textAt(live, 'spec', 'concurrencyPolicy') ?? 'Allow';
    if (isTerminating(live))
      throw refusal(`${name} is being deleted, and would take a new Job with it.`, 'Deploy again first.');
    const spec = objectAt(live, 'spec', 'jobTemplate', 'spec');
    if (spec.parallelism === 0 || spec.suspend === true)
      throw refusal(
        `The Job template of ${name} is suspended or has a parallelism of 0, so no pod would start.`,
        'Change the template first.',
      );
    const running = await unfinishedJobs(planner, live);
    const overlap = `${listOf(running)} of ${name} ${running.length > 1 ? 'have' : 'has'} not ended`;
    if (running.length > 0 && policy !== 'Allow' && !evenIfRunning)
      throw refusal(
        `${overlap}, and its concurrencyPolicy is ${policy}.`,
        'Wait for it. If two at once do no harm, add evenIfRunning=true.',
      );

    const job = await freeName(planner, ref);
    await planner.start(job, jobFrom(live, job.ref.name));
    planner.warn(`What ${planner.name(job.ref)} does cannot be undone. Cancelling the run does not stop it.`);
    if (running.length > 0) planner.warn(`${overlap}, so the new Job runs beside that.`);
    if (dig(live, 'spec', 'suspend') === true)
      planner.warn(`${name} is suspended, and stays so. The Job runs all the same.`);
    else if (policy !== 'Allow') {
      const next = runAfter(live, Date.now());
      planner.warn(
        `The concurrencyPolicy of ${name} does not count this Job, so its next run${Number.isNaN(next) ? '' : `, due at ${formatTime(next)},`} starts even if this one has not ended.`,
      );
    }
  },
});

/** It follows from when the run was asked for, so it is the same when the run is planned again. */
async function freeName(planner: Planner, { namespace, name }: ObjectRef): Promise<TargetObject> {
  const stem = name.slice(0, STEM_CHARACTERS).replace(/[.-]+$/, '');
  // An earlier step of the run may have started a Job from the same CronJob.
  for (let time = planner.plannedAt.getTime(); ; time++) {
    const ref = { apiVersion: 'batch/v1', kind: 'Job', namespace, name: `${stem}-manual-${time.toString(36)}` };
    const isPlanned = planner.writes.some((write) => 'ref' in write && identityOf(write.ref) === identityOf(ref));
    const job = await planner.read(ref);
    if (!isPlanned && !job.live) return job;
  }
}

function jobFrom(cronJob: JsonObject, name: string): JsonObject {
  const { metadata, spec } = objectAt(cronJob, 'spec', 'jobTemplate');
  const owner = {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    name: objectName(cronJob),
    uid: dig(cronJob, 'metadata', 'uid'),
    controller: true,
  };
  const labels = dig(metadata, 'labels');
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name,
      ...(labels && { labels }),
      annotations: { 'cronjob.kubernetes.io/instantiate': 'manual', ...objectAt(metadata, 'annotations') },
      ownerReferences: [owner],
    },
    spec,
  };
}
