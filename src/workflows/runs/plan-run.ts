import { attempt, KedgeError } from '../../base/errors.js';
import { addressOf, type Inputs, type Run, type TargetName } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import { checks } from '../../remediation/checks/index.js';
import { Journal, JOURNAL_DAYS } from '../../remediation/engine/journal/journal.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import { planUndo } from '../../remediation/engine/plan/plan-undo.js';
import type { RunRequest } from '../../remediation/engine/plan/run-request.js';
import { kindOfTarget, resolveTarget } from '../../remediation/engine/target.js';
import { loadCatalogue, selectRunbook } from '../../remediation/runbooks/catalogue.js';
import { planRunbook, whatUndoBringsBack } from '../../remediation/runbooks/plan-runbook.js';
import type { Caller } from '../access/caller.js';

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
  await Journal.create(await fleet.member(run.target.cluster).open(), run, plan, true);
}

/**
 * Plans the same request against the cluster and the runbook as they are now. Only a plan with the digest that was
 * shown may be executed. `inputs` are unmasked.
 */
export async function replan(shown: Run, inputs: Inputs, planning: Planning): Promise<Replanned> {
  const planned = await attempt(planAgain(shown, inputs, planning));
  if (planned instanceof KedgeError) return { state: 'refused', error: planned };
  return planned.run.plan.digest === shown.plan.digest
    ? { state: 'same', planned }
    : { state: 'changed', fresh: planned.run };
}

async function planAgain(run: Run, inputs: Inputs, planning: Planning): Promise<Planned> {
  const { fleet, config } = planning;
  const request = { door: run.door, requester: run.requester, reason: run.reason, createdAt: run.createdAt };
  if (run.undoes) return planUndoOf(run.undoes, run.target, planning, request);
  const runbook = selectRunbook(await loadCatalogue(config), `${run.runbook.name}@${run.runbook.version}`);
  const target = await resolveTarget(fleet, runbook.target, addressOf(run.target), {});
  return planRunbook(runbook, target, inputs, config, request);
}
