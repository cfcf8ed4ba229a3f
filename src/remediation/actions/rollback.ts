import { z } from 'zod';
import { refusal } from '../../base/errors.js';
import { hooksFor, nameHooks } from '../../sources/helm/hooks.js';
import { revisionParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { applyRevision, skipHooksParameter } from './edits/apply-revision.js';

export const rollback = defineAction({
  name: 'rollback',
  summary:
    'Applies an earlier revision as a new one. Objects are updated in place, in the fields that have changed since; those that it lacks are deleted.',
  parameters: z.strictObject({ to: revisionParameter, skipHooks: skipHooksParameter }),
  whenUndone: 'This brings the incident back: the release returns to the state that it was rolled back from.',
  async plan({ to, skipHooks }, planner) {
    const { newest, label } = planner.release;
    const target = await planner.revision(to);
    planner.copyRecord(to, target.json());
    if (to === newest.number) {
      throw refusal(
        `Revision ${to} is the newest of ${label}, so there is nothing to roll back.`,
        newest.status === 'failed'
          ? 'To apply it, run finish-upgrade. To go back, choose an earlier revision from history.'
          : 'Choose an earlier revision from history. If live objects differ from this one, use reapply.',
      );
    }
    const hooks = hooksFor(target, 'rollback');
    if (hooks.length > 0 && !skipHooks) {
      throw refusal(
        `Kedge never runs hooks, and revision ${to} has rollback hooks: ${nameHooks(hooks)}.`,
        'Use helm rollback, which runs them. If their work is done or not needed, add skipHooks=true.',
      );
    }
    if (hooks.length > 0) planner.warn(`These rollback hooks will not run: ${nameHooks(hooks)}.`);
    if (!['deployed', 'superseded'].includes(target.status))
      planner.warn(`Revision ${to} is ${target.status}: it was never fully deployed.`);
    await applyRevision(planner, target);
    planner.warn('Data and migrations are not rolled back.');
    planner.next('Revert the change in your pipeline too. Otherwise its next deploy undoes this rollback.');
  },
});
