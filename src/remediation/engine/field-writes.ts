import { diffFields } from '../../model/manifest/field-diff.js';
import { isSelector, type Path } from '../../model/manifest/field-path.js';
import { getField, locate, setField } from '../../model/manifest/fields.js';
import {
  child,
  isBlank,
  isObject,
  type Json,
  type JsonObject,
  keysOfEither,
  same,
  type Value,
} from '../../model/manifest/json.js';

/** One field of a live object before and after a write, as the server stores it. Swapping the two reverses it. */
export interface FieldWrite {
  path: Path;
  before?: Json;
  after?: Json;
  /** A list item's index, on the side that has it. */
  position?: number;
  /** The length of the shortest part of `path` that the other side lacks. Removing the field removes what it leaves empty. */
  lackingFrom?: number;
}

export function fieldWritesBetween(before: JsonObject, after: JsonObject): FieldWrite[] {
  return diffFields(before, after).map(({ change, ...write }) => {
    if (change === 'changed') return write;
    const [having, lacking] = change === 'added' ? [after, before] : [before, after];
    const lackingFrom =
      write.path.findIndex((_, depth) => getField(lacking, write.path.slice(0, depth + 1)) === undefined) + 1;
    const position = isSelector(write.path.at(-1)) ? (locate(having, write.path).at(-1) as number) : undefined;
    return { ...write, position, lackingFrom };
  });
}

export function invertFields(writes: readonly FieldWrite[]): FieldWrite[] {
  return writes.map((write) => ({ ...write, before: write.after, after: write.before }));
}

export function withFields(object: JsonObject, writes: readonly FieldWrite[]): JsonObject {
  // Removals first, then list items from first to last, so that each index means what it meant.
  const rank = ({ after, position = -1 }: FieldWrite): number => (after === undefined ? -2 : position);
  const written = writes
    .toSorted((a, b) => rank(a) - rank(b))
    .reduce((result, { path, after, position }) => setField(result, { path, value: after, position }), object);
  return writes.filter(({ after }) => after === undefined).reduce(withoutEmptiedParents, written);
}

/** Whether the object has this value. A port that was written without a node port has since been given one. */
export function holds(object: JsonObject, path: Path, value: Value): boolean {
  const matches = (actual: Value, expected: Value): boolean => {
    if (Array.isArray(actual) && Array.isArray(expected)) {
      return actual.length === expected.length && actual.every((item, index) => matches(item, expected[index]));
    }
    if (!isObject(actual) || !isObject(expected)) return same(actual, expected);
    return keysOfEither(actual, expected).every(
      (key) =>
        (key === 'nodePort' && expected.nodePort === undefined) || matches(child(actual, key), child(expected, key)),
    );
  };
  return object.kind === 'Service' ? matches(getField(object, path), value) : same(getField(object, path), value);
}

function withoutEmptiedParents(object: JsonObject, { path, lackingFrom = path.length }: FieldWrite): JsonObject {
  let result = object;
  for (
    let length = path.length - 1;
    length >= lackingFrom && isBlank(getField(result, path.slice(0, length)));
    length--
  ) {
    result = setField(result, { path: path.slice(0, length) });
  }
  return result;
}
