import { formatBytes, limits } from '../../base/limits.js';
import { isObject, type Json, type JsonObject, type Value } from '../../model/manifest/json.js';

const MOST_CHARACTERS = limits.secretBytes;

/** JSON as CEL takes it. Where `masked` differs from it, reading that value fails, so nothing can be made from a secret. */
export function toCel(value: Value, masked: Value = value): unknown {
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).flatMap(([key, item]) => {
    const shown = (masked as JsonObject | undefined)?.[key] ?? null;
    const isNested = typeof item === 'object';
    return item === undefined ? [] : { key, item, shown, isNested, isSecret: !isNested && item !== shown };
  });
  // The library reads a map's first entry to learn its type, so that should lead to no secret.
  entries.sort((a, b) => Number(a.isSecret) - Number(b.isSecret) || Number(a.isNested) - Number(b.isNested));
  const copy = Array.isArray(value) ? [] : {};
  for (const { key, item, shown, isSecret } of entries)
    Object.defineProperty(copy, key, {
      enumerable: true,
      ...(isSecret ? { get: refuseSecret } : { value: toCel(item, shown) }),
    });
  return copy;
}

function refuseSecret(): never {
  throw new Error("It reads a Secret's data or another masked value, which no expression may");
}

export function fromCel(result: unknown): Value {
  let characters = 0;
  const convert = (value: unknown): Json => {
    characters += typeof value === 'string' ? value.length + 1 : 1;
    if (characters > MOST_CHARACTERS) throw new Error(`Its value is larger than ${formatBytes(MOST_CHARACTERS)}`);
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
    if (Array.isArray(value)) return Array.from(value, convert);
    if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype)
      throw new Error('Its value is not one that JSON can hold. Make it text with string(…)');
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convert(item)]));
  };
  return result === undefined ? undefined : convert(result);
}
