import { changeKind, diffFields } from '../../model/manifest/field-diff.js';
import { getField } from '../../model/manifest/fields.js';
import { same } from '../../model/manifest/json.js';
import { objectIn } from '../../model/manifest/object-ref.js';
import { likelyEdit } from './likely-edit.js';
import { likelyInputs } from './likely-inputs.js';
import type { FoundValues, ObjectField, Rendering, WantedObject } from './rendering.js';
import { copyInputs, supply } from './supplied.js';

/** The supplied values with which the chart of `source` would render the `wanted` objects. `earlier` is oldest first. */
export function findValues(
  source: Rendering,
  wanted: readonly WantedObject[],
  earlier: readonly Rendering[],
): FoundValues {
  const found: FoundValues = { values: source.values, inputs: [], untraced: [], alsoSets: [] };
  for (const pair of wanted) {
    const object = (pair.rendered ?? pair.wanted)!;
    const [before, after] = [pair.rendered?.body, pair.wanted?.body];
    const changes =
      before && after ? diffFields(before, after) : [{ path: [], change: changeKind(before, after), before, after }];
    for (const change of changes) {
      const field: ObjectField = { ...change, object };
      const model = earlier.findLast(({ objects }) =>
        same(getField(objectIn(objects, object.ref, '')?.body, field.path), field.after),
      );
      const [lost, rival] = model ? likelyInputs(source, model, field) : [];
      const likely = before && likelyEdit({ ...source, values: found.values }, field, before);
      if (model && lost && !rival) {
        found.values = copyInputs(model.values, found.values, [lost.path]);
        found.inputs.push({
          path: lost.path,
          confidence: 'likely',
          basis: 'an earlier revision rendered the field with it',
        });
      } else if (likely) {
        found.values = supply({ ...source, values: found.values }, likely.edit);
        found.inputs.push({ path: likely.edit.path, confidence: 'likely', basis: likely.basis });
      } else found.untraced.push({ object, path: field.path, isFixed: false });
    }
  }
  return found;
}
