import { listOf } from '../../../base/words.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import { type HelmError, objectOf } from '../../../sources/helm/helm-error.js';
import { operationOf } from '../../../sources/helm/hooks.js';
import { errorOf, isWaitTimeout } from '../../../sources/helm/recorded-error.js';
import { type Attempt, describeStates, observeFailure } from '../failures/attempt.js';
import { isForceError, spell, stillConflicts } from '../failures/failure-causes.js';
import { quoteDescription, recoveryOptions, wasCancelled, wasInterrupted } from '../failures/recovery.js';
import { perRelease } from '../observation/diagnosis.js';

/** These act on a newest revision that is failed. */
const NEED_A_FAILED_REVISION = ['finish-upgrade', 'recreate', 'apply-field', 'update-crd'];

/** The last resort. A finding that knows the cause shows this one's summary and evidence, so they name no cause. */
export const upgradeFailed = perRelease({
  codes: {
    'upgrade-failed': 'The newest revision failed, on install, upgrade or rollback, and no other finding says why.',
    'unrecognised-error': 'The text given to --error is none that Kedge can read, and no newest revision records it.',
  },
  observe: observeFailure,
  diagnose(seen, failure) {
    if (!failure) return [];
    const { good, errors, objects, undoneBy, deployer } = failure;
    const unexplained = errors.filter((error) => !hasOwnFinding(error, failure));
    if (errors.length > 0 && unexplained.length === 0 && !undoneBy) return [];
    const { remedies, caveats } = recoveryOptions(failure);
    const [cause, next] = reason(failure, unexplained);
    const isUntouched = objects.every(({ state }) => state === 'old' || state === 'same');
    return [
      {
        code: 'upgrade-failed',
        severity: 'warning',
        subject: 'newest revision',
        summary: describeImpact(failure),
        cause,
        evidence: [
          quoteDescription(failure, seen),
          // With a good revision to compare with, partly-applied lists the objects.
          ...(good ? [] : describeStates(failure)),
          ...(good && isUntouched ? [`No live object shows a change from revision ${good.revision.number}.`] : []),
        ],
        remedies,
        advice: [...(ownsRecord(deployer) ? [] : [next]), ...caveats].join(' '),
        explains: [{ code: 'partly-applied' }],
        rulesOut: undoneBy && NEED_A_FAILED_REVISION.map((runbook) => ({ runbook })),
      },
    ];
  },
});

function hasOwnFinding(error: HelmError, failure: Attempt): boolean {
  if (error.type === 'apply-conflict') return stillConflicts(failure, error);
  return isForceError(error) || error.type === 'immutable-field';
}

function describeImpact(failure: Attempt): string {
  const { revision, good, undoneBy } = failure;
  const operation = operationOf(revision);
  const outcome = wasInterrupted(failure) ? 'is unfinished' : 'failed';
  if (!good) return `The release has never deployed: its install ${outcome}.`;
  if (operation === 'rollback') return `The rollback in revision ${revision.number} ${outcome}.`;
  const since = undoneBy ? `, and was rolled back in revision ${undoneBy.number}. Its changes are not deployed` : '';
  return `The ${operation} to revision ${revision.number} ${outcome}${since}.`;
}

function reason(failure: Attempt, errors: readonly HelmError[]): [cause: string, next: string] {
  const error = errorOf(failure.revision);
  if (wasInterrupted(failure))
    return [
      'Its writer stopped midway, and unstick marked it failed.',
      'The revision no longer holds up a new deploy.',
    ];
  if (wasCancelled(failure))
    return ['Helm was told to stop midway, as by Ctrl-C or a cancelled pipeline.', 'Deploy again.'];
  if (isWaitTimeout(error)) {
    return [
      'Helm stopped waiting for the objects to become ready.',
      'Look at the pods and their events. If they only need more time, deploy again with a longer --timeout.',
    ];
  }
  if (errors.length > 0 && errors.every(({ type }) => type === 'apply-conflict'))
    return ['It met a conflict over fields, which no longer shows on the live objects.', 'Deploy again.'];
  const objects = errors.flatMap((each) => objectOf(each) ?? []).map(spell);
  return [
    objects.length > 0
      ? `Helm could not write ${listOf(objects)}. Its own words are below.`
      : "Kedge found no cause. Helm's own words are below.",
    'Fix what the error names, and deploy again.',
  ];
}
