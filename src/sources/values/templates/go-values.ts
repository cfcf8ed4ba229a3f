import { isBlank, isObject, type Json, type JsonObject, type Value } from '../../../model/manifest/json.js';
import { type Budget, TemplateError } from './budget.js';

/**
 * Stands for whatever a record cannot tell: a random text, the time, a lookup, a template that is not stored.
 * It is one character, so it survives being cut, quoted or put in upper case.
 */
export const UNKNOWN = '\u2047';

export type TemplateFunction = (...args: Value[]) => Value;

export function isTruthy(value: Value): boolean {
  return Boolean(value) && !isBlank(value);
}

/** As Go's `%v`. Helm reads a number in a values file as a float, which has an exponent from a million up. */
export function printed(value: Value): string {
  if (typeof value === 'string') return value;
  if (value === undefined || value === null) return '<nil>';
  if (Array.isArray(value)) return `[${value.map(printed).join(' ')}]`;
  if (isObject(value)) {
    const entries = sortedKeys(value).map((key) => `${key}:${printed(value[key])}`);
    return `map[${entries.join(' ')}]`;
  }
  if (typeof value === 'number' && Math.abs(value) >= 1e6) return value.toExponential().replace(/\+(\d)$/, '+0$1');
  return String(value);
}

/** An integer has no exponent, so a large one is held as its digits. */
export function integer(value: number): Json {
  return Math.abs(value) >= 1e6 ? String(Math.trunc(value)) : Math.trunc(value);
}

export function asNumber(value: Value): number {
  return typeof value === 'object' ? 0 : Number(value) || 0;
}

export function asText(value: Value): string {
  if (typeof value !== 'string') throw new TemplateError('not a text');
  return value;
}

export function asList(value: Value): Json[] {
  if (!Array.isArray(value)) throw new TemplateError('not a list');
  return value;
}

export function asMap(value: Value): JsonObject {
  if (!isObject(value ?? {})) throw new TemplateError('not a map');
  return (value ?? {}) as JsonObject;
}

export function sortedKeys(map: JsonObject): string[] {
  return Object.keys(map).sort();
}

/** Changes the map in place, as Sprig does. Even `__proto__` is an ordinary key. */
export function putKey(map: JsonObject, key: string, value: Value): JsonObject {
  return Object.defineProperty(map, key, {
    value: value ?? null,
    enumerable: true,
    writable: true,
    configurable: true,
  });
}

export function deepCopy(value: Value, budget: Budget): Value {
  budget.spend(0.2);
  if (Array.isArray(value)) return value.map((item) => deepCopy(item, budget)) as Json[];
  if (!isObject(value)) return value;
  const copy = { ...value };
  for (const key of Object.keys(copy)) copy[key] = deepCopy(copy[key], budget);
  return copy;
}

/** As Go's reflect package names it. */
export function goKind(value: Value): string {
  if (value === undefined || value === null) return 'invalid';
  if (typeof value === 'object') return Array.isArray(value) ? 'slice' : 'map';
  return typeof value === 'string' ? 'string' : typeof value === 'number' ? 'float64' : 'bool';
}
