import { refusal } from '../../base/errors.js';
import { lastingKeys } from '../../model/finding/source-change.js';
import type { Inputs, Run } from '../../model/run/run.js';
import type { Config } from '../../platform/config/config.js';
import { actions } from '../actions/index.js';
import { checks } from '../checks/index.js';
import { findProblem } from '../engine/check.js';
import { finishPlan, shownInputs, type Planned } from '../engine/plan/finish-plan.js';
import { Planner } from '../engine/plan/planner.js';
import type { RunRequest } from '../engine/plan/run-request.js';
import type { RunTarget } from '../engine/target.js';
import { loadCatalogue, type Runbook } from './catalogue.js';
import { checkCallOf, identityOfRunbook, planStage } from './plan-stage.js';
import { previewStages } from './preview-stages.js';
import { evaluatorOf } from './runbook-evaluator.js';
import { noteSecretInputs } from './secret-inputs.js';
import { stagesOf } from './stages.js';

/**
 * Plans a new request, or with `turn`, the stage whose turn it is, counted from 1. Later stages are planned on the objects
 * as the earlier ones would leave them. Persists nothing. A refusal is thrown, masked.
 */
export async function planRunbook(
  runbook: Runbook,
  target: RunTarget,
  inputs: Inputs,
  config: Config,
  request: RunRequest,
  turn?: number,
): Promise<Planned> {
  const stage = turn ?? 1;
  const planner = await Planner.open(target, { config, checks }, { ...request, stage });
  try {
    if (runbook.steps.some(({ when, manual }) => when ?? manual)) await noteSecretInputs(runbook, inputs, planner);
    if (stage === 1) await assertApplies(runbook, inputs, planner);
    if (runbook.steps.every(({ manual }) => manual === undefined)) return await planStage(runbook, 1, inputs, planner);
    // What a person does first may be just what makes the first stage possible.
    const isAhead = turn === undefined && runbook.steps[0]!.manual !== undefined;
    const now = isAhead ? undefined : await planStage(runbook, stage, inputs, planner);
    const { stages, last } = await previewStages(runbook, stage, inputs, planner, now);
    const { plan, run } =
      now ?? (await finishPlan(planner, { runbook: identityOfRunbook(runbook), inputs, checks: [] }));
    // A later stage may be the one that takes a secret.
    return {
      plan,
      run: {
        ...run,
        sourceChange: undefined,
        ...lastingKeys(last?.sourceChange),
        inputs: shownInputs(planner, inputs),
        plan: stages[stage - 1]!.plan,
        stage,
        stages,
      },
    };
  } catch (error) {
    throw planner.masker.error(error);
  }
}

async function assertApplies(runbook: Runbook, inputs: Inputs, planner: Planner): Promise<void> {
  const evaluator = evaluatorOf(runbook, inputs, planner);
  for (const precondition of runbook.preconditions) {
    const problem = await findProblem(checks, await checkCallOf(precondition, evaluator), planner);
    if (problem)
      throw refusal(
        `${runbook.name} does not apply: ${problem}.`,
        precondition.otherwise ?? `See when to use it: runbooks ${runbook.name}`,
      );
  }
}

/** In the words of the first step that has any. Later steps only carry its work through. */
export async function whatUndoBringsBack({ id, runbook, undoes, stage = 1 }: Run, config: Config): Promise<string> {
  if (undoes) return `Run ${id} was itself an undo, so this repeats what run ${undoes} did.`;
  const { runbooks } = await loadCatalogue(config);
  const found = runbooks.find(({ digest }) => digest === runbook.digest);
  const steps = (found && stagesOf(found)[stage - 1]?.steps) ?? [];
  const [said] = steps.flatMap((step) => actions.find(({ name }) => name === step.action)?.whenUndone ?? []);
  return said ?? `If run ${id} (${runbook.name}) fixed a problem, this brings it back.`;
}
