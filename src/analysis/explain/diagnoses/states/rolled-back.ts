import { DAY_MS, firstLines } from '../../../../base/words.js';
import { diffFields } from '../../../../model/manifest/field-diff.js';
import { formatPath } from '../../../../model/manifest/field-path.js';
import { formatObject, objectIn } from '../../../../model/manifest/object-ref.js';
import { formatValue } from '../../../../model/manifest/show.js';
import { failedHookEvent } from '../../../../sources/helm/hook-errors.js';
import { errorOf, isWaitTimeout } from '../../../../sources/helm/recorded-error.js';
import type { ClusterEvent } from '../../../health/events.js';
import { isWorkload } from '../../../health/workload.js';
import { quoteDescription } from '../../failures/recovery.js';
import { type UndoneFailure, undoneFailure } from '../../failures/undone.js';
import { describeInput } from '../../history/steps.js';
import { perRelease } from '../../observation/diagnosis.js';
import type { Observation } from '../../observation/observation.js';
import { type HookRun, observeHookRuns } from '../../states/hook-runs.js';
import { describeFate, problemEvidence } from '../../states/hook-words.js';
import { describeWarnings, isEventOf, readWarnings } from '../../states/past-warnings.js';

export interface Undone extends UndoneFailure {
  warnings: ClusterEvent[] | undefined;
  /** The hook at which it stopped. */
  hook?: HookRun;
}

const CHANGES_SHOWN = 5;

export const rolledBack = perRelease({
  codes: {
    'rolled-back':
      'The last deploy failed and was rolled back, by --atomic or by a person. It is information for a day, and a warning when its error is pasted.',
  },
  async observe(seen, observer): Promise<Undone | undefined> {
    const undone = undoneFailure(seen);
    if (!undone || !isWorthSaying(undone, seen)) return undefined;
    if (!undone.isAskedAbout && !observer.scope.single) return { ...undone, warnings: undefined };
    const { revision } = undone.failed;
    const [warnings, runs] = await Promise.all([
      isWaitTimeout(errorOf(revision)) ? readWarnings(observer, seen.release.namespace) : undefined,
      failedHookEvent(revision.description) ? observeHookRuns(revision, seen, observer) : [],
    ]);
    return { ...undone, warnings, hook: runs.find(({ isLast }) => isLast) };
  },
  diagnose(seen, undone) {
    if (!undone || !isWorthSaying(undone, seen)) return [];
    const { failed, rollback, isAskedAbout, hook } = undone;
    const hasWaited = isWaitTimeout(errorOf(failed.revision));
    // Any other error has the same findings as it would without the rollback.
    if (isAskedAbout && !hasWaited) return [];
    const warnings = warningsOf(undone);
    return [
      {
        code: 'rolled-back',
        severity: isAskedAbout ? 'warning' : 'info',
        subject: 'last deploy',
        summary: `The last deploy did not take effect: revision ${failed.revision.number} failed, and was rolled back in revision ${rollback.revision.number}.`,
        cause: describeCause(hasWaited, warnings, hook),
        evidence: [
          ...(hook ? problemEvidence(hook) : []),
          ...describeWarnings(warnings ?? [], seen.masker),
          ...(hasWaited ? describeChanges(undone, seen) : []),
          quoteDescription(failed, seen),
        ],
        advice: hasWaited
          ? 'Fix that before you deploy again. To keep the failing pods and their logs, deploy once without --atomic or --rollback-on-failure. If they only need more time, raise --timeout.'
          : 'Fix that before you deploy again. For the full explanation, give that error to explain with --error.',
        explains: [{ code: 'upgrade-failed' }],
      },
    ];
  },
});

function isWorthSaying({ rollback, isAskedAbout }: UndoneFailure, { now }: Observation): boolean {
  return isAskedAbout || now.getTime() - Date.parse(rollback.revision.deployedAt ?? '') < DAY_MS;
}

function describeCause(
  hasWaited: boolean,
  warnings: readonly ClusterEvent[] | undefined,
  hook: HookRun | undefined,
): string {
  if (hasWaited) return `Its objects did not become ready while Helm waited. ${describeTraces(warnings)}`;
  return hook ? `Its ${hook.event} hook ${hook.name} ${describeFate(hook)}.` : "Helm's error message is below.";
}

/** Those that began between the upgrade and the rollback, on the failed revision's objects or their pods. */
function warningsOf({ failed, rollback, warnings }: Undone): ClusterEvent[] | undefined {
  const [from, until] = [failed, rollback].map(({ revision }) => Date.parse(revision.deployedAt ?? ''));
  // An event's time is cut to a whole second.
  return warnings?.filter(
    (event) =>
      event.last + 1000 > from! && event.first <= until! && failed.objects.some(({ ref }) => isEventOf(event, ref)),
  );
}

function describeTraces(warnings: readonly ClusterEvent[] | undefined): string {
  if (!warnings) return 'The rollback has removed its pods, and their events were not read.';
  return warnings.length > 0
    ? 'The rollback has removed its pods, but their events say why.'
    : 'The rollback has removed its pods, and no warning events about them are left.';
}

/** What the failed revision asked of its workloads, which is where to look. */
function describeChanges({ failed, rollback }: UndoneFailure, { masker, release }: Observation): string[] {
  const who = `Revision ${failed.revision.number}`;
  const lines = failed.objects
    .filter(({ ref }) => isWorkload(ref))
    .flatMap(({ ref, body }) => {
      const name = formatObject(ref, release.namespace);
      const before = objectIn(rollback.objects, ref, release.namespace)?.body;
      if (!before) return [`${who} added ${name}.`];
      return diffFields(before, body)
        .filter(({ path }) => path[0] === 'spec' && !path.includes('metadata'))
        .map((change) => {
          const [from, to] = masker.pair(ref.kind, change.path, change.before, change.after, body);
          const input = describeInput(rollback, failed, ref, change.path);
          return `${who} changed ${formatPath(change.path)} of ${name} from ${formatValue(from)} to ${formatValue(to)} (${input}).`;
        });
    });
  return firstLines(lines, CHANGES_SHOWN);
}
