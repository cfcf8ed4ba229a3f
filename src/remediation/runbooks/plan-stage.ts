import type { Inputs, InspectionTime, Run, ShownInspection, ShownPlan, SkippedStep } from '../../model/run/run.js';
import { describeSkipped } from '../../model/run/step-title.js';
import { actions } from '../actions/index.js';
import { expressionCheck } from '../checks/expression.js';
import { parseParameters } from '../engine/parameters.js';
import type { CheckCall, Write } from '../engine/plan.js';
import { assertChangesSomething, finishPlan, type Planned } from '../engine/plan/finish-plan.js';
import { Planner } from '../engine/plan/planner.js';
import { Evaluator } from '../expressions/evaluator.js';
import { conditionIn, wholeExpression } from '../expressions/template.js';
import type { Runbook } from './catalogue.js';
import { evaluatorOf, reasonToSkip } from './runbook-evaluator.js';
import type { RunbookStep } from './schema.js';
import { inspectionsOf, nameOfStep, stagesOf, type RunbookStage } from './stages.js';

/** Plans the actions of one stage, counted from 1. The runbook's checks belong to the last stage that has an action. */
export async function planStage(runbook: Runbook, number: number, inputs: Inputs, planner: Planner): Promise<Planned> {
  const stages = stagesOf(runbook);
  const stage = stages[number - 1]!;
  const names = new Map<Write | 'revision', string | undefined>();
  const skipped: SkippedStep[] = [];
  for (const step of stage.steps.filter(({ action }) => action)) {
    // Each step sees the objects as the earlier ones leave them.
    const evaluator = evaluatorOf(runbook, inputs, planner);
    const reason = await reasonToSkip(step, evaluator);
    if (reason) skipped.push({ name: nameOfStep(step, runbook), reason });
    else await planAction(step, evaluator, planner);
    for (const write of [...planner.writes, ...(planner.draft ? ['revision' as const] : [])])
      if (!names.has(write)) names.set(write, step.name);
  }
  if (runbook.steps.every(({ action }) => action))
    assertChangesSomething(
      planner,
      skipped.map((each) => `${describeSkipped(each)}.`),
    );

  const isLast = stages.findLast(({ steps }) => steps.some(({ action }) => action)) === stage;
  const calls: CheckCall[] = [];
  const evaluator = evaluatorOf(runbook, inputs, planner);
  if (isLast && (number > 1 || names.size > 0))
    for (const call of runbook.checks) calls.push(await checkCallOf(call, evaluator));

  const { plan, run } = await finishPlan(planner, { runbook: identityOfRunbook(runbook), inputs, checks: calls });
  const inOrder = [...(plan.revision ? ['revision' as const] : []), ...plan.writes].map((write) => names.get(write));
  const shown: ShownPlan = {
    ...run.plan,
    steps: run.plan.steps.map((step, index) => (inOrder[index] ? { ...step, name: inOrder[index] } : step)),
    ...(skipped.length > 0 && { skipped }),
    ...(stage.steps.some(({ inspect }) => inspect) && { inspections: showInspections(stage) }),
  };
  return { plan, run: { ...run, plan: shown } };
}

export function identityOfRunbook({ name, version, digest }: Runbook): Run['runbook'] {
  return { name, version, digest };
}

async function planAction(step: RunbookStep, evaluator: Evaluator, planner: Planner): Promise<void> {
  const action = actions.find(({ name }) => name === step.action)!;
  try {
    await action.plan(parseParameters(action, await evaluator.parameters(step.with)), planner);
  } finally {
    planner.secretLiterals.push(...evaluator.inputsBehind(planner.secretLiterals));
  }
}

/** A named check's parameters get their values now. An expression gets its value when it is tested. */
export async function checkCallOf(call: Runbook['checks'][number], evaluator: Evaluator): Promise<CheckCall> {
  const condition = wholeExpression(call.check);
  if (condition === undefined) return { check: call.check, with: await evaluator.parameters(call.with) };
  return { check: expressionCheck.name, with: { condition, inputs: evaluator.inputsFor(condition) } };
}

export function showInspections(stage: RunbookStage): ShownInspection[] {
  return Object.entries(inspectionsOf(stage)).flatMap(([time, steps]) =>
    steps.map(({ name, inspect, when }) => ({
      name,
      inspect: inspect!,
      time: time as InspectionTime,
      condition: when && conditionIn(when),
    })),
  );
}
