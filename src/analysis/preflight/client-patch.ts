import { child, isObject, type Json, type JsonObject, same, type Value } from '../../model/manifest/json.js';
import type { Shape } from '../../model/schema/shape.js';

/** The JSON merge patch that client-side Helm sends for a custom resource. It knows nothing of the live object. */
export function twoWayPatch(original: JsonObject, wanted: JsonObject): JsonObject {
  const changes = Object.entries(wanted).flatMap(([key, value]): [string, Value][] => {
    const old = child(original, key);
    if (same(old, value)) return [];
    return [[key, isObject(old) && isObject(value) ? twoWayPatch(old, value) : value]];
  });
  return Object.fromEntries([...removals(original, wanted), ...changes]);
}

/**
 * The strategic merge patch that client-side Helm sends for a built-in kind: it sets whatever `wanted`
 * has and `live` has not, and removes whatever `original` had and `wanted` has not.
 */
export function threeWayPatch(
  original: Value,
  wanted: JsonObject,
  live: Value,
  shape: Shape,
  retainsKeys: boolean = false,
): JsonObject {
  const changes = Object.entries(wanted).flatMap(([key, value]): [string, Value][] => {
    const [old, actual, place] = [child(original, key), child(live, key), shape.field(key)];
    if (Array.isArray(value) && Array.isArray(actual) && place.isMergedList)
      return mergedList(key, Array.isArray(old) ? old : [], value, actual, place);
    if (!isObject(value) || !isObject(actual)) return same(value, actual) ? [] : [[key, value]];
    const inner = threeWayPatch(old, value, actual, place, place.retainsKeys);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  const patch: JsonObject = Object.fromEntries([...removals(original, wanted), ...changes]);
  const kept = Object.keys(wanted).filter((key) => wanted[key] !== null);
  const hasMore = isObject(live) && Object.keys(live).some((key) => !kept.includes(key));
  const retains = retainsKeys && kept.length > 0 && (hasMore || Object.keys(patch).length > 0);
  return retains ? { ...patch, $retainKeys: kept } : patch;
}

function removals(original: Value, wanted: JsonObject): [string, null][] {
  const keys = isObject(original) ? Object.keys(original) : [];
  return keys.filter((key) => child(wanted, key) === undefined).map((key) => [key, null]);
}

function mergedList(name: string, original: Json[], wanted: Json[], live: Json[], shape: Shape): [string, Json][] {
  const key = shape.mergeKey;
  const idOf = (item: Json): Value => (key ? child(item, key) : item);
  const namesakes = (list: Json[], item: Json): Json[] => list.filter((other) => same(idOf(other), idOf(item)));
  const gone = original.filter((item) => namesakes(wanted, item).length === 0);
  const changed = wanted.flatMap((item, index): Json[] => {
    // Ports that differ only in protocol share a merge key, and are matched in order.
    const rank = namesakes(wanted.slice(0, index), item).length;
    const [old, actual] = [original, live].map((list) => namesakes(list, item)[rank]);
    if (actual === undefined) return [item];
    if (!key || !isObject(item)) return [];
    const inner = threeWayPatch(old, item, actual, shape.item, shape.retainsKeys);
    return Object.keys(inner).length > 0 ? [{ ...inner, [key]: item[key] }] : [];
  });
  const isInOrder = same(wanted.map(idOf) as Json[], live.map(idOf) as Json[]);
  if (changed.length === 0 && gone.length === 0 && isInOrder) return [];
  const stub = (item: Json): Json => (key ? { [key]: idOf(item) } : item);
  const items = key ? [...changed, ...gone.map((item) => ({ [key]: idOf(item), $patch: 'delete' }))] : changed;
  const entries: [string, Json[]][] = [
    [name, items],
    [`$setElementOrder/${name}`, wanted.map(stub)],
    [`$deleteFromPrimitiveList/${name}`, key ? [] : gone],
  ];
  return entries.filter(([, list]) => list.length > 0);
}
