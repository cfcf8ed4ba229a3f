import { type Json, same, type Value } from '../manifest/json.js';
import { keptLines } from '../manifest/line-diff.js';
import { hasName, itemIdentity } from './value-edits.js';

/** What the file holds, what was deployed, and the same with the fix. */
type Sides<T> = [held: T, before: T, after: T];

/** A list or a text with both the file's own changes and the fix. Undefined where they touch the same item or line. */
export function mergeItems(held: Value, before: Value, after: Value): Json | undefined {
  if (typeof held === 'string' && typeof before === 'string' && typeof after === 'string')
    return mergeSequences([held.split('\n'), before.split('\n'), after.split('\n')], () => undefined)?.join('\n');
  if (!Array.isArray(held) || !Array.isArray(after)) return undefined;
  // A list that has nothing of the deployed one is more likely overridden by another file than edited.
  if (Array.isArray(before))
    return before.length === 0 || before.some((item) => held.some((each) => itemIdentity(each) === itemIdentity(item)))
      ? mergeLists([held, before, after])
      : undefined;
  // The fix was made to the chart's default, which is not known here. Only a new name is sure to be its work.
  const merged = before === undefined && [...held, ...after].every(hasName) ? mergeLists([held, [], after]) : undefined;
  return merged && merged.length > held.length ? merged : undefined;
}

function mergeLists(lists: Sides<Json[]>): Json[] | undefined {
  const keys = lists.map((list) => list.map(itemIdentity)) as Sides<string[]>;
  const byKey = lists.map((list) => new Map(list.map((item) => [itemIdentity(item), item])));
  const names = new Set(lists.flat().filter(hasName).map(itemIdentity));
  const order = mergeSequences(keys, (part) => mergeNeighbours(part, names));
  // Equal items, as among arguments, cannot be told apart.
  if (!order || [order, ...keys].some((each) => new Set(each).size < each.length)) return undefined;
  const items = new Map<string, Value>();
  for (const key of keys.flat()) {
    const [held, before, after] = byKey.map((each) => each.get(key));
    if (!same(before, after) && !same(held, before) && !same(held, after)) return undefined;
    items.set(key, same(before, after) ? held : after);
  }
  return order.flatMap((key) => (items.get(key) === undefined ? [] : [items.get(key)!]));
}

/** As Git merges: part by part, between the entries that all three have. `mergeBoth` gets a part that both changed. */
function mergeSequences(
  [held, before, after]: Sides<string[]>,
  mergeBoth: (part: Sides<string[]>) => string[] | undefined,
): string[] | undefined {
  const inAfter = new Map(keptLines(before, after));
  const stable = keptLines(before, held).flatMap(([at, inHeld]): Sides<number>[] =>
    inAfter.has(at) ? [[inHeld, at, inAfter.get(at)!]] : [],
  );
  const parts: string[][] = [];
  let from = [0, 0, 0];
  for (const to of [...stable, [held.length, before.length, after.length]]) {
    const [h, b, a] = [held, before, after].map((side, at) => side.slice(from[at], to[at])) as Sides<string[]>;
    const part = same(a, b) || same(a, h) ? h : same(h, b) ? a : mergeBoth([h, b, a]);
    if (!part) return undefined;
    parts.push(part, before.slice(to[1], to[1]! + 1));
    from = to.map((at) => at + 1);
  }
  return parts.flat();
}

/** Items that stand side by side have nothing to do with each other, unlike the lines of a text. */
function mergeNeighbours([held, before, after]: Sides<string[]>, names: Set<string>): string[] | undefined {
  const [shorter, longer] = held.length < after.length ? [held, after] : [after, held];
  if (shorter.length > 0 && longer.some((_, at) => same(shorter, longer.slice(at, at + shorter.length)))) return longer;
  // Without a name, an item that both have dropped or added may be one setting that they disagree on.
  const isClear = (key: string): boolean => names.has(key) || held.includes(key) !== after.includes(key);
  if (![...before, ...after].every(isClear)) return undefined;
  const isNew = (key: string): boolean => !before.includes(key);
  const replaced = held.findIndex((key) => !isNew(key));
  const added = after.filter((key) => isNew(key) && !held.includes(key));
  return held.filter(isNew).toSpliced(replaced < 0 ? held.length : replaced, 0, ...added);
}
