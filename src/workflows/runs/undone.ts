import { attempt, KedgeError } from '../../base/errors.js';
import { isApplied, type Run } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { listJournals } from '../../remediation/engine/journal/journals.js';
import type { RunStore } from './run-store.js';
import { markUndone } from './transitions.js';

/** Gives each run that one of these has reversed its `undoneBy`. An undo that was itself undone no longer counts. */
export function withUndos(runs: readonly Run[]): Run[] {
  const undoneBy = new Map<string, string>();
  for (const run of runs.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt)))
    if (run.undoes && isApplied(run) && !undoneBy.has(run.id) && !undoneBy.has(run.undoes))
      undoneBy.set(run.undoes, run.id);
  const known = new Set(runs.map(({ id }) => id));
  // What is stored stands where the undo is no longer among them.
  return runs.map((run) => ({
    ...run,
    undoneBy: undoneBy.get(run.id) ?? (known.has(run.undoneBy ?? '') ? undefined : run.undoneBy),
  }));
}

/**
 * After an undo, brings the runs from Slack on its target up to date. Only the journals hold the undos that were made
 * in a terminal. If they cannot be read now, `runs` will still tell. It is safe to repeat.
 */
export async function storeUndos(runs: RunStore, fleet: Fleet, undo: Run): Promise<void> {
  if (!undo.undoes || !isApplied(undo)) return;
  const store = async (): Promise<void> => {
    const journals = await listJournals(await fleet.member(undo.target.cluster).open(), undo.target.namespace);
    const onTarget = journals.flatMap((each) =>
      each instanceof KedgeError || each.run.target.name !== undo.target.name ? [] : each.run,
    );
    for (const { id, undoneBy } of withUndos(onTarget))
      if (await runs.get(id)) await runs.change(id, (run) => markUndone(run, undoneBy));
  };
  await attempt(store());
}
