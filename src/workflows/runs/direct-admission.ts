import { refusal } from '../../base/errors.js';
import { isFinished, type TargetName } from '../../model/run/run.js';
import { undoIdsOf } from '../../model/run/stages.js';
import { assertSafeToResume } from '../../remediation/engine/journal/journal-reach.js';
import type { Journal } from '../../remediation/engine/journal/journal.js';
import { busyRefusal } from '../../remediation/engine/journal/journals.js';
import { unfinishedRuns } from '../../sources/journals/unfinished-runs.js';
import { assertMayRunDirectly } from '../access/terminal-caller.js';
import type { FoundRun } from './find-runs.js';
import type { AskedRunbook, Planning } from './plan-run.js';

// Whether a terminal may start a run, or go on with one.

/** Refuses, before any planning, a run that lacks its approvals or would meet another. */
export async function admitDirectRun(
  { fleet, config }: Planning,
  target: TargetName,
  runbook: AskedRunbook,
  breakGlass: string | undefined,
): Promise<void> {
  if (runbook.onlyInspects) return;
  const cluster = fleet.member(target.cluster);
  assertMayRunDirectly(config, cluster, runbook.name, breakGlass);
  const [other] = await unfinishedRuns(await cluster.open(), target);
  if (other) throw busyRefusal(other, target);
}

/** The journal of an interrupted run, if it is safe to go on from. */
export async function interruptedJournal({ run, journals }: FoundRun, everywhere: boolean): Promise<Journal> {
  const journal = journals.at(-1);
  if (!journal || isFinished(journal.run.state)) {
    const [undo] = undoIdsOf(run);
    const asked = run.state === 'awaiting-manual-step' ? 'Answer it in Slack.' : `See: runs ${run.id}`;
    throw refusal(`Run ${run.id} is ${run.state}, not interrupted.`, undo ? `To reverse it: undo ${undo}` : asked);
  }
  await assertSafeToResume(journal, everywhere);
  return journal;
}
