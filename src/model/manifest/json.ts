export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** A field's value; undefined when the field is absent. */
export type Value = Json | undefined;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An own property, so that keys such as `constructor` are ordinary data. */
export function child(value: Value, key: string): Value {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function dig(value: Value, ...keys: string[]): Value {
  for (const key of keys) value = child(value, key);
  return value;
}

export function textAt(value: Value, ...keys: string[]): string | undefined {
  const found = dig(value, ...keys);
  return typeof found === 'string' ? found : undefined;
}

export function listAt(value: Value, ...keys: string[]): Json[] {
  const found = dig(value, ...keys);
  return Array.isArray(found) ? found : [];
}

export function objectAt(value: Value, ...keys: string[]): JsonObject {
  const found = dig(value, ...keys);
  return isObject(found) ? found : {};
}

export function keysOfEither(left: Value, right: Value): string[] {
  const keys = isObject(left) ? Object.keys(left) : [];
  if (!isObject(right)) return keys;
  for (const key of Object.keys(right)) if (!isObject(left) || !Object.hasOwn(left, key)) keys.push(key);
  return keys;
}

export function same(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (Array.isArray(left)) {
    return Array.isArray(right) && left.length === right.length && left.every((item, i) => same(item, right[i]));
  }
  if (!isObject(left) || !isObject(right)) return false;
  return (
    Object.keys(left).every((key) => same(left[key], child(right, key))) &&
    Object.keys(right).every((key) => right[key] === undefined || child(left, key) !== undefined)
  );
}

/** Absent, null, or an empty text, list or map. */
export function isBlank(value: Value): boolean {
  if (value === undefined || value === null || value === '') return true;
  return typeof value === 'object' && Object.keys(value).length === 0;
}

export function nestsDeeperThan(levels: number, value: Value): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => nestsDeeperThan(levels - 1, item));
}

/** JSON with sorted keys, so that equal data gives equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}
