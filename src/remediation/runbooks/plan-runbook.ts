import { refusal } from '../../base/errors.js';
import type { Inputs, Run } from '../../model/run/run.js';
import type { Config } from '../../platform/config/config.js';
import { actions } from '../actions/index.js';
import { checks } from '../checks/index.js';
import { findProblem } from '../engine/check.js';
import { parseParameters, substitute } from '../engine/parameters.js';
import type { CheckCall } from '../engine/plan.js';
import { finishPlan, type Planned } from '../engine/plan/finish-plan.js';
import { Planner } from '../engine/plan/planner.js';
import type { RunRequest } from '../engine/plan/run-request.js';
import type { RunTarget } from '../engine/target.js';
import { loadCatalogue, type Runbook } from './catalogue.js';

/** Persists nothing. A refusal is thrown, masked. */
export async function planRunbook(
  runbook: Runbook,
  target: RunTarget,
  inputs: Inputs,
  config: Config,
  request: RunRequest,
): Promise<Planned> {
  const planner = await Planner.open(target, { config, checks }, request);
  const filled = (call: Runbook['checks'][number]): CheckCall => ({
    check: call.check,
    with: substitute(call.with, inputs),
  });
  const { name, version, digest } = runbook;
  try {
    for (const precondition of runbook.preconditions) {
      const problem = await findProblem(checks, filled(precondition), planner);
      if (problem)
        throw refusal(
          `${name} does not apply: ${problem}.`,
          precondition.otherwise ?? `See when to use it: runbooks ${name}`,
        );
    }
    for (const step of runbook.steps) {
      const action = actions.find((candidate) => candidate.name === step.action)!;
      await action.plan(parseParameters(action, substitute(step.with, inputs)), planner);
    }
    return await finishPlan(planner, {
      runbook: { name, version, digest },
      inputs,
      checks: runbook.checks.map(filled),
    });
  } catch (error) {
    throw planner.masker.error(error);
  }
}

/** In the words of the first step that has any. Later steps only carry its work through. */
export async function whatUndoBringsBack({ id, runbook, undoes }: Run, config: Config): Promise<string> {
  if (undoes) return `Run ${id} was itself an undo, so this repeats what run ${undoes} did.`;
  const { runbooks } = await loadCatalogue(config);
  const steps = runbooks.find(({ digest }) => digest === runbook.digest)?.steps ?? [];
  const [said] = steps.flatMap((step) => actions.find(({ name }) => name === step.action)?.whenUndone ?? []);
  return said ?? `If run ${id} (${runbook.name}) fixed a problem, this brings it back.`;
}
