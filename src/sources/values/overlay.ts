import { unique } from '../../base/collections.js';
import { diffFields } from '../../model/manifest/field-diff.js';
import { type Path, prefixesOf, startsWith } from '../../model/manifest/field-path.js';
import { getField, setField } from '../../model/manifest/fields.js';
import { type JsonObject, same } from '../../model/manifest/json.js';
import { Renderer } from './renderer.js';
import type { Rendering } from './rendering.js';
import { upToList } from './supplied.js';
import { Budget } from './templates/budget.js';

const RENDERING_STEPS = 1_000_000;

/** A change of supplied values as one more values file, and the keys that such a file cannot take away. */
export interface Overlay {
  values: JsonObject;
  remove: Path[];
}

/** `chart` is a rendering of the chart that the values are for. Helm replaces a list whole. */
export function overlayOf(supplied: JsonObject, wanted: JsonObject, chart: Rendering): Overlay {
  const defaults = chart.revision?.chartContent().defaults;
  const renderer = chart.revision && new Renderer(chart.revision, new Budget(RENDERING_STEPS));
  const templates = unique(chart.objects.map(({ template }) => template ?? ''));
  // A null removes only a key that the chart has a default for. Any other is rendered, as an empty selector or a limit of 0.
  const nullRemoves = (path: Path): boolean =>
    !!renderer &&
    templates.every((template) => {
      const [without, withNull] = [wanted, setField(wanted, { path, value: null })].map((values) =>
        renderer.render(template, values)?.bodies(),
      );
      return without !== undefined && same(without, withNull);
    });

  const overlay: Overlay = { values: {}, remove: [] };
  for (const changed of diffFields(supplied, wanted)) {
    const path = upToList(changed.path);
    const value = [wanted, defaults].map((root) => getField(root, path)).find((each) => each !== undefined);
    if (value !== undefined) overlay.values = setField(overlay.values, { path, value });
    else if (!overlay.remove.some((gone) => startsWith(path, gone))) {
      const gone = prefixesOf(path)
        .reverse()
        .filter((each) => getField(wanted, each) === undefined);
      const nulled = gone.find(nullRemoves);
      if (nulled) overlay.values = setField(overlay.values, { path: nulled, value: null });
      else overlay.remove.push(path);
    }
  }
  return overlay;
}
