import type { InspectionTime } from '../../model/run/run.js';
import type { RunbookFile, RunbookStep } from './schema.js';

/** The steps that one plan covers, and the manual step that they wait for. */
export interface RunbookStage {
  manual?: RunbookStep;
  steps: RunbookStep[];
}

export function stagesOf({ steps }: RunbookFile): RunbookStage[] {
  const stages: RunbookStage[] = [];
  for (const step of steps) {
    if (step.manual !== undefined) stages.push({ manual: step, steps: [] });
    else if (stages.length === 0) stages.push({ steps: [step] });
    else stages.at(-1)!.steps.push(step);
  }
  return stages;
}

/** A stage's writes are one transaction, so an inspection looks either before them all or after them all. */
export function inspectionsOf({ steps }: RunbookStage): Record<InspectionTime, RunbookStep[]> {
  const first = steps.findIndex(({ action }) => action);
  const [before, after] = first < 0 ? [steps, []] : [steps.slice(0, first), steps.slice(first)];
  return { before, after: after.filter(({ inspect }) => inspect) };
}

export function onlyInspects({ steps }: RunbookFile): boolean {
  return steps.every(({ inspect }) => inspect);
}

/** One without a name goes by its number. */
export function nameOfStep(step: RunbookStep, { steps }: RunbookFile): string {
  const kind = step.action ?? step.inspect;
  return step.name ?? `Step ${steps.indexOf(step) + 1}${kind ? ` (${kind})` : ''}`;
}
