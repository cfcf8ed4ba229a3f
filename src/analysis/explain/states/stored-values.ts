import { uniqueBy } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { dig, isObject, type Value } from '../../../model/manifest/json.js';
import type { Revision } from '../../../sources/helm/revision.js';

// These give keys and types, never a value.

const KEYS_SHOWN = 5;

export function hadValue(revision: Revision, key: readonly string[]): boolean {
  const supplied = dig(revision.values, ...key);
  return (supplied === undefined ? (dig(revision.chartContent().defaults, ...key) ?? null) : supplied) !== null;
}

export function suppliedAmong({ values }: Revision, keys: readonly string[][]): string[][] {
  const found = keys.filter((key) => key.length > 0 && dig(values, ...key) !== undefined);
  return uniqueBy(found, (key) => key.join('.')).slice(0, KEYS_SHOWN);
}

export function describeStoredValue(revision: Revision, key: readonly string[]): string {
  const { number, values, chart } = revision;
  const [supplied, byDefault] = [values, revision.chartContent().defaults].map((root) => dig(root, ...key));
  const name = key.join('.');
  if (supplied !== undefined) return `Revision ${number} was supplied ${name}, as ${typeOf(supplied)}.`;
  const stored = `chart ${chart.name} ${chart.version}`;
  return byDefault === undefined
    ? `Revision ${number} has no ${name}, either supplied or among the defaults of ${stored}.`
    : `Revision ${number} has ${name} as ${typeOf(byDefault)}, from the defaults of ${stored}.`;
}

export function describeSupplied({ number, values }: Revision): string {
  const keys = Object.keys(values);
  return `Revision ${number} was supplied ${keys.length > 0 ? `values under ${listOf(keys, 10)}` : 'no values'}.`;
}

function typeOf(value: Value): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'a map';
  return typeof value === 'string' ? 'text' : `a ${typeof value}`;
}
