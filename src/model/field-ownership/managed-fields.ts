import type { Path } from '../manifest/field-path.js';
import { itemKey, step } from '../manifest/fields.js';
import { child, isObject, type Json, type JsonObject, listAt, same, type Value } from '../manifest/json.js';

/** One entry of `metadata.managedFields`. */
export interface ManagerEntry extends JsonObject {
  manager: string;
  operation: 'Apply' | 'Update';
  apiVersion?: string;
  time?: string;
  subresource?: string;
  fieldsV1?: JsonObject;
}

export interface FieldOwner {
  entry: ManagerEntry;
  /** The keys that lead to the field in `fieldsV1`. */
  keys: string[];
  /** False when the manager holds an enclosing list or map as one piece. */
  exact: boolean;
}

export function managersOf(object: Value): ManagerEntry[] {
  return listAt(object, 'metadata', 'managedFields') as ManagerEntry[];
}

/** Whether a `fieldsV1` key, `k:{…}` or `v:…`, stands for this list item. */
export function standsFor(key: string, item: Value): boolean {
  if (key.startsWith('v:')) return same(JSON.parse(key.slice(2)) as Json, item);
  if (!key.startsWith('k:')) return false;
  const fields = Object.entries(JSON.parse(key.slice(2)) as JsonObject);
  return fields.every(([name, value]) => (itemKey(item, name) ?? String(value)) === String(value));
}

/** Each manager that owns the field at `path` of `object`, or anything within it. */
export function managersAt(object: JsonObject, path: Path, entries: ManagerEntry[] = managersOf(object)): FieldOwner[] {
  return entries.flatMap((entry): FieldOwner[] => {
    const keys: string[] = [];
    let node: Value = entry.fieldsV1;
    let value: Value = object;
    for (const segment of path) {
      if (!isObject(node)) return [];
      if (keys.length > 0 && Object.keys(node).length === 0) return [{ entry, keys, exact: false }];
      value = step(value, segment);
      const item = value;
      const key: string | undefined =
        typeof segment === 'string'
          ? `f:${segment}`
          : Object.keys(node).find((name) => item !== undefined && standsFor(name, item));
      if (key === undefined) return [];
      keys.push(key);
      node = child(node, key);
    }
    return node === undefined ? [] : [{ entry, keys, exact: true }];
  });
}

/** Those who own the field, the latest writer first. An owner of the field itself outranks one of an enclosing field. */
export function fieldOwnersOf(object: JsonObject, path: Path): FieldOwner[] {
  const found = managersAt(object, path);
  const exact = found.filter((owner) => owner.exact);
  // An empty map or struct is written just like an atomic one, but does not hold what is added to it later.
  const owners =
    exact.length > 0
      ? exact
      : found.filter(({ keys }) => keys.length === Math.max(...found.map((owner) => owner.keys.length)));
  return owners.sort((a, b) => (b.entry.time ?? '').localeCompare(a.entry.time ?? ''));
}
