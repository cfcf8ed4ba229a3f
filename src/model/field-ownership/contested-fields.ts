import { groupBy } from '../../base/collections.js';
import { formatPath, isSelector, type Path, type Segment } from '../manifest/field-path.js';
import { getField } from '../manifest/fields.js';
import { isBlank, isObject, type JsonObject, same, type Value } from '../manifest/json.js';
import { markAt } from '../release/marks.js';
import type { Shape } from '../schema/shape.js';
import { managersOf } from './managed-fields.js';
import { helmEntries, isController } from './managers.js';
import { keysOf, type OwnedFields, ownedFieldsOf } from './ownership-change.js';

/** A field of a manifest that someone other than Helm's apply owns. Its values are not masked. */
export interface ContestedField {
  path: Path;
  managers: string[];
  wanted: Value;
  live: Value;
  /** Applying the manifest conflicts now. Otherwise it does once the chart changes the field. */
  conflicts: boolean;
  /** Controllers alone own it, and would take it back. */
  isRoutine: boolean;
}

/**
 * The owners that a server-side upgrade can conflict with. To an apply, even Helm's own update is another
 * manager's, unless Helm `converts` it, as it does when it installs or leaves client-side upgrades.
 */
export function ownersBesidesHelm(live: JsonObject, deployedAt: number, converts: boolean = false): OwnedFields[] {
  const helm = helmEntries(live, deployedAt).map(({ manager }) => manager);
  const managedFields = managersOf(live).filter(
    ({ operation, manager, subresource }) =>
      subresource !== 'status' && !(helm.includes(manager) && (converts || operation === 'Apply')),
  );
  return ownedFieldsOf({ metadata: { managedFields } });
}

/** A controller would take its fields back. Helm's hosts, such as helm-controller, only sound like one. */
export function isControllerOwned({ entry }: OwnedFields, live: JsonObject): boolean {
  return isController(entry.manager, live) && !/^helm/.test(entry.manager);
}

/** The fields of `body`, a manifest's object, that `others` own in `live`. */
export function findContested(
  body: JsonObject,
  live: JsonObject,
  shape: Shape,
  others: readonly OwnedFields[],
): ContestedField[] {
  const owned = others.flatMap((owner) =>
    owner.members.flatMap((field) => {
      const path = pathOfFieldKey(keysOf(field), live);
      return path && canConflict(path, getField(body, path), shape) ? [{ path, owner }] : [];
    }),
  );
  return [...groupBy(owned, ({ path }) => formatPath(path)).values()].map((group) => {
    const { path } = group[0];
    const [wanted, actual] = [getField(body, path), getField(live, path)];
    return {
      path,
      managers: [...new Set(group.map(({ owner }) => owner.entry.manager))],
      wanted,
      live: actual,
      conflicts: !same(wanted, actual) && !(isBlank(wanted) && isBlank(actual)),
      isRoutine: group.every(({ owner }) => isControllerOwned(owner, live)),
    };
  });
}

/** Undefined for an item of a set, which has no value to disagree on. */
export function pathOfFieldKey(keys: readonly string[], live: JsonObject): Path | undefined {
  const path: Segment[] = [];
  for (const key of keys) {
    if (key.startsWith('f:')) path.push(key.slice(2));
    else if (key.startsWith('k:')) path.push(selectorOf(key, getField(live, path)));
    else return undefined;
  }
  return path;
}

function selectorOf(key: string, list: Value): Segment {
  const { protocol, ...rest } = JSON.parse(key.slice(2)) as JsonObject;
  const mixesProtocols = Array.isArray(list) && list.some((item) => isObject(item) && item.protocol !== 'TCP');
  const fields = protocol !== undefined && mixesProtocols ? { ...rest, protocol } : rest;
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, String(value)]));
}

function canConflict(path: Path, value: Value, shape: Shape): boolean {
  if (value === undefined || value === null || isSelector(path.at(-1))) return false;
  // Helm's marks never change, and an item with another key is another item.
  if (markAt(path, { name: '', namespace: '' }) !== undefined) return false;
  const item = path.at(-2);
  const key = path.at(-1) as string;
  if (isSelector(item) && (key in item || shape.at(path.slice(0, -2)).listKeys?.includes(key))) return false;
  const place = shape.at(path);
  return Array.isArray(value) ? place.isAtomicList : !isObject(value) || place.isAtomicMap;
}
