import { KedgeError } from '../../base/errors.js';
import { capitalise, formatTime } from '../../base/words.js';
import type { Masker } from '../../model/masking/masker.js';
import { isPending, type RecordRef } from '../../sources/helm/record-ref.js';
import { errorOf, hasFailed } from '../../sources/helm/recorded-error.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';
import type { ParsedRevision, Revision } from '../../sources/helm/revision.js';
import { quoteMessage } from '../health/quote.js';
import { type EventFacts, overlapsWindow, type TimeWindow } from './event.js';
import { predecessorsOf } from './pick-records.js';
import { describeRevisionChanges } from './revision-changes.js';

export interface RecordedHistory {
  release: ReleaseState;
  candidates: readonly RecordRef[];
  /** The candidates and their predecessors. */
  revisions: ReadonlyMap<RecordRef, ParsedRevision | KedgeError>;
  masker: Masker;
}

type Outcome = 'succeeded' | 'failed' | 'pending' | 'unfinished' | 'unknown';

const OUTCOMES: Record<Outcome, string> = {
  succeeded: 'succeeded',
  failed: 'failed',
  pending: 'began and has not finished',
  unfinished: 'began and never finished',
  unknown: 'began, and its result has been overwritten',
};

const UNFINISHED = /^(Preparing upgrade|Initial install underway)$/;
const ROUTINE = /^((Install|Upgrade) complete|Rollback to \d+|Uninstallation complete|Deletion in progress.*)$/;
/** Kedge has changed the status of a revision that someone else began. */
const MARKED = /^Kedge .*; was ([\w-]+)$|^Restored to [\w-]+ by Kedge$/s;
/** A failed record that was last written later than this was not written by its own deploy. */
const LONGEST_DEPLOY_MS = 3_600_000;

export async function revisionEvents(history: RecordedHistory, window: TimeWindow): Promise<EventFacts[]> {
  const events: EventFacts[] = [];
  for (const ref of history.candidates) {
    const parsed = history.revisions.get(ref)!;
    if (parsed instanceof KedgeError) {
      const title = `Revision ${ref.number} was last written, as ${ref.status}. Its record cannot be read`;
      if (overlapsWindow(window, ref.modifiedAt))
        events.push({ at: ref.modifiedAt, type: 'revision', title, revision: ref.number, outcome: 'unknown' });
      continue;
    }
    const { revision } = parsed;
    const at = revision.beganAt;
    const outcome = outcomeOf(revision, history.release);
    const endedAt = ref.status === 'failed' && ref.modifiedAt - at < LONGEST_DEPLOY_MS ? ref.modifiedAt : undefined;
    if (overlapsWindow(window, at, outcome === 'pending' ? Infinity : endedAt))
      events.push({ at, endedAt, ...(await describeRevision(parsed, outcome, history)) });
    const deletedAt = uninstalledAt(revision);
    const title = ref.status === 'uninstalling' ? 'An uninstall began and has not finished' : 'An uninstall began';
    if (deletedAt !== undefined && overlapsWindow(window, deletedAt))
      events.push({
        at: deletedAt,
        type: 'revision',
        title: ref.status === 'uninstalled' ? 'The release was uninstalled' : title,
        revision: ref.number,
        outcome: ref.status === 'uninstalled' ? 'uninstalled' : 'uninstalling',
      });
  }
  return events;
}

/** A revision that copies an uninstalled one has its time of deletion too. */
function uninstalledAt(revision: Revision): number | undefined {
  const time = Date.parse(revision.deletedAt ?? '');
  return time >= revision.beganAt ? time : undefined;
}

/** The status is that of today. The description tells more of how the deploy ended. */
function outcomeOf(revision: Revision, { newest }: ReleaseState): Outcome {
  const { status, description, number } = revision;
  if (isPending(status)) return number === newest.number ? 'pending' : 'unfinished';
  if (UNFINISHED.test(description) || MARKED.exec(description)?.[1]?.startsWith('pending-')) return 'unfinished';
  if (hasFailed(revision)) return 'failed';
  return uninstalledAt(revision) !== undefined || status.startsWith('uninstall') ? 'unknown' : 'succeeded';
}

async function describeRevision(
  parsed: ParsedRevision,
  outcome: Outcome,
  history: RecordedHistory,
): Promise<Omit<EventFacts, 'at'>> {
  const { revision } = parsed;
  const { number, description } = revision;
  const run = MARKED.test(description) ? undefined : revision.runId;
  const action = run ? 'change by Kedge' : `${actionOf(revision)}${deployerOf(revision.ref)}`;
  const isTold = ROUTINE.test(description) || UNFINISHED.test(description) || description === '';
  const { changes, comparedWith } = await whatChanged(parsed, history);
  const label = outcome === 'failed' && !run ? 'Error' : 'Description';
  return {
    type: 'revision',
    title: `${capitalise(action)} ${OUTCOMES[outcome]} (revision ${number})`,
    details: [...(isTold ? [] : [`${label}: ${quoteMessage(history.masker, errorOf(revision))}`]), ...changes],
    revision: number,
    comparedWith,
    outcome,
    run,
  };
}

function actionOf(revision: Revision): string {
  const { number, status, description, deployedAt, firstDeployedAt } = revision;
  const target = revision.restores;
  if (target) return `rollback to revision ${target}`;
  if (status === 'pending-rollback' || /^Rollback "|; was pending-rollback$/.test(description)) return 'rollback';
  const isInstall = number === 1 || /^(Install complete|Initial install|Release ")/.test(description);
  if (isInstall || (deployedAt && deployedAt === firstDeployedAt)) return 'install';
  // An uninstall overwrites the description, which alone tells a rollback from an upgrade.
  return uninstalledAt(revision) === undefined ? 'upgrade' : 'deploy';
}

/** Whoever supersedes a record joins its managers, after the one that made it. */
function deployerOf({ managers }: RecordRef): string {
  const [maker = ''] = managers;
  if (maker === 'helm-controller') return ' by Flux';
  return /^terraform/i.test(maker) ? ' by Terraform' : '';
}

async function whatChanged(
  after: ParsedRevision,
  { release, revisions, masker }: RecordedHistory,
): Promise<{ changes: string[]; comparedWith?: number }> {
  const { revision } = after;
  const { effective, last } = predecessorsOf(release, revision.ref);
  // An upgrade starts from the last revision that took effect. A rollback takes back what the very last one wrote.
  const ref = actionOf(revision) === 'upgrade' ? effective : last;
  const chart = masker.typed(`Chart ${revision.chart.name} ${revision.chart.version}`);
  if (revision.number === 1) return { changes: [chart] };
  const before = ref && revisions.get(ref);
  if (!before || before instanceof KedgeError) {
    const why = ref ? 'cannot be read' : 'is no longer stored';
    return { changes: [chart, `What it changed is unknown, since the revision before it ${why}`] };
  }
  const [first, ...rest] = await describeRevisionChanges(before, after, release.namespace, masker);
  if (!first) return { changes: [`Same chart version, values and objects as revision ${ref.number}`] };
  const since = ref.number === revision.number - 1 ? '' : `Since revision ${ref.number}: `;
  return { changes: [`${since}${first}`, ...rest], comparedWith: ref.number };
}

/** The revisions that may have begun in the window, and that Helm has deleted since. */
export function prunedRevisions({ release, candidates, revisions }: RecordedHistory, window: TimeWindow): string[] {
  const startOf = (ref: RecordRef | undefined): number => {
    const parsed = ref && revisions.get(ref);
    return !parsed ? -Infinity : parsed instanceof KedgeError ? ref.modifiedAt : parsed.revision.beganAt;
  };
  return candidates.flatMap((ref) => {
    const { last } = predecessorsOf(release, ref);
    const [from, to] = [(last?.number ?? 0) + 1, ref.number - 1];
    if (from > to || startOf(ref) <= window.since || startOf(last) >= window.until) return [];
    const which = from === to ? `revision ${to}` : `revisions ${from} to ${to}`;
    return `Helm no longer stores ${which} of ${release.address}, so deploys before ${formatTime(startOf(ref))} may be missing.`;
  });
}
