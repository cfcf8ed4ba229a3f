import { attempt, describeError, hasCode, KedgeError } from '../../base/errors.js';
import { stepLine, type Inputs, type InspectionTime, type LogLine, type ManualStep } from '../../model/run/run.js';
import { describeSkipped, withStepName } from '../../model/run/step-title.js';
import { parseParameters } from '../engine/parameters.js';
import { Planner } from '../engine/plan/planner.js';
import { inspections } from '../inspections/index.js';
import type { Runbook } from './catalogue.js';
import { evaluatorOf, manualTextOf, reasonToSkip } from './runbook-evaluator.js';
import type { RunbookStep } from './schema.js';
import { inspectionsOf, nameOfStep, type RunbookStage } from './stages.js';

// The steps that only read. Each gets its values when its turn comes, and not when the run is planned.

/** A stage of a run, and what to read it with. */
export interface StageReading {
  runbook: Runbook;
  stage: RunbookStage;
  inputs: Inputs;
  /** It is only read from, and knows the target's secrets. */
  planner: Planner;
}

/** What each inspection shows, as lines of the run's log. One that fails says so, and stops nothing. */
export async function inspectStage(reading: StageReading, time: InspectionTime): Promise<LogLine[]> {
  const { runbook, stage, inputs, planner } = reading;
  const evaluator = evaluatorOf(runbook, inputs, planner);
  const look = async (step: RunbookStep): Promise<LogLine> => {
    const reason = await reasonToSkip(step, evaluator);
    if (reason) return stepLine(describeSkipped({ name: nameOfStep(step, runbook), reason }));
    const inspection = inspections.find(({ name }) => name === step.inspect)!;
    const parameters = parseParameters(inspection, await evaluator.parameters(step.with));
    const view = await inspection.look(parameters, planner);
    return {
      ...stepLine(withStepName(`Looked at ${planner.masker.typed(inspection.describe(parameters))}`, step.name)),
      view,
    };
  };
  const lines: LogLine[] = [];
  for (const step of inspectionsOf(stage)[time]) {
    const line = await attempt(look(step));
    if (!(line instanceof KedgeError)) lines.push(line);
    else lines.push(failedInspection(nameOfStep(step, runbook), planner.masker.error(line)));
  }
  return lines;
}

export function failedInspection(name: string, error: unknown): LogLine {
  return { ...stepLine(`Not shown: ${name}. ${describeError(error)}`), failed: true };
}

/** The stage's manual step as it stands now. Where its condition cannot be tested, a person is asked. */
export async function readManualStep(reading: StageReading, shownInputs: Inputs): Promise<ManualReading> {
  const { runbook, stage, inputs, planner } = reading;
  const evaluator = evaluatorOf(runbook, inputs, planner);
  const read = async (): Promise<ManualReading> => {
    const skip = await reasonToSkip(stage.manual!, evaluator);
    return skip ? { skip } : { text: await manualTextOf(stage.manual!, runbook, shownInputs, planner) };
  };
  const step = await attempt(read());
  if (hasCode(step, 'unreachable')) throw step;
  return step instanceof KedgeError ? { problem: planner.masker.text(step.message) } : step;
}

export type ManualReading = { skip: string } | Partial<Pick<ManualStep, 'text' | 'problem'>>;
