import type { ParsedRevision, Revision } from '../../../sources/helm/revision.js';
import type { Observation } from '../observation/observation.js';
import { type Step, stepsTo } from './steps.js';

export interface VersionChange extends Step {
  before: ParsedRevision;
}

/** The steps that took effect, up to the baseline. */
function stepsOf({ baseline, history }: Observation): Step[] {
  return baseline ? stepsTo(baseline.number, history) : [];
}

function isSameChart(a: Revision, b: Revision): boolean {
  return a.chart.name === b.chart.name && a.chart.version === b.chart.version;
}

/** The step that brought the chart version that runs now. */
export function lastVersionChange(seen: Observation): VersionChange | undefined {
  return stepsOf(seen).findLast(
    (step): step is VersionChange => !!step.before && !isSameChart(step.before.revision, step.after.revision),
  );
}

/** The revisions that took effect since the chart's version last changed, oldest first. */
export function revisionsAtThisVersion(seen: Observation): ParsedRevision[] {
  const since = lastVersionChange(seen)?.after.revision.number ?? 0;
  return stepsOf(seen)
    .map(({ after }) => after)
    .filter(({ revision }) => revision.number >= since);
}
