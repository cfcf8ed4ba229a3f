import { attempt, describeError, KedgeError, suggest } from '../../base/errors.js';
import type { Context } from '../../commands/command.js';
import { isFinished, type Run, type TargetName } from '../../model/run/run.js';
import { askEach } from '../../platform/clusters/ask-each.js';
import { membersIn, type Where } from '../../platform/clusters/where.js';
import { allowsNamespace } from '../../platform/kube/access.js';
import type { Journal } from '../../remediation/engine/journal/journal.js';
import { listJournals } from '../../remediation/engine/journal/journals.js';
import type { Unchecked } from '../../sources/releases/scope.js';

export interface FoundRun {
  run: Run;
  /** Undefined if the run never started, or its journal has expired. */
  journal?: Journal;
}

const MOST_STORED = 500;

/** Whether a stored run or audit entry lies in the place asked about, and within what the caller may read. */
export async function visibility(
  context: Pick<Context, 'door' | 'fleet'>,
  where: Where,
): Promise<(target: TargetName) => boolean> {
  if (context.door === 'terminal') {
    return ({ cluster, namespace }) =>
      cluster === (where.cluster ?? cluster) && namespace === (where.namespace ?? namespace);
  }
  const opened = await Promise.all(
    membersIn(await context.fleet(), where.cluster).map((member) => attempt(member.open())),
  );
  return ({ cluster: name, namespace }) =>
    namespace === (where.namespace ?? namespace) &&
    opened.some(
      (cluster) =>
        !(cluster instanceof KedgeError) &&
        cluster.name === name &&
        // A report's audit entry has a pattern for a namespace.
        (namespace.includes('*') || allowsNamespace(cluster.access, namespace)),
    );
}

export async function findJournals(
  context: Context,
  where: Where,
  id?: string,
): Promise<{ journals: Journal[]; unchecked: Unchecked[] }> {
  const fleet = await attempt(context.fleet());
  // With Redis alone, a terminal can still read what Slack did.
  if (fleet instanceof KedgeError && !(await context.store())) throw fleet;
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
  context: Context,
  where: Where,
  id?: string,
): Promise<{ found: FoundRun[]; unchecked: Unchecked[] }> {
  const store = await context.store();
  const stored = id === undefined ? await store?.runs.recent(MOST_STORED) : [await store?.runs.get(id)];
  const visible = await visibility(context, where);
  const runs = new Map<string, FoundRun>();
  for (const run of stored ?? []) if (run && visible(run.target)) runs.set(run.id, { run });
  const known = id === undefined ? undefined : runs.get(id)?.run.target;
  const { journals, unchecked } = await findJournals(context, context.door === 'slack' && known ? known : where, id);
  for (const journal of journals) {
    const run = runs.get(journal.run.id)?.run;
    // A terminal may have finished a run that the worker had to give up.
    const outdated = run?.state === 'needs-attention' && isFinished(journal.run.state);
    runs.set(journal.run.id, { run: !run || outdated ? journal.run : run, journal });
  }
  return { found: [...runs.values()].sort((a, b) => b.run.createdAt.localeCompare(a.run.createdAt)), unchecked };
}

export async function findRun(context: Context, where: Where, id: string): Promise<FoundRun> {
  const { found, unchecked } = await findRuns(context, where, id);
  if (found[0]) return found[0];
  if (unchecked[0])
    throw new KedgeError(
      'unreachable',
      `Run ${id} was not found, but ${unchecked[0].cluster} could not be searched: ${unchecked[0].reason}`,
    );
  const hint = suggest(
    id,
    (await findRuns(context, where)).found.map(({ run }) => run.id),
  );
  throw new KedgeError('not-found', `There is no run ${id}.`, { hint: hint ?? 'No runs are stored.' });
}
