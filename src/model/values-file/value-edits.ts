import { canonicalJson, child, isObject, type Json, keysOfEither, same, type Value } from '../manifest/json.js';
import { keptLines, type LinePair } from '../manifest/line-diff.js';
import type { Steps } from './layout.js';

/** One step from a document towards another. Its indexes count the steps before it. */
export type ValueEdit = { verb: 'set' | 'insert'; path: Steps; value: Json } | { verb: 'remove'; path: Steps };

/** The smallest parts that differ. What is added comes before what is removed, so no collection is emptied on the way. */
export function editsBetween(before: Value, after: Value, path: Steps = []): ValueEdit[] {
  if (same(before, after)) return [];
  if (after === undefined) return [{ verb: 'remove', path }];
  if (Array.isArray(before) && Array.isArray(after)) return listEdits(before, after, path);
  if (!isObject(before) || !isObject(after)) return [{ verb: 'set', path, value: after }];
  const isGone = (key: string): number => Number(child(after, key) === undefined);
  return keysOfEither(before, after)
    .sort((a, b) => isGone(a) - isGone(b))
    .flatMap((key) => editsBetween(child(before, key), child(after, key), [...path, key]));
}

function listEdits(before: Json[], after: Json[], path: Steps): ValueEdit[] {
  const edits: ValueEdit[] = [];
  let [old, fresh] = [0, 0];
  const ends: LinePair = [before.length, after.length];
  for (const [oldEnd, freshEnd] of [...keptLines(before.map(itemIdentity), after.map(itemIdentity)), ends]) {
    // Between two items that stay, those without a name are changed in place.
    for (; old < oldEnd && fresh < freshEnd && !hasName(before[old]) && !hasName(after[fresh]); old++, fresh++)
      edits.push(...editsBetween(before[old], after[fresh], [...path, fresh]));
    for (; fresh < freshEnd; fresh++) edits.push({ verb: 'insert', path: [...path, fresh], value: after[fresh]! });
    for (; old < oldEnd; old++) edits.push({ verb: 'remove', path: [...path, fresh] });
    edits.push(...editsBetween(before[old++], after[fresh], [...path, fresh++]));
  }
  return edits;
}

export function hasName(item: Value): boolean {
  return typeof child(item, 'name') === 'string';
}

/** What makes an item the same one in two lists. */
export function itemIdentity(item: Json): string {
  return canonicalJson(hasName(item) ? { name: child(item, 'name') } : item);
}
