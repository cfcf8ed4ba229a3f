import { attempt, KedgeError, refusal } from '../../base/errors.js';
import { addressOf, type Inputs, type Run, type TargetName } from '../../model/run/run.js';
import { currentStage, needsJournal } from '../../model/run/stages.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import { checks } from '../../remediation/checks/index.js';
import { Journal, JOURNAL_DAYS } from '../../remediation/engine/journal/journal.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import { planUndo } from '../../remediation/engine/plan/plan-undo.js';
import type { RunRequest } from '../../remediation/engine/plan/run-request.js';
import { kindOfTarget, resolveTarget, type RunTarget } from '../../remediation/engine/target.js';
import { loadCatalogue, selectRunbook, type Runbook } from '../../remediation/runbooks/catalogue.js';
import { planRunbook, whatUndoBringsBack } from '../../remediation/runbooks/plan-runbook.js';
import { onlyInspects } from '../../remediation/runbooks/stages.js';
import type { Caller } from '../access/caller.js';
import { toJournalRun } from './journal-runs.js';

export interface Planning {
  fleet: Fleet;
  config: Config;
}

/** The outcome of planning a request again. */
export type Replanned =
  { state: 'same'; planned: Planned } | { state: 'changed'; fresh: Run } | { state: 'refused'; error: KedgeError };

export function requestBy({ entryPoint, person }: Caller, reason?: string): RunRequest {
  return { door: entryPoint, requester: person, ...(reason?.trim() && { reason: reason.trim() }) };
}

export async function planUndoOf(
  id: string,
  name: TargetName,
  { fleet, config }: Planning,
  request: RunRequest,
): Promise<Planned> {
  const target = await resolveTarget(fleet, kindOfTarget(name), addressOf(name), {});
  const journal = await Journal.read(target.cluster, name.namespace, id);
  if (journal)
    return planUndo(journal, target, { config, checks }, request, await whatUndoBringsBack(journal.run, config));
  throw new KedgeError('not-found', `Run ${id} has no journal, so there is nothing to undo it from.`, {
    hint: `A run that never started has none, and a journal is kept for ${JOURNAL_DAYS} days.`,
  });
}

/** Refuses, by a dry run, a plan whose journal could not be stored. */
export async function assertJournalFits(fleet: Fleet, { run, plan }: Planned): Promise<void> {
  if (needsJournal(run.plan))
    await Journal.create(await fleet.member(run.target.cluster).open(), toJournalRun(run), plan, true);
}

/**
 * Plans the same request against the cluster and the runbook as they are now. Only a plan with the digest that was
 * shown may be executed. `inputs` are unmasked.
 */
export async function replan(shown: Run, inputs: Inputs, planning: Planning): Promise<Replanned> {
  const planned = await attempt(planAgain(shown, inputs, planning));
  if (planned instanceof KedgeError) return { state: 'refused', error: planned };
  return isApproved(planned.run, shown) ? { state: 'same', planned } : { state: 'changed', fresh: planned.run };
}

function isApproved(fresh: Run, shown: Run): boolean {
  if (fresh.plan.digest === shown.plan.digest) return true;
  if (fresh.runbook.digest !== shown.runbook.digest) return false;
  const { manual, approvedAs } = currentStage(shown) ?? {};
  // There is nothing to approve in a plan that does nothing.
  if (!needsJournal(fresh.plan)) return !!manual || !needsJournal(shown.plan);
  return !!manual && approvedAs === currentStage(fresh)!.approvedAs;
}

async function planAgain(run: Run, inputs: Inputs, planning: Planning): Promise<Planned> {
  if (run.undoes) return planUndoOf(run.undoes, run.target, planning, requestOf(run));
  const { runbook, target } = await reopen(run, planning);
  // Its stages may no longer be those of the run.
  if (run.stages && runbook.digest !== run.runbook.digest) throw runbookChanged();
  return planRunbook(runbook, target, inputs, planning.config, requestOf(run), run.stage);
}

export function requestOf({ door, requester, reason, createdAt }: Run): RunRequest {
  return { door, requester, reason, createdAt };
}

/** The run's runbook and its target, as they are now. */
export async function reopen(run: Run, { fleet, config }: Planning): Promise<{ runbook: Runbook; target: RunTarget }> {
  const runbook = selectRunbook(await loadCatalogue(config), `${run.runbook.name}@${run.runbook.version}`);
  return { runbook, target: await resolveTarget(fleet, runbook.target, addressOf(run.target), {}) };
}

export function runbookChanged(): KedgeError {
  return refusal('The runbook changed after the plan was made.', 'A changed runbook needs a new run.');
}

/** What access to a runbook goes by. */
export interface AskedRunbook {
  name: string;
  /** Whoever may read its target may run it. */
  onlyInspects?: boolean;
}

export function askedRunbook(runbook: Runbook): AskedRunbook {
  return { name: runbook.name, onlyInspects: onlyInspects(runbook) };
}
