import { z } from 'zod';
import { isForceError } from '../../analysis/explain/failures/failure-causes.js';
import { refusal } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { parseHelmErrors } from '../../sources/helm/helm-error.js';
import { describeHook, nameHooks, runningHooks, unfinishedHooks } from '../../sources/helm/hooks.js';
import { defineAction } from './action.js';
import { applyRevision, skipHooksParameter } from './edits/apply-revision.js';

export const finishUpgrade = defineAction({
  name: 'finish-upgrade',
  summary:
    'Applies the newest revision, which failed, as a new one. Objects are updated in place, in the fields that the upgrade changes; they are created and deleted as Helm would.',
  parameters: z.strictObject({ skipHooks: skipHooksParameter }),
  whenUndone: 'This brings the incident back: the upgrade is left unfinished again.',
  async plan({ skipHooks }, planner) {
    const { newest, label } = planner.release;
    const failed = await planner.revision(newest.number);
    planner.copyRecord(failed.number, failed.json());
    if (newest.status !== 'failed') {
      throw refusal(
        `Revision ${newest.number} of ${label} is ${newest.status}, so there is no failed upgrade to finish.`,
        'If live objects differ from it, use reapply.',
      );
    }
    const hooks = unfinishedHooks(failed);
    if (hooks.length > 0 && !skipHooks) {
      throw refusal(
        `Kedge never runs hooks, and in revision ${failed.number} ${listOf(hooks.map(describeHook))}.`,
        'Deploy again with Helm, which runs them. If their work is done or not needed, add skipHooks=true.',
      );
    }
    if (hooks.length > 0) {
      planner.warn(`These hooks have not succeeded, and will not run: ${nameHooks(hooks)}.`);
      const running = await runningHooks(planner.cluster, failed, planner.release.namespace);
      if (running.length > 0) planner.warn(`Still running, and not waited for: ${listOf(running)}.`);
    }
    await applyRevision(planner, failed);
    if (parseHelmErrors(failed.description).some(isForceError))
      planner.next('Turn force off where this release is deployed, or the next upgrade fails in the same way.');
  },
});
