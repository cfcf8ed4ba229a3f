import { attempt, KedgeError, refusal } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { isApplied, isFinished, type Run } from '../../model/run/run.js';
import { hasStages, reversibleStages, stagesInEffect } from '../../model/run/stages.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Where } from '../../platform/clusters/where.js';
import { listJournals } from '../../remediation/engine/journal/journals.js';
import { findRuns, type FoundRun, type RunSources } from './find-runs.js';
import { fromJournalRun, journalsByRun } from './journal-runs.js';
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
  return runs.map((run) => {
    // A run with stages is undone once each of them is.
    const undos = (run.stages ? stagesInEffect(run) : [run]).map(({ id }) => undoneBy.get(id));
    const stored = known.has(run.undoneBy ?? '') ? undefined : run.undoneBy;
    return { ...run, undoneBy: (undos.includes(undefined) ? undefined : undos[0]) ?? stored };
  });
}

/** The same for one run. An undo of it would be among the other runs in its namespace. */
export async function withUndo(sources: RunSources, where: Where, run: Run): Promise<Run> {
  if (stagesInEffect(run).length === 0) return run;
  const { namespace } = run.target;
  const { found } = await findRuns(sources, { ...sources.caller.journalLocation(run.target, where), namespace });
  return withUndos([run, ...found.flatMap((other) => (other.run.id === run.id ? [] : other.run))])[0]!;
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
      each instanceof KedgeError || each.run.target.name !== undo.target.name ? [] : each,
    );
    const whole = [...journalsByRun(onTarget).values()].map((ofRun) => fromJournalRun(ofRun.at(-1)!.run));
    for (const { id, undoneBy } of withUndos(whole))
      if (await runs.get(id)) await runs.change(id, (run) => markUndone(run, undoneBy));
  };
  await attempt(store());
}

/** The journal that `undo` is meant to reverse. `typed` names the run, or one of its stages. */
export function journalToUndo({ run, isStored }: Pick<FoundRun, 'run' | 'isStored'>, typed: string): string {
  if (!hasStages(run)) return run.id;
  // Without Redis, nothing tells whether a run from Slack has ended, and nothing could end it.
  const isKnownOpen = !isFinished(run.state) && (isStored || run.door === 'terminal');
  if (isKnownOpen) throw refusal(`Run ${run.id} has not ended.`, `To stop it first: cancel ${run.id}`);
  const stages = stagesInEffect(run).filter(({ id }) => typed === run.id || id === typed);
  if (stages.length === 1) return stages[0]!.id;
  if (stages.length === 0) throw refusal(`Nothing of ${typed} is in effect.`, `See: runs ${run.id}`);
  const undos = reversibleStages(run).map((id) => `undo ${id}`);
  throw refusal(
    `Run ${run.id} wrote in ${count(stages.length, 'stage')}, and each is undone by itself.`,
    undos.length > 0 ? `To take back all that can be: ${undos.join(', then ')}.` : 'None of these can be undone.',
  );
}
