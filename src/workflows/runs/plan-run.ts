import { KedgeError } from '../../base/errors.js';
import { addressOf, type Inputs, type Run } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Where } from '../../platform/clusters/where.js';
import type { Config } from '../../platform/config/config.js';
import { checks } from '../../remediation/checks/index.js';
import { Journal, JOURNAL_DAYS } from '../../remediation/engine/journal/journal.js';
import type { Planned, RunRequest } from '../../remediation/engine/plan/finish-plan.js';
import { planUndo } from '../../remediation/engine/plan/plan-undo.js';
import { kindOfTarget, resolveTarget } from '../../remediation/engine/target.js';
import { loadCatalogue, selectRunbook } from '../../remediation/runbooks/catalogue.js';
import { planRunbook } from '../../remediation/runbooks/plan-runbook.js';

export interface Planning extends RunRequest {
  fleet: Fleet;
  config: Config;
}

const anywhere: Where = {};

/** Plans the same request against the cluster and the runbook as they are now. */
export async function planAgain(
  run: Run,
  inputs: Inputs,
  { fleet, config, door, requester }: Planning,
): Promise<Planned> {
  const request = { door, requester, createdAt: run.createdAt };
  if (run.undoes) return planUndoOf(run.undoes, run, { fleet, config, ...request });
  const runbook = selectRunbook(await loadCatalogue(config), `${run.runbook.name}@${run.runbook.version}`);
  const target = await resolveTarget(fleet, runbook.target, addressOf(run.target), anywhere);
  return planRunbook(runbook, target, inputs, config, request);
}

export async function planUndoOf(
  id: string,
  { target: name }: Pick<Run, 'target'>,
  { fleet, config, ...request }: Planning,
): Promise<Planned> {
  const target = await resolveTarget(fleet, kindOfTarget(name), addressOf(name), anywhere);
  const journal = await Journal.read(target.cluster, name.namespace, id);
  if (journal) return planUndo(journal, target, { config, checks }, request);
  throw new KedgeError('not-found', `Run ${id} has no journal, so there is nothing to undo it from.`, {
    hint: `A run that never started has none, and a journal is kept for ${JOURNAL_DAYS} days.`,
  });
}
