import type { FieldDrift } from '../../../analysis/drift/drift-at.js';
import type { Path } from '../../../model/manifest/field-path.js';
import { copyField, type FieldEdit, getField, setField } from '../../../model/manifest/fields.js';
import { isBlank, type Json, type JsonObject } from '../../../model/manifest/json.js';
import { inOrderOf } from '../../../model/schema/list-order.js';

/** The edits that make `target` agree with `source` on these drifts, or only on `field` where a drift is wider than it. */
export function editsToMatch(
  source: JsonObject,
  target: JsonObject,
  drifts: readonly Pick<FieldDrift, 'path' | 'reordered'>[],
  field?: Path,
): FieldEdit[] {
  let current = target;
  // Reordering comes last, since it replaces a list whole.
  return drifts
    .toSorted((a, b) => Number(a.reordered ?? false) - Number(b.reordered ?? false))
    .map(({ path, reordered }) => {
      const edit = reordered
        ? { path, value: inOrderOf(getField(current, path) as Json[], getField(source, path) as Json[]) }
        : withEmptiedParents(copyField(source, current, narrow(path, field, source, current)), source, current);
      current = setField(current, edit);
      return edit;
    });
}

/** `field`, if it lies within a map at `path` that both sides have. Otherwise `path`. */
function narrow(path: Path, field: Path | undefined, source: JsonObject, target: JsonObject): Path {
  if (!field || typeof field[path.length] !== 'string') return path;
  return getField(source, path) !== undefined && getField(target, path) !== undefined ? field : path;
}

/** Removing the last key of a map that `source` does not have removes the map. */
function withEmptiedParents(edit: FieldEdit, source: JsonObject, target: JsonObject): FieldEdit {
  const parent = edit.path.slice(0, -1);
  const empties =
    edit.value === undefined &&
    getField(source, parent) === undefined &&
    isBlank(getField(setField(target, edit), parent));
  return empties ? withEmptiedParents({ path: parent }, source, target) : edit;
}
