import { isApplied, type Run } from '../../model/run/run.js';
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

/** If run `id` is an undo that is in effect, stores what that means for the runs before it. It is safe to repeat. */
export async function storeUndo(runs: RunStore, id: string): Promise<void> {
  const undo = await runs.get(id);
  if (undo && !undo.undoneBy) await storeUndoOf(runs, undo);
}

export async function storeUndoOf(runs: RunStore, undo: Run): Promise<void> {
  if (!isApplied(undo)) return;
  const chain = [undo];
  for (let run: Run | undefined = undo; run?.undoes && (run = await runs.get(run.undoes));) chain.push(run);
  for (const { id, undoneBy } of withUndos(chain).slice(1)) await runs.change(id, (run) => markUndone(run, undoneBy));
}
