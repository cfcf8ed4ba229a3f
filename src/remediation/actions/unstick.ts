import { z } from 'zod';
import { refusal } from '../../base/errors.js';
import { formatTime, listOf } from '../../base/words.js';
import { runningHooks } from '../../sources/helm/hooks.js';
import { isPending } from '../../sources/helm/record-ref.js';
import { unfinishedRuns } from '../../sources/journals/unfinished-runs.js';
import { busyRefusal } from '../engine/journal/journals.js';
import { defineAction } from './action.js';
import { finishRemedy, rollbackRemedy } from './edits/ways-on.js';

export const unstick = defineAction({
  name: 'unstick',
  summary: 'Marks the newest revision, which is pending, as failed. It changes no live object and writes no revision.',
  parameters: z.strictObject({
    writerIsDead: z.boolean().optional().describe('If it is left out, approving the plan is the confirmation.'),
  }),
  async plan({ writerIsDead }, planner) {
    const { cluster, target } = planner;
    const { newest, label } = planner.release;
    if (!isPending(newest.status)) {
      throw refusal(
        `Revision ${newest.number} of ${label} is ${newest.status}, not pending, so nothing is stuck.`,
        'Run explain on the release.',
      );
    }
    const [run] = await unfinishedRuns(cluster, target.name);
    if (run) throw busyRefusal(run, target.name);
    await planner.setStatus('failed');
    const pending = await planner.revision(newest.number);
    const running = await runningHooks(cluster, pending, planner.release.namespace);
    if (running.length > 0) {
      throw refusal(
        `A hook of revision ${newest.number} is still running: ${listOf(running)}. The next upgrade could kill it, or run it twice.`,
        'Wait until it ends. If it never will, and it is safe to stop, delete it and run unstick again.',
      );
    }
    if (writerIsDead === false) {
      throw refusal(
        `Revision ${newest.number} must stay pending while the Helm process that started it may still be running.`,
        'Find the pipeline job or terminal that started it. Wait for it or stop it, then run unstick with writerIsDead=true.',
      );
    }
    const remedies = [...(await finishRemedy(planner)), ...(await rollbackRemedy(planner))];
    const writer = `the Helm process that began revision ${newest.number} at ${formatTime(pending.deployedAt)}`;
    planner.warn(
      writerIsDead
        ? `The requester confirms that ${writer} has stopped. Kedge cannot check that.`
        : `By approving, you confirm that ${writer} has stopped. Kedge cannot check that, and even an old revision may still be in progress.`,
    );
    planner.warn('If it is still running, two deploys can write the same objects at once.');
    planner.next(
      `Live objects stay as revision ${newest.number} left them, which may be half applied. Deploy again${remedies.length > 0 ? ', or use one of the fixes that Kedge offers' : ''}.`,
      ...remedies,
    );
  },
});
