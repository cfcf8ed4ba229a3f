import { listOf } from '../../../base/words.js';
import { type HelmError, objectOf } from '../../../sources/helm/helm-error.js';
import { describeHook, hooksFor, operationOf } from '../../../sources/helm/hooks.js';
import { type Attempt, describeStates, observeFailure } from '../failures/attempt.js';
import { isForceError, spell, stillConflicts } from '../failures/failure-causes.js';
import { quoteDescription, wasInterrupted, recoveryOptions } from '../failures/recovery.js';
import { perRelease } from '../observation/diagnosis.js';

export const upgradeFailed = perRelease({
  codes: {
    'upgrade-failed': 'The newest revision failed, on install, upgrade or rollback, and no other finding says why.',
    'unrecognised-error': 'The text given to --error is none that Kedge can read, and no newest revision records it.',
  },
  observe: observeFailure,
  diagnose(seen, failure) {
    if (!failure) return [];
    const { revision, good, errors, objects } = failure;
    const unexplained = errors.filter((error) => !hasOwnFinding(error, failure));
    if (errors.length > 0 && unexplained.length === 0) return [];
    const operation = operationOf(revision);
    const failedHooks = hooksFor(revision, operation).filter(({ phase }) => phase === 'Failed');
    const { remedies, caveats } = recoveryOptions(failure);
    const [cause, next] = reason(failure, unexplained, failedHooks.length > 0);
    const isUntouched = objects.every(({ state }) => state === 'old' || state === 'same');
    const impact = good
      ? `The ${operation} to revision ${revision.number}`
      : 'The release has never deployed: its install';
    return [
      {
        code: 'upgrade-failed',
        severity: 'warning',
        subject: 'newest revision',
        summary: `${impact} ${wasInterrupted(failure) ? 'is unfinished' : 'failed'}.`,
        cause,
        evidence: [
          quoteDescription(failure, seen),
          ...failedHooks.map((hook) => `The hook ${describeHook(hook)}.`),
          // With a good revision to compare with, partly-applied lists the objects.
          ...(good ? [] : describeStates(failure)),
          ...(good && isUntouched ? [`No live object shows a change from revision ${good.revision.number}.`] : []),
        ],
        remedies,
        advice: [next, ...caveats].join(' '),
      },
    ];
  },
});

function hasOwnFinding(error: HelmError, failure: Attempt): boolean {
  if (error.type === 'apply-conflict') return stillConflicts(failure, error);
  return isForceError(error) || error.type === 'immutable-field';
}

function reason(failure: Attempt, errors: readonly HelmError[], hookFailed: boolean): [cause: string, next: string] {
  const { description } = failure.revision;
  if (wasInterrupted(failure))
    return ['Its writer stopped midway, and unstick marked it failed.', 'Helm accepts a new deploy now.'];
  if (hookFailed) return ['A hook failed.', "Read the hook's logs, fix the cause and deploy again."];
  if (/timed out waiting|deadline exceeded|not ready/.test(description)) {
    return [
      'Helm ran out of time, as it does when objects do not become ready.',
      'Look at the pods and their events. Finishing the upgrade does not make them ready.',
    ];
  }
  if (errors.length > 0 && errors.every(({ type }) => type === 'apply-conflict'))
    return [
      'It met a conflict over fields, which no longer shows on the live objects.',
      'Helm accepts a new deploy now.',
    ];
  const objects = errors.flatMap((error) => objectOf(error) ?? []).map(spell);
  return [
    objects.length > 0
      ? `Helm could not write ${listOf(objects)}. Its own words are below.`
      : "Kedge does not recognise the error. Helm's own words are below.",
    'Fix what the error names and deploy again. If it has passed, finish-upgrade applies the revision as it is.',
  ];
}
