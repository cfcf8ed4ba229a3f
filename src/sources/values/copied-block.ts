import type { Path } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField } from '../../model/manifest/fields.js';
import { type Json, listAt, same } from '../../model/manifest/json.js';
import type { ObjectField } from './rendering.js';
import type { ValueNode } from './supplied.js';

/**
 * The same change in a map or list that a template copies into `block`, perhaps beside entries of its own.
 * Undefined if the value does not hold what the change replaces.
 */
export function editWithin({ path, value }: ValueNode, block: Path, field: ObjectField): FieldEdit | undefined {
  const rest = field.path.slice(block.length);
  if (rest.length === 0) return Array.isArray(value) ? editItems(path, value, field) : undefined;
  if (Array.isArray(value) === (typeof rest[0] === 'string')) return undefined;
  const lastItem = rest.slice(0, -1).findLastIndex((segment) => typeof segment !== 'string');
  if (lastItem >= 0 && getField(value, rest.slice(0, lastItem + 1)) === undefined) return undefined;
  if (!same(getField(value, rest), field.before)) return undefined;
  return { path: [...path, ...rest], value: field.after };
}

function editItems(path: Path, items: readonly Json[], { before, after }: ObjectField): FieldEdit | undefined {
  const [old, fresh] = [listAt(before), listAt(after)];
  if (!Array.isArray(before ?? []) || !Array.isArray(after ?? [])) return undefined;
  const isIn = (list: readonly Json[], item: Json): boolean => list.some((other) => same(item, other));
  const own = old.filter((item) => !isIn(items, item));
  if (!own.every((item) => isIn(fresh, item))) return undefined;
  return { path, value: fresh.filter((item) => !isIn(own, item)) };
}
