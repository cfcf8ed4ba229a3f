import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import type { Inputs, ManualStep, Run, ShownPlan, Stage } from '../../model/run/run.js';
import { digestOf, type Plan } from '../engine/plan.js';
import { type Planned, shownInputs } from '../engine/plan/finish-plan.js';
import { Planner } from '../engine/plan/planner.js';
import { conditionIn, expressionsIn } from '../expressions/template.js';
import type { Runbook } from './catalogue.js';
import { planStage, showInspections } from './plan-stage.js';
import { manualTextOf } from './runbook-evaluator.js';
import type { RunbookStep } from './schema.js';
import { nameOfStep, stagesOf, type RunbookStage } from './stages.js';

/** Every stage of a runbook that has a manual step. Those before `from` get no plan, and `current` is that of `from`, if it has its turn. `last` is the run as the last stage that could be planned would leave it. */
export async function previewStages(
  runbook: Runbook,
  from: number,
  inputs: Inputs,
  first: Planner,
  current: Planned | undefined,
): Promise<{ stages: Stage[]; last: Run | undefined }> {
  const stages: Stage[] = [];
  let last: Run | undefined;
  let planner = first;
  /** The newest revision that the stages so far would write. */
  let written: number | undefined;
  for (const [index, stage] of stagesOf(runbook).entries()) {
    const number = index + 1;
    const known = number < from ? 'It is over.' : number === from ? current : undefined;
    const next = known ? planner : planner.laterStage(number);
    const manual = stage.manual && (await showManualStep(stage.manual, runbook, inputs, next));
    const planned: Planned | string = known ?? (await preview(runbook, number, inputs, next, written));
    if (typeof planned === 'string') {
      stages.push({ manual, plan: unplanned(runbook, stage, planned) });
      continue;
    }
    const revision = planned.plan.newest ? (written ?? planned.plan.newest.number) : null;
    stages.push({ manual, plan: { ...planned.run.plan, revision }, approvedAs: digestAfter(planned.plan, revision) });
    [planner, written, last] = [next, planned.plan.revision?.number ?? written, planned.run];
  }
  return { stages, last };
}

/** Why not, if it cannot be planned before its turn. What no later state of the cluster could change is thrown. */
async function preview(
  runbook: Runbook,
  number: number,
  inputs: Inputs,
  planner: Planner,
  written: number | undefined,
): Promise<Planned | string> {
  const planned = await attempt(planStage(runbook, number, inputs, planner));
  if (hasCode(planned, 'usage', 'forbidden', 'unreachable')) throw planned;
  if (planned instanceof KedgeError) return planner.masker.text(planned.message);
  return written && planned.plan.revision ? `It builds on revision ${written}, which is not written yet.` : planned;
}

/** A revision that an earlier stage is yet to write has no uid, so here the newest counts by its number alone. */
function digestAfter(plan: Plan, revision: number | null): string {
  return digestOf({ ...plan, newest: plan.newest && ({ number: revision } as Plan['newest']) });
}

function unplanned(runbook: Runbook, stage: RunbookStage, reason: string): ShownPlan {
  const steps = stage.steps.filter(({ action }) => action).map((step) => nameOfStep(step, runbook));
  return {
    digest: '',
    revision: null,
    newRevision: null,
    steps: [],
    checks: [],
    warnings: [],
    privileged: false,
    inspections: showInspections(stage),
    unplanned: { steps, reason },
  };
}

/** A text that cannot be filled in yet is shown as it is written. */
async function showManualStep(
  step: RunbookStep,
  runbook: Runbook,
  inputs: Inputs,
  planner: Planner,
): Promise<ManualStep> {
  const text = await attempt(manualTextOf(step, runbook, shownInputs(planner, inputs), planner));
  return {
    name: nameOfStep(step, runbook),
    text: text instanceof KedgeError ? step.manual! : text,
    condition: step.when && conditionIn(step.when),
    isComputed: expressionsIn(step.manual!).length > 0,
    timeoutMs: step.timeout,
  };
}
