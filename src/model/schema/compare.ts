import { lastKey, type Path } from '../manifest/field-path.js';
import { itemKey } from '../manifest/fields.js';
import { child, isObject, type Json, type JsonObject, keysOfEither, same, type Value } from '../manifest/json.js';
import { guessListKeys, pairItems } from '../manifest/list-pairs.js';
import { meansAbsent, type FieldInParent } from './emptiness.js';
import { namesOf, orderMatters, reordersKeyedList } from './list-order.js';
import { isRespelledDuration, sameQuantity } from './quantity.js';
import { isServerDefault, type Siblings } from './server-defaults.js';
import type { Shape } from './shape.js';

/** One way in which a live object is not as the manifest says. Whether it is drift is judged later. */
export interface Difference {
  path: Path;
  /** `extended`: a list without keys holds all that was recorded, and more. */
  kind: 'changed' | 'removed' | 'added' | 'extended' | 'reordered' | 'pruned' | 'respelled' | 'default';
  recorded?: Json;
  live?: Json;
}

/** Structs whose fields stand on their own, so each is reported and fixed by itself. A probe, say, is one piece. */
const LOOSE_STRUCT =
  /^(metadata|spec|securityContext|resources|affinity|lifecycle|capabilities|strategy|updateStrategy|rollingUpdate|behavior|scale(Up|Down)|sessionAffinityConfig|clientIP|conversion|persistentVolumeClaimRetentionPolicy)$/;

/** The server's own: no chart and no person decides them. */
const SERVER_METADATA = new Set([
  'namespace',
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'managedFields',
  'selfLink',
  'deletionGracePeriodSeconds',
  'generateName',
]);

const HARMLESS = new Set<Difference['kind']>(['pruned', 'respelled', 'default']);

export function isHarmless({ kind }: Difference): boolean {
  return HARMLESS.has(kind);
}

export function compareObject(recorded: JsonObject, live: JsonObject, shape: Shape): Difference[] {
  const found: Difference[] = [];
  compareStruct(recorded, live, shape, [], found);
  return found;
}

function compareStruct(recorded: Value, live: Value, shape: Shape, path: Path, found: Difference[]): void {
  const inMetadata = path.length === 1 && path[0] === 'metadata';
  for (const key of keysOfEither(recorded, live)) {
    const [left, right] = [child(recorded, key), child(live, key)];
    if (left === right || (path.length === 0 && key === 'status') || (inMetadata && SERVER_METADATA.has(key))) continue;
    compareField(left, right, { key, parent: shape }, { recorded, live }, [...path, key], found);
  }
}

function compareField(
  recorded: Value,
  live: Value,
  place: FieldInParent,
  siblings: Siblings,
  path: Path,
  found: Difference[],
): void {
  const { key, parent } = place;
  const shape = parent.field(key);
  if (isObject(recorded) && isObject(live)) return compareStruct(recorded, live, shape, path, found);
  if (live === undefined && parent.prunes(key)) return void found.push({ path, kind: 'pruned', recorded });
  const unrecorded = meansAbsent(recorded, place);
  const absent = meansAbsent(live, place) || (live === '' && recorded === null);
  if ((unrecorded && absent) || (recorded === '' && live === null)) return;
  if (!unrecorded && !absent) return compareValues(recorded!, live!, shape, path, found);
  if (unrecorded && isServerDefault(live, place, siblings))
    return void found.push({ path, kind: 'default', recorded, live });

  const present = unrecorded ? live : recorded;
  const isLoose = !shape.builtIn || shape.isMap || LOOSE_STRUCT.test(key);
  if (isObject(present) && isLoose && Object.keys(present).length > 0)
    return compareStruct(recorded, live, shape, path, found);
  if (Array.isArray(present) && (shape.listKeys ?? guessListKeys(present, []))) {
    return compareLists(unrecorded ? [] : present, unrecorded ? present : [], shape, path, found);
  }
  found.push({ path, kind: unrecorded ? 'added' : live === undefined ? 'removed' : 'changed', recorded, live });
}

function compareValues(recorded: Json, live: Json, shape: Shape, path: Path, found: Difference[]): void {
  if (recorded === live) return;
  if (isObject(recorded) && isObject(live)) return compareStruct(recorded, live, shape, path, found);
  if (Array.isArray(recorded) && Array.isArray(live)) return compareLists(recorded, live, shape, path, found);
  // A list cannot hold a gap, so the server reads null as the item's zero value.
  const respelled = isRespelled(recorded, live, shape) || (recorded === null && (live === '' || isObject(live)));
  found.push({ path, kind: respelled ? 'respelled' : 'changed', recorded, live });
}

function isRespelled(recorded: Json, live: Json, shape: Shape): boolean {
  if (shape.isQuantity) return sameQuantity(recorded, live);
  if (shape.isBytes) return String(recorded).replace(/\s/g, '') === live;
  return !shape.builtIn && shape.isKnown && isRespelledDuration(recorded, live);
}

function compareLists(recorded: Json[], live: Json[], shape: Shape, path: Path, found: Difference[]): void {
  // Most lists are exactly as recorded, and pairing their items is slow.
  if (same(recorded, live)) return;
  const keys = shape.listKeys ?? guessListKeys(recorded, live);
  // Of variables with one name the last counts. Namesakes in any other list all do.
  const isKeyed =
    keys &&
    [recorded, live].every((items) => items.every(isObject) && (lastKey(path) === 'env' || areDistinct(items, keys)));
  if (!isKeyed) return compareUnkeyed(recorded, live, shape, path, found);
  const pairs = pairItems(recorded, live, keys);
  for (const { segment, left, right } of pairs) {
    if (left && right) compareStruct(left, right, shape.item, [...path, segment], found);
    else found.push({ path: [...path, segment], kind: left ? 'removed' : 'added', recorded: left, live: right });
  }
  if (reordersKeyedList(lastKey(path), shape, pairs, live)) {
    found.push({ path, kind: 'reordered', recorded: namesOf(recorded), live: namesOf(live) });
  }
}

function areDistinct(items: Json[], keys: string[]): boolean {
  return (
    items.length < 2 ||
    new Set(items.map((item) => keys.map((key) => itemKey(item, key)).join('\n'))).size === items.length
  );
}

function compareUnkeyed(recorded: Json[], live: Json[], shape: Shape, path: Path, found: Difference[]): void {
  const differences = (left: Json, index: number): Difference[] => {
    const inItem: Difference[] = [];
    compareValues(left, live[index]!, shape.item, [...path, index], inItem);
    return inItem;
  };
  const inPlace = recorded.length === live.length ? recorded.map(differences) : undefined;
  if (inPlace?.flat().every(isHarmless)) return void found.push(...inPlace.flat());

  const unmatched = new Set(live.keys());
  const partners = recorded.map((item) => {
    const index = [...unmatched].find((candidate) => differences(item, candidate).every(isHarmless));
    return index !== undefined && unmatched.delete(index) ? index : undefined;
  });
  const inOrder = partners.every((index, at) => index !== undefined && index >= (partners[at - 1] ?? 0));
  const complete = !partners.includes(undefined) && (inOrder || !orderMatters(lastKey(path), shape));
  const onlyEdited = recorded.every((item, at) => isObject(item) && (partners[at] ?? at) === at);
  if (complete) found.push({ path, kind: unmatched.size > 0 ? 'extended' : 'respelled', recorded, live });
  else if (inPlace && onlyEdited) found.push(...inPlace.flat());
  else found.push({ path, kind: 'changed', recorded, live });
}
