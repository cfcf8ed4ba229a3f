import { unique } from '../../base/collections.js';
import { diffFields } from '../../model/manifest/field-diff.js';
import { lastKey, type Path, prefixesOf } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { isBlank, isObject, type Value } from '../../model/manifest/json.js';
import type { Revision } from '../helm/revision.js';

/** The templates, files, defaults and subchart versions that differ between two stored charts. */
export function chartDifferences(before: Revision, after: Revision): string[] {
  if (before.storedChart === after.storedChart) return [];
  const [old, fresh] = [before.chartContent(), after.chartContent()];
  const files = unique([...old.files.keys(), ...fresh.files.keys()]).filter(
    (name) => old.files.get(name) !== fresh.files.get(name),
  );
  const subcharts = diffFields(old.dependencies, fresh.dependencies)
    .filter(({ path }) => !isSwitched(before, after, lastKey(path)))
    .map(({ path }) => `subchart ${lastKey(path)}`);
  return [...files, ...(changedChartDefaults(before, after).length > 0 ? ['values.yaml'] : []), ...subcharts];
}

/**
 * Helm stores more as a chart's defaults than its values.yaml: those of each subchart in use, copies of the
 * globals, and after --reuse-values what was supplied before. None of that is a change of the chart.
 */
export function changedChartDefaults(before: Revision, after: Revision): Path[] {
  const supplied = (path: Path): Value[] => [getField(before.values, path), getField(after.values, path)];
  const isOverridden = (path: Path): boolean =>
    prefixesOf(path).some((prefix) => supplied(prefix).some((value) => value !== undefined && !isObject(value)));
  const isToggled = (path: Path): boolean =>
    isSwitched(before, after, lastKey(path.slice(0, 1))) ||
    prefixesOf(path).some((prefix) => new Set(supplied([...prefix, 'enabled'])).size > 1);
  return diffFields(before.chartContent().defaults, after.chartContent().defaults)
    .filter((field) => !isBlank(field.before) || !isBlank(field.after))
    .filter(
      ({ path, change }) =>
        !isOverridden(path) && !path.includes('global', 1) && (change === 'changed' || !isToggled(path)),
    )
    .map(({ path }) => path);
}

function isSwitched(before: Revision, after: Revision, subchart: string): boolean {
  return before.chartContent().switchable.includes(subchart) !== after.chartContent().switchable.includes(subchart);
}
