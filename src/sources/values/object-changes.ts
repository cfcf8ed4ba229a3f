import { changeKind, diffFields, type FieldChange } from '../../model/manifest/field-diff.js';
import type { JsonObject } from '../../model/manifest/json.js';

/** The fields that differ, or one change with an empty path if the object comes or goes. Null is as good as absent. */
export function changesOfObject(before: JsonObject | undefined, after: JsonObject | undefined): FieldChange[] {
  const changes =
    before && after ? diffFields(before, after) : [{ path: [], change: changeKind(before, after), before, after }];
  return changes.filter((change) => (change.before ?? change.after ?? null) !== null);
}

/** A checksum follows whatever it is made from, so nobody asks for one, and its change is no side effect. */
export function isChecksumChange({ before, after }: FieldChange): boolean {
  return [before, after].every((side) => typeof side === 'string' && /^[\da-f]{64}$/.test(side));
}
