import type { Path } from './field-path.js';
import { child, isBlank, isObject, type Json, keysOfEither, same, type Value } from './json.js';
import { guessListKeys, isReordered, pairItems } from './list-pairs.js';

export type ChangeKind = 'changed' | 'added' | 'removed';

export interface FieldChange {
  path: Path;
  change: ChangeKind;
  before?: Json;
  after?: Json;
}

export function changeKind(before: Value, after: Value): ChangeKind {
  return before === undefined ? 'added' : after === undefined ? 'removed' : 'changed';
}

/**
 * Every field that differs, exactly and without a schema. A map that only one side has is listed
 * key by key, and a list item whole. A list whose order changed is listed whole.
 */
export function diffFields(before: Value, after: Value, path: Path = []): FieldChange[] {
  if (same(before, after)) return [];
  const isItem = typeof (path.at(-1) ?? '') !== 'string';
  const opens = (value: Value, other: Value): boolean =>
    !isItem && (value ?? null) === null && typeof other === 'object' && !isBlank(other);
  const left = opens(before, after) ? emptyLike(after) : before;
  const right = opens(after, before) ? emptyLike(before) : after;
  if (isObject(left) && isObject(right)) {
    return keysOfEither(left, right).flatMap((key) => diffFields(child(left, key), child(right, key), [...path, key]));
  }
  const inList = Array.isArray(left) && Array.isArray(right) ? diffLists(left, right, path) : [];
  return inList.length > 0 ? inList : [{ path, change: changeKind(before, after), before, after }];
}

/** The paths of the fields that `value` holds, spelt as `diffFields` would. A list of plain values is one field. */
export function fieldsOf(value: Value, path: Path = []): Path[] {
  if (isObject(value) && !isBlank(value))
    return Object.keys(value).flatMap((key) => fieldsOf(value[key], [...path, key]));
  if (!Array.isArray(value) || value.length === 0 || !value.every(isObject)) return value === undefined ? [] : [path];
  const keys = guessListKeys(value, value);
  const items = keys ? pairItems(value, value, keys) : value.map((left, segment) => ({ left, segment }));
  return items.flatMap(({ left, segment }) => fieldsOf(left, [...path, segment]));
}

function diffLists(before: Json[], after: Json[], path: Path): FieldChange[] {
  const keys = guessListKeys(before, after);
  if (keys) {
    const pairs = pairItems(before, after, keys);
    if (isReordered(pairs, after)) return [];
    return pairs.flatMap(({ segment, left, right }) => diffFields(left, right, [...path, segment]));
  }
  if (before.length !== after.length || !before.every(isObject) || !sameNames(before, after)) return [];
  return before.flatMap((item, index) => diffFields(item, after[index], [...path, index]));
}

function sameNames(before: Json[], after: Json[]): boolean {
  return before.every((item, index) => child(item, 'name') === child(after[index], 'name'));
}

function emptyLike(value: Value): Json {
  return Array.isArray(value) ? [] : {};
}
