import { uniqueBy } from '../../../base/collections.js';
import {
  canonicalJson,
  child,
  isObject,
  type Json,
  type JsonObject,
  same,
  type Value,
} from '../../../model/manifest/json.js';
import { type Budget, TemplateError } from './budget.js';
import {
  asList,
  asMap,
  asNumber,
  deepCopy,
  goKind,
  integer,
  isTruthy,
  printed,
  putKey,
  sortedKeys,
  type TemplateFunction,
} from './go-values.js';

const GO_TYPES: Record<string, string> = { map: 'map[string]interface {}', slice: '[]interface {}', invalid: '<nil>' };

/** They pass their arguments on, or test them, without looking at what is inside. */
export const shallowFunctions: Record<string, TemplateFunction> = {
  default: (fallback, value) => (isTruthy(value) ? value : fallback),
  coalesce: (...args) => args.find(isTruthy),
  ternary: (yes, no, condition) => (isTruthy(condition) ? yes : no),
  required: (_, value) => ((value ?? '') === '' ? fail() : value),
  fail,
  list: (...items) => items.map((item) => item ?? null),
  tuple: (...items) => items.map((item) => item ?? null),
  dict: (...args) => {
    const map: JsonObject = {};
    for (let at = 0; at < args.length; at += 2) putKey(map, printed(asScalar(args[at])), args[at + 1]);
    return map;
  },
  set: (map, key, value) => putKey(asMap(map), printed(asScalar(key)), value),
  unset: (map, key) => (delete asMap(map)[printed(asScalar(key))], map),
};

/** Go's and Sprig's functions on numbers, lists and maps. */
export function dataFunctions(budget: Budget): Record<string, TemplateFunction> {
  const numbers = (reduce: (left: number, right: number) => number): TemplateFunction => {
    return (...args) => integer(args.map((arg) => Math.trunc(asNumber(arg))).reduce(reduce));
  };
  const count = (from: number, to: number): number[] => {
    budget.spend(Math.abs(to - from));
    return Array.from({ length: to - from }, (_, index) => from + index);
  };
  return {
    not: (value) => !isTruthy(value),
    empty: (value) => !isTruthy(value),
    eq: (left, ...others) => others.some((right) => isEqual(left, right)),
    ne: (left, right) => !isEqual(left, right),
    lt: (left, right) => asNumber(left) < asNumber(right),
    le: (left, right) => asNumber(left) <= asNumber(right),
    gt: (left, right) => asNumber(left) > asNumber(right),
    ge: (left, right) => asNumber(left) >= asNumber(right),
    deepEqual: same,
    kindOf: goKind,
    kindIs: (kind, value) => kind === goKind(value),
    typeOf: goType,
    typeIs: (type, value) => type === goType(value),

    int: (value) => integer(asNumber(value)),
    int64: (value) => integer(asNumber(value)),
    atoi: (value) => integer(asNumber(value)),
    float64: asNumber,
    add1: (value) => integer(asNumber(value) + 1),
    add: numbers((left, right) => left + right),
    sub: numbers((left, right) => left - right),
    mul: numbers((left, right) => left * right),
    div: numbers((left, right) => left / right),
    mod: numbers((left, right) => left % right),
    max: numbers((left, right) => Math.max(left, right)),
    min: numbers((left, right) => Math.min(left, right)),
    until: (end) => count(0, asNumber(end)),

    len: (value) => (typeof value === 'string' ? value : isObject(value) ? Object.keys(value) : asList(value)).length,
    first: (list) => asList(list)[0],
    last: (list) => asList(list).at(-1),
    rest: (list) => asList(list).slice(1),
    initial: (list) => asList(list).slice(0, -1),
    reverse: (list) => asList(list).toReversed(),
    append: (list, item) => [...asList(list), item ?? null],
    prepend: (list, item) => [item ?? null, ...asList(list)],
    concat: (...lists) => lists.flatMap(asList),
    compact: (list) => asList(list).filter(isTruthy),
    uniq: (list) => uniqueBy(asList(list), canonicalJson),
    has: (item, list) => asList(list ?? []).some((other) => same(item, other)),
    without: (list, ...items) => asList(list).filter((item) => !items.some((other) => same(item, other))),
    sortAlpha: (list) => asList(list).map(printed).sort(),
    toStrings: (list) => asList(list).map(printed),

    keys: (...maps) => maps.flatMap((map) => sortedKeys(asMap(map))),
    values: (map) => Object.values(asMap(map)) as Json[],
    pick: (map, ...keys) => Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => keys.includes(key))),
    omit: (map, ...keys) => Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => !keys.includes(key))),
    pluck: (key, ...maps) => maps.map((map) => child(map, printed(key))).filter((value) => value !== undefined),
    deepCopy: (value) => deepCopy(value, budget),
    merge: (target, ...sources) => sources.map(asMap).reduce((map, source) => merge(map, source, false), asMap(target)),
    mergeOverwrite: (target, ...sources) =>
      sources.map(asMap).reduce((map, source) => merge(map, source, true), asMap(target)),
  };
}

function fail(): never {
  throw new TemplateError('the chart refuses these values');
}

function asScalar(value: Value): Value {
  if (typeof value === 'object' && value !== null) throw new TemplateError('not a plain value');
  return value;
}

function isEqual(left: Value, right: Value): boolean {
  const kinds = new Set([left, right].map(goKind).filter((kind) => kind !== 'invalid'));
  if (kinds.size > 1) throw new TemplateError('incompatible types for comparison');
  return (left ?? null) === (right ?? null);
}

function goType(value: Value): string {
  return GO_TYPES[goKind(value)] ?? goKind(value);
}

function merge(target: JsonObject, source: JsonObject, overwrites: boolean): JsonObject {
  for (const [key, value] of Object.entries(source)) {
    const held = child(target, key);
    if (isObject(held) && isObject(value)) merge(held, value, overwrites);
    else if (overwrites || !isTruthy(held)) putKey(target, key, value);
  }
  return target;
}
