import type { FieldDrift } from '../../../analysis/drift/drift-at.js';
import { refusal } from '../../../base/errors.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { copyField, covers, type FieldEdit, getField, setField } from '../../../model/manifest/fields.js';
import { isBlank, type Json, type JsonObject } from '../../../model/manifest/json.js';
import { inOrderOf } from '../../../model/schema/list-order.js';

/** A difference that may be an autoscaler's is neither overwritten nor passed over, unless `field` names it. */
export function assertDecided(name: string, drifts: readonly FieldDrift[], field: Path | undefined): void {
  const open = drifts.find(({ path, undecided }) => undecided && !(field && covers(path, field)));
  if (!open) return;
  const fields = drifts.map(({ path }) => `field=${formatPath(path)}`).join(', ');
  throw refusal(
    `${name} differs from the record in ${formatPath(open.path)}. ${open.undecided!.message}`,
    `Get that permission, or name the one field that you mean: ${fields}`,
  );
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
