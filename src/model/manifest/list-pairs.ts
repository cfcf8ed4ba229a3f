import type { Segment, Selector } from './field-path.js';
import { itemKey } from './fields.js';
import { isObject, type Json } from './json.js';

/** The same list item on two sides. A side is absent when only the other has it. */
export interface ItemPair {
  segment: Segment;
  left?: Json;
  right?: Json;
}

const USUAL_KEYS = [['name'], ['mountPath'], ['containerPort', 'protocol'], ['port', 'protocol'], ['ip']];

/** Keys that tell the items of both lists apart, for lists whose schema is unknown or names none. */
export function guessListKeys(left: readonly Json[], right: readonly Json[]): string[] | undefined {
  return USUAL_KEYS.find((keys) => tellsApart(keys, left) && tellsApart(keys, right));
}

/** Pairs items by their keys, in the order of `left` and then of `right`. Of namesakes the last counts. */
export function pairItems(left: readonly Json[], right: readonly Json[], keys: readonly string[]): ItemPair[] {
  const identify = (item: Json): string => keys.map((key) => itemKey(item, key) ?? '').join('\n');
  const lefts = new Map(left.map((item) => [identify(item), item]));
  const rights = new Map(right.map((item) => [identify(item), item]));
  const keyedByName = keys.length === 1 && keys[0] === 'name';
  const named = !keyedByName && tellsApart(['name'], left) && tellsApart(['name'], right);
  const select = (item: Json, by: readonly string[]): Selector =>
    Object.fromEntries(by.map((key) => [key, itemKey(item, key) ?? '']));

  const strangers = new Set([...rights].filter(([identity]) => !lefts.has(identity)).map(([, item]) => item));
  const pairs = [...lefts].map(([identity, item]): ItemPair => {
    const hasSameName = (other: Json): boolean => named && itemKey(other, 'name') === itemKey(item, 'name');
    const match = rights.get(identity);
    if (match !== undefined) {
      return { segment: select(item, hasSameName(match) ? ['name'] : keys), left: item, right: match };
    }
    // When a key field itself changed, such as a port's number, the item is known by its name or its place.
    const namesake = [...strangers].find(hasSameName);
    if (namesake !== undefined && strangers.delete(namesake)) {
      return { segment: select(item, ['name']), left: item, right: namesake };
    }
    const index = left.indexOf(item);
    if (!keyedByName && !named && left.length === right.length && strangers.delete(right[index]!)) {
      return { segment: index, left: item, right: right[index] };
    }
    return { segment: select(item, keys), left: item };
  });
  return [...pairs, ...[...strangers].map((item) => ({ segment: select(item, keys), right: item }))];
}

/** Whether the items that both sides have stand in another order on the right. */
export function isReordered(pairs: readonly ItemPair[], right: readonly Json[]): boolean {
  const places = pairs.filter((pair) => pair.left && pair.right).map((pair) => right.indexOf(pair.right!));
  return places.some((place, index) => place < (places[index - 1] ?? -1));
}

function tellsApart(keys: readonly string[], items: readonly Json[]): boolean {
  if (!items.every((item) => isObject(item) && keys.every((key) => itemKey(item, key)))) return false;
  return new Set(items.map((item) => keys.map((key) => itemKey(item, key)).join('\n'))).size === items.length;
}
