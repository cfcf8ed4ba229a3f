import { attempt, describeError, KedgeError, suggest } from '../../base/errors.js';
import type { Opened } from '../../base/stored-format.js';
import { firstLines } from '../../base/words.js';
import { isFinished, type Run } from '../../model/run/run.js';
import { runIdOf } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { askEach } from '../../platform/clusters/ask-each.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { membersIn, type Where } from '../../platform/clusters/where.js';
import type { Journal } from '../../remediation/engine/journal/journal.js';
import { listJournals } from '../../remediation/engine/journal/journals.js';
import type { Unchecked } from '../../sources/releases/scope.js';
import type { Caller } from '../access/caller.js';
import { runShownTo } from '../access/shown-run.js';
import { type AuditEntry, pullRequestEntries, trailOf } from '../audit/audit-entry.js';
import type { AuditTrail } from '../audit/audit-trail.js';
import { fromJournalRun, journalsByRun } from './journal-runs.js';
import { adoptJournal } from './journal-transitions.js';
import { isDue, isWaiting } from './run-change.js';
import type { RunStore } from './run-store.js';

export interface FoundRun {
  run: Run;
  /** One for each stage that has started, in order. None if the run never started, or they have expired. */
  journals: Journal[];
  /** Whether Redis holds it. */
  isStored: boolean;
}

/** Where runs are kept: in Redis if they were asked for in Slack, and in their journals once they have started. */
export interface RunSources {
  caller: Pick<Caller, 'visibility' | 'journalLocation'>;
  fleet(): Promise<Fleet>;
  /** Undefined without Redis. */
  store(): Promise<{ runs: RunStore } | undefined>;
}

const MOST_STORED = 500;
const MOST_SKIPPED = 10;

async function findJournals(
  sources: RunSources,
  where: Where,
  id?: string,
): Promise<{ journals: Journal[]; unchecked: Unchecked[] }> {
  const fleet = await attempt(sources.fleet());
  // With Redis alone, a terminal can still read what Slack did.
  if (fleet instanceof KedgeError && !(await sources.store())) throw fleet;
  if (fleet instanceof KedgeError)
    return { journals: [], unchecked: [{ cluster: 'journals', reason: describeError(fleet) }] };
  const members = membersIn(fleet, where.cluster);
  const listings = await askEach(
    members,
    (cluster) => listJournals(cluster, where.namespace, id),
    (found) => id === undefined || found.length > 0,
  );
  const all = members.flatMap(({ name }, index) =>
    [listings[index]!]
      .flat()
      .map((found) => (found instanceof KedgeError ? { cluster: name, reason: describeError(found) } : found)),
  );
  return {
    journals: all.filter((found): found is Journal => 'run' in found),
    unchecked: all.filter((found): found is Unchecked => 'reason' in found),
  };
}

/** Runs from Slack and from terminals, newest first. */
export async function findRuns(
  sources: RunSources,
  where: Where,
  id?: string,
): Promise<{ found: FoundRun[]; unchecked: Unchecked[] }> {
  const store = await sources.store();
  const recent = id === undefined ? await store?.runs.recent(MOST_STORED) : undefined;
  const stored = id === undefined ? recent?.values : [await store?.runs.get(id)];
  const visible = await sources.caller.visibility(where);
  const runs = new Map<string, FoundRun>();
  for (const run of stored ?? [])
    if (run && visible(run.target)) runs.set(run.id, { run, journals: [], isStored: true });
  const known = id === undefined ? undefined : runs.get(id)?.run.target;
  const { journals, unchecked } = await findJournals(
    sources,
    known ? sources.caller.journalLocation(known, where) : where,
    id,
  );
  for (const [runId, ofRun] of journalsByRun(journals)) {
    const [run, journal] = [runs.get(runId)?.run as StoredRun | undefined, ofRun.at(-1)!];
    runs.set(runId, { run: run ? upToDate(run, journal) : runIn(journal), journals: ofRun, isStored: !!run });
  }
  return {
    found: [...runs.values()].sort((a, b) => b.run.createdAt.localeCompare(a.run.createdAt)),
    unchecked: [...skippedIn(recent), ...unchecked],
  };
}

function runIn({ cluster, run }: Journal): Run {
  return runShownTo(cluster.access, fromJournalRun(run));
}

/** The stored run, or what its latest journal knows better. */
export function upToDate(stored: StoredRun, journal: Journal): Run {
  // A terminal without Redis can note a pull request only in the journal.
  const pullRequest = stored.pullRequest ?? journal.run.pullRequest;
  return { ...latestState(stored, journal), ...(pullRequest && { pullRequest }) };
}

function latestState(stored: StoredRun, journal: Journal): Run {
  if (!isBehind(stored, journal.run)) return stored;
  const whole = runIn(journal);
  // No worker starts the next stage of a run that has ended.
  const stopsHere = isFinished(stored.state) && isFinished(journal.run.state) && !isFinished(whole.state);
  return stopsHere
    ? { ...stored, ...adoptJournal(stored, runShownTo(journal.cluster.access, journal.run)).run }
    : whole;
}

/** A terminal may have finished a run that the worker had to give up, and Redis may have been restored. */
function isBehind(stored: StoredRun, journalled: Run): boolean {
  if (stored.stage !== journalled.stage) return stored.stage! < journalled.stage! && !isDue(stored);
  if (stored.state === 'needs-attention') return isFinished(journalled.state);
  return (isWaiting(stored) || !!stored.unconfirmed) && stored.plan.digest === journalled.plan.digest;
}

function skippedIn(opened: Opened<unknown> | undefined): Unchecked[] {
  const reasons = opened?.skipped.map(({ reason }) => reason) ?? [];
  return firstLines(reasons, MOST_SKIPPED).map((reason) => ({ cluster: 'Redis', reason }));
}

export async function findRun(sources: RunSources, where: Where, id: string): Promise<FoundRun> {
  const { found, unchecked } = await findRuns(sources, where, runIdOf(id));
  if (found[0]) return found[0];
  if (unchecked[0])
    throw new KedgeError(
      'unreachable',
      `Run ${id} was not found, but ${unchecked[0].cluster} could not be searched: ${unchecked[0].reason}`,
    );
  const hint = suggest(
    id,
    (await findRuns(sources, where)).found.map(({ run }) => run.id),
  );
  throw new KedgeError('not-found', `There is no run ${id}.`, { hint: hint ?? 'No runs are stored.' });
}

/** The audit trail, and the entries that only journals hold. Oldest first. */
export async function findAuditEntries(
  sources: RunSources,
  trail: AuditTrail | undefined,
  where: Where,
  matches: (entry: AuditEntry) => boolean,
): Promise<{ entries: AuditEntry[]; unchecked: Unchecked[] }> {
  const { journals, unchecked } = await findJournals(sources, where);
  const [known, proposed] = [new Set<string | undefined>(), new Set<string | undefined>()];
  const stored = await trail?.search((entry) => {
    if (entry.event === 'requested') known.add(entry.run);
    if (entry.event === 'proposed') proposed.add(entry.run);
    return matches(entry);
  });
  // A terminal's runs never pass through Redis, and a restored Redis lacks those that were asked for since.
  const journalled = [...journalsByRun(journals)].flatMap(([id, ofRun]) => {
    if (!known.has(id)) return trailOf(runIn(ofRun.at(-1)!));
    return proposed.has(id) ? [] : pullRequestEntries({ ...ofRun.at(-1)!.run, id });
  });
  const entries = [...(stored?.values ?? []), ...journalled.filter(matches)];
  return { entries: entries.sort((a, b) => a.at.localeCompare(b.at)), unchecked: [...skippedIn(stored), ...unchecked] };
}
