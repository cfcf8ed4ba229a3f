import { truncate } from '../../../base/words.js';
import type { Remedy } from '../../../model/finding/finding.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import type { HelmError } from '../../../sources/helm/helm-error.js';
import { nameHooks, unfinishedHooks } from '../../../sources/helm/hooks.js';
import { errorOf } from '../../../sources/helm/recorded-error.js';
import type { Observation } from '../observation/observation.js';
import type { Attempt } from './attempt.js';
import { causesOf, isForceError, stillBlocks, stillConflicts } from './failure-causes.js';
import { type BrokenTest, fixAtTheSource, type RecoveryOptions, rollbackOptions } from './rollback-target.js';

const QUOTE_LENGTH = 400;

export const RETRY: Remedy = { runbook: 'reconcile', inputs: {}, label: 'Try the deploy again' };

const NONE: RecoveryOptions = { remedies: [], caveats: [] };

/** The runbooks that can help after this failure, the best first. Finishing helps only once its cause is gone. */
export function recoveryOptions(
  attempt: Attempt,
  isBroken?: BrokenTest,
  isCleared: boolean = isOutOfTheWay(attempt),
): RecoveryOptions {
  const { deployer, seen, objects, unserved, undoneBy } = attempt;
  const { reconciler } = seen.release;
  if (isCleared && reconciler && !reconciler.pausedBy) return { remedies: [RETRY], caveats: [] };
  if (ownsRecord(deployer)) return { remedies: [], caveats: [fixAtTheSource(deployer)] };
  if (undoneBy) return NONE;
  const ways = [isCleared ? finishOptions(attempt) : NONE, rollbackOptions(seen, { isBroken, objects, unserved })];
  return { remedies: ways.flatMap((way) => way.remedies), caveats: ways.flatMap((way) => way.caveats) };
}

/** For a diagnosis that has seen for itself that the cause is gone. */
function finishOptions({ revision, objects, deployer, undoneBy }: Attempt): RecoveryOptions {
  if (undoneBy || ownsRecord(deployer)) return NONE;
  if (objects.some(({ after, unserved, problem }) => problem || (after && unserved))) return NONE;
  const hooks = unfinishedHooks(revision);
  if (hooks.length === 0)
    return { remedies: [{ runbook: 'finish-upgrade', inputs: {}, label: 'Finish the upgrade' }], caveats: [] };
  return {
    remedies: [],
    caveats: [`Kedge runs no hooks, so finish-upgrade needs skipHooks=true to go ahead without ${nameHooks(hooks)}.`],
  };
}

/** A failed install holds the name. */
export function howToRetry({ good, deployer }: Attempt): string[] {
  return good || ownsRecord(deployer) ? [] : ['A plain helm install refuses the name now: use helm upgrade --install.'];
}

/** Whether `unstick` failed it, and not Helm. */
export function wasInterrupted({ revision }: Attempt): boolean {
  return /^Kedge .*; was pending-\w+$/s.test(revision.description);
}

/** Helm was told to stop, as by Ctrl-C or a cancelled pipeline. */
export function wasCancelled({ revision }: Attempt): boolean {
  return errorOf(revision) === 'context canceled';
}

/** Masked before it is cut, so that no part of a secret is left over. */
export function quoteDescription({ revision }: Pick<Attempt, 'revision'>, { masker }: Observation): string {
  const text = truncate(masker.text(revision.description).replace(/\s+/g, ' ').trim(), QUOTE_LENGTH);
  return text ? `Revision ${revision.number} says: ${text}` : `Revision ${revision.number} records no reason.`;
}

function isOutOfTheWay(attempt: Attempt): boolean {
  const causes = causesOf(attempt);
  const isCleared = (error: HelmError): boolean => {
    if (error.type === 'immutable-field') return !stillBlocks(attempt, error);
    return error.type === 'apply-conflict' ? !stillConflicts(attempt, error) : isForceError(error);
  };
  return wasInterrupted(attempt) || wasCancelled(attempt) || (causes.length > 0 && causes.every(isCleared));
}
