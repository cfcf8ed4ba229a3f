import type { Drift } from '../../../analysis/drift/judge.js';
import type { Path } from '../../../model/manifest/field-path.js';
import { copyField, covers, type FieldEdit, getField, setField } from '../../../model/manifest/fields.js';
import { isBlank, type Json, type JsonObject } from '../../../model/manifest/json.js';
import { inOrderOf } from '../../../model/schema/list-order.js';

export type FieldDrift = Drift & { path: Path };

/** The drift at or around `field`, or all of it. What `drift` sets aside counts only when it is named exactly. */
export function driftAt(drifts: readonly Drift[], field: Path | undefined, bodies: JsonObject[]): FieldDrift[] {
  return drifts.filter((drift): drift is FieldDrift => {
    if (drift.path === null) return false;
    if (field === undefined) return !drift.ignored;
    return covers(drift.path, field, ...bodies) || (!drift.ignored && covers(field, drift.path, ...bodies));
  });
}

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
