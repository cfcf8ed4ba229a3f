import { z } from 'zod';
import { listOf } from '../../base/words.js';
import { getField } from '../../model/manifest/fields.js';
import { objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { describeSuspension, readCronJob, unfinishedJobs } from './edits/cron-jobs.js';

const SUSPEND = ['spec', 'suspend'];

export const suspend = defineAction({
  name: 'suspend',
  summary: 'Suspends a CronJob, or resumes it. Jobs that are running go on.',
  whenUndone: 'This puts the CronJob back as it was. If that resumes it, a run that it has missed may start at once.',
  parameters: z.strictObject({
    object: objectParameter.optional(),
    suspended: z.boolean().default(true).describe('`false` resumes it.'),
  }),
  async plan({ object, suspended }, planner) {
    const subject = await readCronJob(planner, object);
    const { live, recorded } = subject;
    const name = planner.name(subject.ref);
    const running = suspended ? await unfinishedJobs(planner, live) : [];
    if (running.length > 0)
      planner.warn(
        `Suspending ${name} does not stop ${listOf(running)}, which ${running.length > 1 ? 'have' : 'has'} not ended.`,
      );
    if ((getField(live, SUSPEND) === true) === suspended)
      return planner.warn(`${name} is ${suspended ? 'already' : 'not'} suspended.`);
    const inChart = getField(recorded?.body, SUSPEND);
    const departs = typeof inChart === 'boolean' && inChart !== suspended;
    // If the chart does not set it, Helm must not come to own it: its next upgrade would resume the CronJob unasked.
    await planner.update(subject, [{ path: SUSPEND, value: suspended }], { override: !recorded || departs });
    for (const text of describeSuspension(name, live, suspended, Date.now())) planner.warn(text);
    if (!recorded || planner.reconciler) return;
    if (departs)
      planner.warn(
        `The chart sets spec.suspend to ${inChart}, so this is drift, and the next helm upgrade may ${inChart ? 'suspend' : 'resume'} ${name}.`,
      );
    else if (suspended && inChart !== true)
      planner.warn(
        `The chart does not set spec.suspend, so no helm upgrade resumes ${name}, and drift does not list it. Someone must remember to resume it.`,
      );
  },
});
