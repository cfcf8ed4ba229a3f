import { truncate } from '../../../base/words.js';
import type { Remedy } from '../../../model/finding/finding.js';
import { describeDeployer, ownsRecord } from '../../../sources/helm/deployer.js';
import type { HelmError } from '../../../sources/helm/helm-error.js';
import { hooksFor, nameHooks, unfinishedHooks } from '../../../sources/helm/hooks.js';
import type { Observation } from '../observation/observation.js';
import type { Attempt } from './attempt.js';
import { causesOf, isForceError, stillBlocks, stillConflicts } from './failure-causes.js';

const QUOTE_LENGTH = 400;

export interface RecoveryOptions {
  remedies: Remedy[];
  /** Why a runbook that one would expect is not offered. */
  caveats: string[];
}

/** The runbooks that would accept this failed revision, the best first. */
export function recoveryOptions(attempt: Attempt): RecoveryOptions {
  const { deployer } = attempt;
  if (ownsRecord(deployer)) {
    const where = deployer.kind === 'flux' ? 'the HelmRelease or its source, in Git' : 'that resource';
    return { remedies: [], caveats: [`The release is deployed by ${describeDeployer(deployer)}. Fix it in ${where}.`] };
  }
  const isCleared = isOutOfTheWay(attempt);
  const isAllLive = attempt.objects.every(({ state, after }) => !after || state === 'new' || state === 'same');
  // Where everything was applied and it still failed, as on a timeout, the new version itself is in doubt.
  const ways = isCleared ? [finish(attempt), back(attempt)] : [back(attempt), isAllLive ? finish(attempt) : undefined];
  return {
    remedies: ways.filter((way) => typeof way === 'object'),
    caveats: ways.filter((way) => typeof way === 'string'),
  };
}

/** Whether `unstick` failed it, and not Helm. */
export function wasInterrupted({ revision }: Attempt): boolean {
  return /^Kedge .*; was pending-\w+$/s.test(revision.description);
}

/** Masked before it is cut, so that no part of a secret is left over. */
export function quoteDescription({ revision }: Attempt, { masker }: Observation): string {
  const text = truncate(masker.text(revision.description).replace(/\s+/g, ' ').trim(), QUOTE_LENGTH);
  return text ? `Revision ${revision.number} says: ${text}` : `Revision ${revision.number} records no reason.`;
}

function isOutOfTheWay(attempt: Attempt): boolean {
  const causes = causesOf(attempt);
  const isCleared = (error: HelmError): boolean => {
    if (error.type === 'immutable-field') return !stillBlocks(attempt, error);
    return error.type === 'apply-conflict' ? !stillConflicts(attempt, error) : isForceError(error);
  };
  return wasInterrupted(attempt) || (causes.length > 0 && causes.every(isCleared));
}

function finish({ revision, objects }: Attempt): Remedy | string | undefined {
  if (objects.some(({ after, unserved, problem }) => problem || (after && unserved))) return undefined;
  const hooks = unfinishedHooks(revision);
  if (hooks.length === 0) return { runbook: 'finish-upgrade', inputs: {}, label: 'Finish the upgrade' };
  return `Kedge runs no hooks, so finish-upgrade needs skipHooks=true to go ahead without ${nameHooks(hooks)}.`;
}

function back({ good, objects }: Attempt): Remedy | string | undefined {
  if (!good || objects.some(({ unserved, problem }) => problem ?? unserved)) return undefined;
  const { number } = good.revision;
  const hooks = hooksFor(good.revision, 'rollback');
  if (hooks.length === 0) return { runbook: 'rollback', inputs: { to: number }, label: `Roll back to ${number}` };
  return `To go back to revision ${number}, use helm rollback, which runs its hooks: ${nameHooks(hooks)}.`;
}
