import { KedgeError, refusal } from '../../../base/errors.js';
import { formatTime, listOf } from '../../../base/words.js';
import type { FieldEdit } from '../../../model/manifest/fields.js';
import { dig, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { nameReconciler } from '../../../model/release/reconciler.js';
import {
  AUTOMATED,
  AUTOMATED_ENABLED,
  automationOf,
  PAUSED_POLICY,
  REFRESH,
  trackedResources,
} from '../../../sources/argocd/application.js';
import { describeCommits, isSyncing, syncOperationOf, wantedCommits } from '../../../sources/argocd/syncs.js';
import { annotationPath } from '../../../sources/releases/pause.js';
import type { Planner } from '../../engine/plan/planner.js';
import type { Controls } from './controls.js';

const HOLDS_DATA = ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'CustomResourceDefinition'];

export const argoCdControls: Controls = {
  pause({ live, shape }, planner) {
    const automation = automationOf(live!);
    if (!automation) {
      throw refusal(
        `${nameReconciler(planner.requireReconciler())} has no automated sync, so there is nothing to pause.`,
        'A live edit stays until someone syncs it.',
      );
    }
    if (isSyncing(live!)) planner.warn('A sync is running now. A pause does not stop it, or its retries.');
    planner.warn('A pause stops only automated syncs. Anyone can still sync the Application by hand.');
    return shape.at(AUTOMATED).prunes('enabled')
      ? [{ path: AUTOMATED }, { path: PAUSED_POLICY, value: JSON.stringify(automation) }]
      : [{ path: AUTOMATED_ENABLED, value: false }];
  },

  unpause: ({ object, pausedBy }) =>
    pausedBy === PAUSED_POLICY
      ? [{ path: AUTOMATED, value: automationOf(object) }, { path: PAUSED_POLICY }]
      : [{ path: AUTOMATED_ENABLED }],

  wake: (planner) => refresh(planner, 'normal'),

  async retry(planner, { force, prune }) {
    if (force) throw new KedgeError('usage', 'force is for Flux.', { hint: 'A sync always applies every object.' });
    const { object } = planner.requireReconciler();
    if (isSyncing(object)) {
      throw refusal(
        `A sync of this Application has been running since ${formatTime(syncOperationOf(object)?.startedAt)}.`,
        `Wait for it, or end it with: argocd app terminate-op ${textAt(object, 'metadata', 'name')}`,
      );
    }
    const commits = wantedCommits(object);
    if (commits.length === 0) {
      planner.warn(
        'Argo CD cannot work out the desired state from Git, so this only refreshes the Application. With automated sync, it then deploys what it finds.',
      );
      return refresh(planner, 'hard');
    }
    const prunes = prune || automationOf(object)?.prune === true;
    const leaving = trackedResources(object).flatMap(({ ref, awaitsPruning }) => (awaitsPruning ? ref : []));
    const holder = leaving.find(({ kind }) => HOLDS_DATA.includes(kind));
    if (prunes && holder)
      throw refusal(
        `The sync would delete ${planner.name(holder)}, which Git no longer has. That can destroy data.`,
        'If that is intended, prune it with Argo CD itself.',
      );
    planner.warn(`Argo CD syncs ${describeCommits(commits)}, and runs its hooks. Kedge cannot show what that renders.`);
    if (leaving.length > 0)
      planner.warn(
        `${prunes ? 'The sync deletes' : 'Without prune=true, the sync leaves'} what Git no longer has: ${listOf(
          leaving.map((ref) => planner.name(ref)),
          Infinity,
        )}.`,
      );
    const syncOptions = dig(object, 'spec', 'syncPolicy', 'syncOptions');
    const sync: JsonObject = {
      // The approval is for this commit, wherever the branch has moved by then.
      ...(listAt(object, 'spec', 'sources').length > 0 ? { revisions: commits } : { revision: commits[0] }),
      ...(prunes && { prune: true }),
      ...(Array.isArray(syncOptions) && { syncOptions }),
    };
    const operation = { initiatedBy: { username: `${planner.request.requester.name} through Kedge` }, sync };
    // Left in place, the last operation's choice of objects would be merged into this one.
    const edits = [{ path: ['operation'], value: operation }, { path: ['status', 'operationState'] }];
    await planner.ask(object, { edits: [stamp(planner), ...edits], busyAt: ['operation'] });
  },
};

function stamp({ plannedAt }: Planner): FieldEdit {
  return { path: annotationPath('kedge/requested-at'), value: plannedAt.toISOString() };
}

function refresh(planner: Planner, value: 'normal' | 'hard'): Promise<void> {
  return planner.ask(planner.requireReconciler().object, { edits: [stamp(planner), { path: REFRESH, value }] });
}
