import { KedgeError, suggest } from '../../base/errors.js';
import { formatPath, isSelector, type Path, type Segment, type Selector, startsWith } from './field-path.js';
import { child, isObject, type Json, type JsonObject, type Value } from './json.js';

/** Sets one field, or removes it when `value` is undefined. */
export interface FieldEdit {
  path: Path;
  value?: Json;
  /** Where a list item goes when it is new. The default is last. */
  position?: number;
}

/** A key field of a list item, as text. A port with no protocol is TCP, and is picked as such. */
export function itemKey(item: Value, key: string): string | undefined {
  const value = child(item, key);
  if (key === 'protocol' && !value && isObject(item)) return 'TCP';
  return value === undefined || typeof value === 'object' ? undefined : String(value);
}

export function selects(selector: Selector, item: Value): boolean {
  return Object.keys(selector).every((key) => (itemKey(item, key) ?? '') === selector[key]);
}

/** Of items with the same key the last one counts, as it does for a container's `env`. */
function indexIn(list: Value, segment: number | Selector): number {
  if (!Array.isArray(list)) return -1;
  if (typeof segment === 'number') return segment < list.length ? segment : -1;
  return list.findLastIndex((item) => selects(segment, item));
}

export function step(value: Value, segment: Segment): Value {
  if (typeof segment === 'string') return child(value, segment);
  return Array.isArray(value) ? value[indexIn(value, segment)] : undefined;
}

export function getField(root: Value, path: Path): Value {
  return path.reduce(step, root);
}

/** `path` with each selector that picks an item of `root` replaced by the item's index. */
export function locate(root: Value, path: Path): Path {
  let value = root;
  return path.map((segment) => {
    const index = isSelector(segment) ? indexIn(value, segment) : -1;
    value = step(value, segment);
    return index < 0 ? segment : index;
  });
}

/** Whether `inner` is `outer` or lies within it, however each picks its list items in `roots`. */
export function covers(outer: Path, inner: Path, ...roots: Value[]): boolean {
  return startsWith(inner, outer) || roots.some((root) => startsWith(locate(root, inner), locate(root, outer)));
}

/** A copy with the edit made. Maps and lists on the way are made as needed. */
export function setField(root: JsonObject, edit: FieldEdit): JsonObject {
  if (edit.value === undefined && getField(root, edit.path) === undefined) return root;
  const rebuild = (value: Value, depth: number): Value => {
    const segment = edit.path[depth];
    if (segment === undefined) return edit.value;
    const inner = step(value, segment);
    const next = rebuild(inner ?? (isSelector(segment) ? { ...segment } : undefined), depth + 1);
    if (typeof segment === 'string') {
      const map: JsonObject = { ...(isObject(value) ? value : {}), [segment]: next };
      if (next === undefined) delete map[segment];
      return map;
    }
    const list = Array.isArray(value) ? value : [];
    const index = indexIn(list, segment);
    // Removing by key removes every namesake, or an earlier one would take over.
    if (next === undefined)
      return list.filter((item, at) => (isSelector(segment) ? !selects(segment, item) : at !== index));
    return index < 0 ? list.toSpliced(edit.position ?? list.length, 0, next) : list.with(index, next);
  };
  return rebuild(root, 0) as JsonObject;
}

/** The edit that gives `target` what `source` has at `path`. A list item that it lacks comes whole, in its place. */
export function copyField(source: Value, target: Value, path: Path): FieldEdit {
  const lacking = path.findIndex(
    (segment, depth) => typeof segment !== 'string' && getField(target, path.slice(0, depth + 1)) === undefined,
  );
  const value = getField(source, path);
  if (lacking < 0 || value === undefined) return { path, value };

  const itemPath = path.slice(0, lacking + 1);
  const segment = path[lacking] as number | Selector;
  const siblings = getField(source, path.slice(0, lacking)) as Json[];
  const present = getField(target, path.slice(0, lacking));
  const keys = isSelector(segment) ? Object.keys(segment) : [];
  const predecessors = siblings
    .slice(0, indexIn(siblings, segment))
    .map((sibling) => indexIn(present, Object.fromEntries(keys.map((key) => [key, itemKey(sibling, key) ?? '']))));
  return { path: itemPath, value: getField(source, itemPath), position: Math.max(-1, ...predecessors) + 1 };
}

/** Throws, with a near match, unless one of `roots` has the field and the path picks a single item. */
export function assertFieldExists(path: Path, roots: readonly Value[], place: string): void {
  let values = roots;
  for (const [depth, segment] of path.entries()) {
    const picksSeveral = (list: Value): boolean =>
      isSelector(segment) && Array.isArray(list) && list.filter((item) => selects(segment, item)).length > 1;
    if (path[depth - 1] !== 'env' && values.some(picksSeveral)) {
      throw new KedgeError('ambiguous', `${formatPath(path.slice(0, depth + 1))} picks several items in ${place}.`, {
        hint: 'Add a key, as in [port=53,protocol=UDP], or use an index.',
      });
    }
    const inner = values.map((value) => step(value, segment)).filter((value) => value !== undefined);
    if (inner.length === 0) {
      const choices = values.flatMap(segmentsIn).map((choice) => formatPath([...path.slice(0, depth), choice]));
      const hint = suggest(formatPath(path.slice(0, depth + 1)), choices);
      throw new KedgeError('not-found', `${place} has no field ${formatPath(path)}.`, { hint });
    }
    values = inner;
  }
}

function segmentsIn(value: Value): Segment[] {
  if (!Array.isArray(value)) return isObject(value) ? Object.keys(value) : [];
  return value.map((item, index) => {
    const name = itemKey(item, 'name');
    return name === undefined ? index : { name };
  });
}
