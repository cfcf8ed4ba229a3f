import type { Path } from '../../model/manifest/field-path.js';
import { covers } from '../../model/manifest/fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Drift } from './judge.js';

export type FieldDrift = Drift & { path: Path };

/** The drift at or around `field`, or all of it. What `drift` sets aside counts only when it is named exactly. */
export function driftAt(drifts: readonly Drift[], field: Path | undefined, bodies: JsonObject[]): FieldDrift[] {
  return drifts.filter((drift): drift is FieldDrift => {
    if (drift.path === null) return false;
    if (field === undefined) return !drift.ignored;
    return covers(drift.path, field, ...bodies) || (!drift.ignored && covers(field, drift.path, ...bodies));
  });
}

/** Whether the drift is at `field` itself, however each picks its list items. */
export function isAt({ path }: FieldDrift, field: Path, bodies: JsonObject[]): boolean {
  return path.length === field.length && covers(path, field, ...bodies);
}
