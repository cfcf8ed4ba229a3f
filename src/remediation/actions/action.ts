import type { Parameterised } from '../engine/parameters.js';
import type { Planner } from '../engine/plan/planner.js';

/** A step of a runbook. It only plans: the writes that it asks of the planner are applied, resumed and reverted for it. */
export interface Action<Parameters = unknown> extends Parameterised<Parameters> {
  /** What comes back if a run of it is undone, as a sentence for the plan of the undo. */
  whenUndone?: string;
  /** The parameters that give a value of its `field`, and so may be secrets. */
  fieldValues?: string[];
  plan(parameters: Parameters, planner: Planner): Promise<void>;
}

export function defineAction<Parameters>(action: Action<Parameters>): Action {
  return action;
}
