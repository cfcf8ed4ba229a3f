import { describeTakeBack, type Reconciler } from '../../model/release/reconciler.js';
import { automationOf } from '../../sources/argocd/application.js';
import { failedSyncOf, isSyncing } from '../../sources/argocd/syncs.js';
import { editedField } from './excuses.js';
import type { Drift } from './judge.js';
import type { AnyScan } from './scan.js';

/** What Flux or Argo CD will do about one drift. */
export interface Outlook {
  tool: Reconciler['tool'];
  /** It undoes this without a new deploy, unless it is paused. */
  selfHeals: boolean;
  paused: boolean;
  outlook: string;
}

/** Undefined where neither deploys the release. With `several`, it is worded for all the drifts that share it. */
export function outlookFor(
  drift: Drift,
  { release, deployer }: Pick<AnyScan, 'release' | 'deployer'>,
  several: boolean = false,
): Outlook | undefined {
  const { reconciler } = release;
  if (!reconciler && deployer.kind !== 'flux') return undefined;
  const { tool = 'Flux', deploy = 'upgrade', pausedBy } = reconciler ?? {};
  const { change, nextUpgrade, obstacle, by: manager } = drift;
  const said = (outlook: string, selfHeals: boolean = false): Outlook => ({
    tool,
    selfHeals,
    paused: !!pausedBy,
    outlook,
  });
  if (nextUpgrade === 'fail') return said(`${tool}'s next ${deploy} ${willFail(obstacle, several)}.`);
  if (nextUpgrade === 'keep') return said(`${tool} ${leavesAlone('Git', several)}.`);
  const verb = undoing('overwrite', change, several);
  if (!reconciler)
    return said(`Flux's next upgrade will ${verb} without a warning, and its drift detection may do so sooner.`);
  if (change === 'out-of-sync' && !manager) return said(describeNextSync(reconciler));
  const selfHeal = reconciler.ignores(editedField(drift)) ? undefined : reconciler.selfHeal;
  return said(describeTakeBack({ ...reconciler, selfHeal }, verb), selfHeal !== undefined);
}

export function undoing(verb: string, change: Drift['change'], several: boolean): string {
  if (change === 'missing') return `create ${several ? 'these objects' : 'it'} again`;
  return `${verb} ${several ? 'these edits' : 'it'}`;
}

export function willFail(obstacle: string | undefined, several: boolean): string {
  return several ? `will fail on these, because ${obstacle}` : `will fail: ${obstacle}`;
}

export function leavesAlone(source: string, several: boolean): string {
  return `leaves ${several ? 'these edits' : 'this edit'} alone, unless ${source} changes the same field${several ? 's' : ''}`;
}

export function describeNextSync({ object, pausedBy }: Reconciler): string {
  if (isSyncing(object)) return 'A sync is running.';
  if (pausedBy) return 'Argo CD is paused, so it syncs only when someone asks.';
  if (!automationOf(object)) return 'This Application syncs only when someone asks.';
  return failedSyncOf(object)
    ? 'Argo CD does not try this commit again by itself.'
    : 'Argo CD syncs each new commit by itself, but prunes only with automated.prune.';
}
