import { describeFieldChange } from '../../analysis/diff/entries.js';
import { unique } from '../../base/collections.js';
import type { ShownPlan, ShownStep } from '../../model/run/run.js';
import { stepsThatWrite } from '../../model/run/stages.js';

/** A line for each change. A field that changes in the record and in the cluster is one change. */
export function describeWrites(plan: ShownPlan): string[] {
  return unique(stepsThatWrite(plan).flatMap(describeStep));
}

function describeStep({ verb, title, object, changes }: ShownStep): string[] {
  const lines = changes.flatMap(({ path, change, before = null, after = null, object: within = object }) =>
    path === null || change === 'unchanged'
      ? []
      : `${within} ${path} ${describeFieldChange({ change, before, after })}`,
  );
  return lines.length > 0 || verb === 'record' ? lines : [title];
}
