import { remember } from '../../base/collections.js';
import { type JsonObject, listAt, objectAt, same, textAt } from '../../model/manifest/json.js';

/** What a record stores of its chart. Subcharts are not stored. */
export interface ChartContent {
  /** Each template and file in base64, by name. */
  files: Map<string, string>;
  defaults: JsonObject;
  /** The subchart versions that Chart.yaml and its lock name. */
  dependencies: JsonObject;
  /** The subcharts in use that a condition or tag can switch off. Helm stores nothing of those that are off. */
  switchable: string[];
}

let lastChart: JsonObject | undefined;
const contents = new WeakMap<JsonObject, ChartContent>();

/** Most upgrades keep their chart. As one object it is held once, and whatever is worked out from it too. */
export function shareChart(chart: JsonObject): JsonObject {
  if (!lastChart || !same(lastChart, chart)) lastChart = chart;
  return lastChart;
}

export function contentOf(chart: JsonObject): ChartContent {
  return remember(contents, chart, () => {
    const files = [...listAt(chart, 'templates'), ...listAt(chart, 'files')];
    const dependencies = [...listAt(chart, 'metadata', 'dependencies'), ...listAt(chart, 'lock', 'dependencies')];
    return {
      files: new Map(files.map((file) => [textAt(file, 'name') ?? '', textAt(file, 'data') ?? ''])),
      defaults: objectAt(chart, 'values'),
      dependencies: Object.fromEntries(
        dependencies.map((entry) => [textAt(entry, 'name'), textAt(entry, 'version')]),
      ) as JsonObject,
      switchable: listAt(chart, 'metadata', 'dependencies')
        .filter((entry) => textAt(entry, 'condition') || listAt(entry, 'tags').length > 0)
        .map((entry) => textAt(entry, 'name') ?? ''),
    };
  });
}
