import { DAY_MS, firstLines } from '../../../../base/words.js';
import { parsePath } from '../../../../model/manifest/field-path.js';
import { getField } from '../../../../model/manifest/fields.js';
import { formatValue } from '../../../../model/manifest/show.js';
import { failedHookEvent } from '../../../../sources/helm/hook-errors.js';
import { errorOf, isWaitTimeout } from '../../../../sources/helm/recorded-error.js';
import type { ClusterEvent } from '../../../health/events.js';
import { isWorkload } from '../../../health/workload.js';
import { type Attempt, observeFailure } from '../../failures/attempt.js';
import { quoteDescription } from '../../failures/recovery.js';
import { type UndoneFailure, undoneFailure } from '../../failures/undone.js';
import { perRelease } from '../../observation/diagnosis.js';
import type { Observation } from '../../observation/observation.js';
import { type HookRun, observeHookRuns } from '../../states/hook-runs.js';
import { describeFate, problemEvidence } from '../../states/hook-words.js';
import { describeWarnings, isEventOf, readWarnings } from '../../states/past-warnings.js';

export interface Undone extends UndoneFailure {
  /** Only when its error was pasted. */
  attempt: Attempt | undefined;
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
    if (!undone.isAskedAbout && !observer.scope.single) return { ...undone, warnings: undefined, attempt: undefined };
    const { revision } = undone.failed;
    const [warnings, runs, attempt] = await Promise.all([
      isWaitTimeout(errorOf(revision)) ? readWarnings(observer, seen.release.namespace) : undefined,
      failedHookEvent(revision.description) ? observeHookRuns(revision, seen, observer) : [],
      observeFailure(seen, observer),
    ]);
    return { ...undone, warnings, attempt, hook: runs.find(({ isLast }) => isLast) };
  },
  diagnose(seen, undone) {
    if (!undone || !isWorthSaying(undone, seen)) return [];
    const { failed, rollback, isAskedAbout, attempt, hook } = undone;
    const hasWaited = isWaitTimeout(errorOf(failed.revision));
    // Any other error has the same findings as it would without the rollback.
    if (isAskedAbout && !hasWaited) return [];
    const warnings = warningsOf(undone);
    return [
      {
        code: 'rolled-back',
        severity: isAskedAbout ? 'warning' : 'info',
        subject: 'last deploy',
        summary: `The last deploy is not live: revision ${failed.revision.number} failed, and was rolled back in revision ${rollback.revision.number}.`,
        cause: describeCause(hasWaited, warnings, hook),
        evidence: [
          ...(hook ? problemEvidence(hook) : []),
          ...describeWarnings(warnings ?? [], seen.masker),
          ...(attempt ? describeChanges(attempt) : []),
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
  return hook ? `Its ${hook.event} hook ${hook.name} ${describeFate(hook)}.` : "Helm's own words are below.";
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
    : 'The rollback has removed its pods, and no warning event of theirs is left.';
}

/** What the failed revision asked of its workloads, which is where to look. */
function describeChanges({ objects, revision, seen }: Attempt): string[] {
  const lines = objects
    .filter(({ ref }) => isWorkload(ref))
    .flatMap(({ name, ref, before, after, outstanding }) => {
      if (!before) return [`Revision ${revision.number} added ${name}.`];
      return outstanding
        .filter((field) => field.startsWith('spec.') && !field.includes('.metadata.'))
        .map((field) => {
          const path = parsePath(field);
          const [from, to] = seen.masker.pair(ref.kind, path, getField(before, path), getField(after, path), after);
          return `Revision ${revision.number} changed ${field} of ${name} from ${formatValue(from)} to ${formatValue(to)}.`;
        });
    });
  return firstLines(lines, CHANGES_SHOWN);
}
