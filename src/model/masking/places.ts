import { cached, type KeyRole, maskingRoleOf, roleWithin } from '../credentials/key-names.js';
import { isSelector, type Path } from '../manifest/field-path.js';
import { step } from '../manifest/fields.js';
import { child, isObject, type Json, textAt, type Value } from '../manifest/json.js';
import { descendText, type TextPlace } from './text-places.js';

const LAST_APPLIED = /last-applied|kapp\.k14s\.io\/original|objectset\.rio\.cattle\.io\/applied/;
const isLastApplied = cached((key) => LAST_APPLIED.test(key));

/** How secret a place in an object is. Below a `credential` key, references such as `name` still show. */
export type Secrecy = 'open' | 'credential' | 'inherited' | 'secret';

/** Where a value stands. */
export interface Place {
  /** The nearest key. */
  field: string;
  /** The same, or the name or flag that says what the value is. */
  key: string;
  depth: number;
  secrecy: Secrecy;
  /** The name of the credential that it is or stands below. */
  holder?: string;
  text: TextPlace;
  /** The map that `field` is a key of. */
  parent?: Value;
  /** The list that it is an item of, and its index there. */
  item?: [Json[], number];
}

export interface Walk {
  /** Empty for a release's values. */
  kind: string;
  /** `holder` is the name of the credential that the key stands below. */
  roleOf(key: string, holder?: string): KeyRole;
  /** The keys that can name the `value` beside them. */
  pairedBy: readonly string[];
  /** Whether places tell free text from names. That takes time, and most readers do not need it. */
  tellsText?: boolean;
}

export function maskingWalk(kind: string, tellsText: boolean = false): Walk {
  const roleOf = (key: string, holder?: string): KeyRole =>
    holder === undefined ? maskingRoleOf(key) : roleWithin(holder, key);
  return { kind, roleOf, pairedBy: ['name', 'key'], tellsText };
}

export type Leaf = string | number | boolean;

/** The place at `path`. `root` tells the names of items picked by index. */
export function placeAt(walk: Walk, path: Path, root: Value): Place {
  let place: Place = { field: '', key: '', depth: 0, secrecy: 'open', text: 'unknown' };
  let parent = root;
  for (const [depth, segment] of path.entries()) {
    const picked = path[depth - 1];
    if (typeof segment === 'string')
      place = enterKey(walk, place, segment, parent ?? (isSelector(picked) ? picked : undefined));
    else if (typeof segment === 'number' && Array.isArray(parent)) place = enterItem(walk, place, parent, segment);
    else place = { ...place, depth: depth + 1 };
    parent = step(parent, segment);
  }
  return place;
}

function enterKey(walk: Walk, outer: Place, name: string, parent: Value): Place {
  // In `{name: DB_PASSWORD, value: …}` the name says what the value is.
  const key =
    name === 'value'
      ? (walk.pairedBy.map((by) => textAt(parent, by)).find((text) => text !== undefined) ?? name)
      : name;
  const text = walk.tellsText ? descendText(outer, name, parent) : 'unknown';
  const secrecy = secrecyOf(walk, outer, name, key, parent);
  const holder = secrecy === 'open' ? undefined : secrecy === 'credential' ? key : outer.holder;
  return { field: name, key, depth: outer.depth + 1, secrecy, holder, text, parent };
}

function secrecyOf(
  { kind, roleOf }: Walk,
  { secrecy, depth, holder }: Place,
  name: string,
  key: string,
  parent: Value,
): Secrecy {
  if (secrecy === 'secret' || isLastApplied(name)) return 'secret';
  // Values can hold a whole Secret, as in `extraObjects`.
  const inSecret = depth === 0 ? kind === 'Secret' : child(parent, 'kind') === 'Secret';
  if (inSecret && (name === 'data' || name === 'stringData')) return 'secret';
  const role = roleOf(key, holder);
  if (role === 'credential') return 'credential';
  return role === 'reference' || secrecy === 'open' ? 'open' : 'inherited';
}

function enterItem({ roleOf }: Walk, outer: Place, list: Json[], index: number): Place {
  const place: Place = { ...outer, depth: outer.depth + 1, item: [list, index] };
  const flag = list[index - 1];
  const followsFlag = typeof flag === 'string' && /^--?[\w.-]+$/.test(flag) && roleOf(flag) === 'credential';
  return followsFlag && !String(list[index]).startsWith('-') ? { ...place, key: flag, secrecy: 'credential' } : place;
}

/** `value`, which stands at `place`, with each leaf replaced. Parts in which nothing is replaced are not copied. */
export function mapLeaves(walk: Walk, value: Value, place: Place, replace: (leaf: Leaf, place: Place) => Json): Value {
  if (Array.isArray(value)) {
    const items = value.map(
      (item, index) => mapLeaves(walk, item, enterItem(walk, place, value, index), replace) as Json,
    );
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (isObject(value)) {
    let map = value;
    for (const name of Object.keys(value)) {
      const item = mapLeaves(walk, value[name], enterKey(walk, place, name, value), replace);
      if (item === value[name]) continue;
      if (map === value) map = { ...value };
      map[name] = item;
    }
    return map;
  }
  return value === undefined || value === null || value === '' ? value : replace(value, place);
}
