import { truncate } from '../../base/words.js';
import type { Inputs } from '../../model/run/run.js';
import { Planner } from '../engine/plan/planner.js';
import { Evaluator } from '../expressions/evaluator.js';
import { conditionIn } from '../expressions/template.js';
import type { RunbookFile, RunbookStep } from './schema.js';
import { textKeptIn } from './value-types.js';

export function evaluatorOf(runbook: RunbookFile, inputs: Inputs, planner: Planner): Evaluator {
  const isForeign = textKeptIn(runbook);
  const isKeptAsText = (text: string): boolean => {
    if (isForeign(text))
      planner.warn('The runbook has a ${{ }} that is no expression, and is used as it stands. See: runbooks lint');
    return isForeign(text);
  };
  return new Evaluator(planner, inputs, { lists: listsOf(runbook), isKeptAsText });
}

/** It is stored and posted, so it is made only from what may be shown. `shownInputs` are masked. */
export async function manualTextOf(
  step: RunbookStep,
  runbook: RunbookFile,
  shownInputs: Inputs,
  planner: Planner,
): Promise<string> {
  const { masker } = planner;
  const evaluator = new Evaluator(planner, shownInputs, { lists: listsOf(runbook), shownThrough: masker });
  return masker.typed(await evaluator.text(step.manual!));
}

function listsOf({ inputs }: RunbookFile): string[] {
  return Object.keys(inputs).filter((name) => inputs[name]!.multiple);
}

/** Why the step is skipped. Undefined if it is not. */
export async function reasonToSkip({ when }: RunbookStep, evaluator: Evaluator): Promise<string | undefined> {
  if (when === undefined || (await evaluator.holds(conditionIn(when)))) return undefined;
  return `its condition is false: ${truncate(conditionIn(when).replace(/\s+/g, ' '), 200)}`;
}
