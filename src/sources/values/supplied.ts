import { changeKind, diffFields, type FieldChange } from '../../model/manifest/field-diff.js';
import type { Path } from '../../model/manifest/field-path.js';
import { copyField, type FieldEdit, getField, setField } from '../../model/manifest/fields.js';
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
import type { ChartInputs, ObjectField } from './rendering.js';

/** One value, or one map or list of values. */
export interface ValueNode {
  path: Path;
  value: Json;
}

export function defaultsOf({ revision }: ChartInputs): JsonObject {
  return revision?.chartContent().defaults ?? {};
}

/** The values as templates see them. Maps are merged, a list replaces the default, and null deletes it. */
export function coalesce(defaults: JsonObject, supplied: JsonObject): JsonObject {
  const entries = keysOfEither(defaults, supplied).flatMap((key): [string, Value][] => {
    const [fallback, value] = [child(defaults, key), child(supplied, key)];
    if (value === null && fallback !== undefined) return [];
    if (isObject(value) && isObject(fallback)) return [[key, coalesce(fallback, value)]];
    return [[key, value === undefined ? fallback : value]];
  });
  return Object.fromEntries(entries);
}

export function effectiveValues(inputs: ChartInputs): JsonObject {
  return coalesce(defaultsOf(inputs), inputs.values);
}

/** The supplied values with which templates see `edit`. A list is supplied whole, so the path stops at the first. */
export function supply(inputs: ChartInputs, edit: FieldEdit): JsonObject {
  const path = upToList(edit.path);
  const value = getField(setField(effectiveValues(inputs), edit), path);
  const fallback = getField(defaultsOf(inputs), path);
  if (value === undefined && fallback === undefined) return withoutKey(inputs.values, path);
  return setField(inputs.values, { path, value: overriding(fallback, value) });
}

function overriding(fallback: Value, value: Value): Json {
  if (!isObject(fallback) || !isObject(value)) return value ?? null;
  const keys = keysOfEither(value, fallback);
  return Object.fromEntries(keys.map((key) => [key, overriding(child(fallback, key), child(value, key))]));
}

/** Maps that this leaves empty go too. */
export function withoutKey(values: JsonObject, path: Path): JsonObject {
  const rest = setField(values, { path });
  const parent = path.slice(0, -1);
  return parent.length > 0 && isBlank(getField(rest, parent)) ? withoutKey(rest, parent) : rest;
}

export function upToList(path: Path): Path {
  const item = path.findIndex((segment) => typeof segment !== 'string');
  return item < 0 ? path : path.slice(0, item);
}

/** `values` with what `source` has, or lacks, at each of these paths. */
export function copyInputs(source: JsonObject, values: JsonObject, paths: readonly Path[]): JsonObject {
  return paths.reduce((result, path) => {
    const isGone = getField(source, path) === undefined && upToList(path) === path;
    return isGone ? withoutKey(result, path) : setField(result, copyField(source, result, path));
  }, values);
}

/** The supplied values with these as `model` had them. An item joins the list that templates see now. */
export function restoreInputs(model: ChartInputs, inputs: ChartInputs, paths: readonly Path[]): JsonObject {
  return paths.reduce((values, path) => {
    if (upToList(path) === path) return copyInputs(model.values, values, [path]);
    const current = { ...inputs, values };
    return supply(current, copyField(effectiveValues(model), effectiveValues(current), path));
  }, inputs.values);
}

/** The supplied values that differ. A list is one value, as it is to Helm. */
export function changedInputs(before: Value, after: Value, path: Path = []): FieldChange[] {
  if (same(before, after)) return [];
  const keys = keysOfEither(before, after);
  const areMaps = [before, after].every((side) => side === undefined || isObject(side));
  if (!areMaps) return [{ path, change: changeKind(before, after), before, after }];
  return keys.flatMap((key) => changedInputs(child(before, key), child(after, key), [...path, key]));
}

/** The changes within a list whose items can be told apart. */
export function itemChanges({ path, before, after }: FieldChange): FieldChange[] {
  return diffFields(before, after, path).filter((change) => change.path.length > path.length);
}

/** `value` and everything in it, outermost first. */
export function nodesIn(value: Value, path: Path = []): ValueNode[] {
  if (value === undefined) return [];
  const inner = Array.isArray(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
  return [{ path, value }, ...inner.flatMap(([segment, item]) => nodesIn(item, [...path, segment]))];
}

/** Each text, number and boolean in `value`, as text. */
export function scalarsIn(value: Value): string[] {
  if (value === undefined || value === null || value === '') return [];
  return typeof value === 'object' ? Object.values(value).flatMap(scalarsIn) : [String(value)];
}

/** The key under which the values of the object's subchart stand. Empty for the chart's own objects. */
export function subchartOf({ template = '' }: ObjectField['object']): string[] {
  const folders = template.split('/templates/', 1)[0]!;
  return folders.split('/charts/').slice(1);
}

/** A subchart sees only its own values, and the globals of each chart above it. */
export function isVisibleTo(object: ObjectField['object'], path: Path): boolean {
  const subchart = subchartOf(object);
  const depth = subchart.findIndex((key, index) => path[index] !== key);
  return depth < 0 || depth >= path.length || path[depth] === 'global';
}
