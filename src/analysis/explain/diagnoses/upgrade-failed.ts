import { groupBy, unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { identityOf } from '../../../model/manifest/object-ref.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import { type HelmError, objectOf } from '../../../sources/helm/helm-error.js';
import { operationOf } from '../../../sources/helm/operation.js';
import { errorOf, hasFailed, isWaitTimeout } from '../../../sources/helm/recorded-error.js';
import { type Attempt, describeStates, observeFailure } from '../failures/attempt.js';
import { isForceError, spell, stillConflicts } from '../failures/failure-causes.js';
import { howToRetry, quoteDescription, recoveryOptions, wasCancelled, wasInterrupted } from '../failures/recovery.js';
import { perRelease } from '../observation/diagnosis.js';
import { pastedErrorCodes } from '../states/meaning.js';
import { describeWait } from '../states/wait-timeout.js';

/** These act on a newest revision that is failed. */
const NEED_A_FAILED_REVISION = ['finish-upgrade', 'recreate', 'apply-field', 'update-crd'];

/** The last resort. A finding that knows the cause shows this one's summary and evidence, so they name no cause. */
export const upgradeFailed = perRelease({
  codes: {
    'upgrade-failed': 'The newest revision failed, on install, upgrade or rollback, and no other finding says why.',
    ...pastedErrorCodes,
  },
  observe: observeFailure,
  diagnose(seen, failure) {
    if (!failure) return [];
    const { good, errors, objects, undoneBy, deployer } = failure;
    const unexplained = errors.filter((error) => !hasOwnFinding(error, failure));
    if (errors.length > 0 && unexplained.length === 0 && !undoneBy) return [];
    const wait = isWaitTimeout(errorOf(failure.revision)) ? describeWait(failure) : undefined;
    const { remedies, caveats } = recoveryOptions(failure, undefined, wait?.isOver);
    const [cause, next] = wait ? [wait.cause, wait.advice] : reason(failure, unexplained);

    const isUntouched = objects.every(({ state }) => state === 'old' || state === 'same');
    return [
      {
        code: 'upgrade-failed',
        severity: 'warning',
        subject: 'newest revision',
        state: `revision ${failure.revision.number}`,
        summary: describeImpact(failure),
        cause,
        evidence: [
          quoteDescription(failure, seen),
          ...failureBefore(failure),
          ...(wait?.evidence ?? []),
          // With a good revision to compare with, partly-applied lists the objects.
          ...(good ? [] : describeStates(failure)),
          ...(good && isUntouched && !undoneBy
            ? [`No live object shows a change from revision ${good.revision.number}.`]
            : []),
        ],
        remedies,
        advice: [...(ownsRecord(deployer) ? [] : [next]), ...howToRetry(failure), ...caveats].join(' '),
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

/** What a failed rollback was meant to undo. */
function failureBefore({ revision, seen }: Attempt): string[] {
  const before = seen.history.find((each) => each.revision.number === revision.number - 1);
  return before && hasFailed(before.revision) && operationOf(revision) === 'rollback'
    ? [quoteDescription(before, seen)]
    : [];
}

function renderedTwice({ revision, failed, seen }: Attempt): string | undefined {
  const name = /"([^"]+)" already exists/.exec(revision.description)?.[1];
  const namesakes = failed.objects.filter(({ ref }) => ref.name === name);
  const byIdentity = groupBy(namesakes, ({ ref }) => identityOf(ref, seen.release.namespace));
  const twins = [...byIdentity.values()].find((some) => some.length > 1);
  if (!twins) return undefined;
  const templates = unique(twins.flatMap(({ template }) => template ?? []));
  return `${spell(twins[0].ref)} twice${templates.length > 0 ? `, in ${listOf(templates)}` : ''}`;
}

function reason(failure: Attempt, errors: readonly HelmError[]): [cause: string, next: string] {
  if (wasInterrupted(failure))
    return [
      'Its Helm process stopped before it finished, and unstick marked it as failed.',
      'The revision no longer blocks a new deploy.',
    ];
  if (wasCancelled(failure))
    return ['Helm was told to stop midway, as by Ctrl-C or a cancelled pipeline.', 'Deploy again.'];
  const duplicate = renderedTwice(failure);
  if (duplicate) {
    return [
      `The chart renders ${duplicate}. Helm 3 cannot create it a second time.`,
      'Give one of them another name, or remove it, and deploy again.',
    ];
  }
  if (errors.length > 0 && errors.every(({ type }) => type === 'apply-conflict'))
    return ['It failed on a field ownership conflict. The live objects no longer have that conflict.', 'Deploy again.'];
  const objects = errors.flatMap((each) => objectOf(each) ?? []).map(spell);
  return [
    objects.length > 0
      ? `Helm could not write ${listOf(objects)}. Its error message is below.`
      : "Kedge found no cause. Helm's error message is below.",
    'Fix the problem in the error message, and deploy again.',
  ];
}
