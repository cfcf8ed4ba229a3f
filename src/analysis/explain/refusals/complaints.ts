import { parsePath, type Path } from '../../../model/manifest/field-path.js';
import { itemKey } from '../../../model/manifest/fields.js';
import { isObject, type Value } from '../../../model/manifest/json.js';
import { guessListKeys } from '../../../model/manifest/list-pairs.js';

/** One entry of the server's list of what is invalid in an object. */
export interface Complaint {
  /** As the server spells it. Its indexes count in the merged object, which no record holds. */
  field: string;
  /** Such as "Invalid value" or "Forbidden". */
  type: string;
  /** Not masked. */
  value: string | undefined;
  reason: string;
}

const HEAD =
  /(?:^\[?|, )([a-z]\w*(?:\.[\w/-]+|\[[^\]\s]*\])*|\[\]|<nil>): (Invalid value|Unsupported value|Duplicate value|Not found|Required value|Forbidden|Too long|Too many)(?:: |(?=[,\]]|$))/g;
const QUOTES_ITS_VALUE = /^(Invalid|Unsupported|Duplicate|Not found)/;
const VALUE = /^"(.*?)"(?:: |$)|^([\w.*&]*[[{(].*[\]})])(?:: |$)|^(.*?)(?:: |$)/;

/** `details` is what follows "is invalid: ". */
export function parseComplaints(details: string): Complaint[] {
  const list = /^\[[^\]]/.test(details) ? details.replace(/\]\s*$/, '') : details;
  return [...list.matchAll(HEAD)].map((head, index, heads) => {
    const [field, type] = [head[1]!, head[2]!];
    const words = list.slice(head.index + head[0].length, heads[index + 1]?.index);
    const quoted = QUOTES_ITS_VALUE.test(type) ? VALUE.exec(words) : null;
    const value = quoted ? (quoted[1] ?? quoted[2] ?? quoted[3]) : undefined;
    // A claim's or a pod's complaint ends in a diff of Go fields.
    const reason = words.slice(quoted?.[0].length ?? 0).replace(/ (@@ |core\.\w+\{).*/, '');
    return { field, type, value, reason };
  });
}

/** Empty for the object as a whole, and for a field that was cut off in pasting. */
export function pathOfField(field: string): Path {
  try {
    return field === '<nil>' ? [] : parsePath(field.replace(/^\./, ''));
  } catch {
    return [];
  }
}

/** A path without its list items. */
export function mapKeysOf(path: Path): string[] {
  return path.filter((segment) => typeof segment === 'string');
}

/** Every place in `value`, outer ones first. */
export function placesIn(value: Value, path: Path = []): { path: Path; value: Value }[] {
  const here = { path, value };
  if (isObject(value)) return [here, ...Object.keys(value).flatMap((key) => placesIn(value[key], [...path, key]))];
  if (!Array.isArray(value)) return [here];
  const keys = guessListKeys(value, [])?.slice(0, 1);
  const isDistinct = keys && new Set(value.map((item) => itemKey(item, keys[0]!))).size === value.length;
  return [
    here,
    ...value.flatMap((item, index) =>
      placesIn(item, [...path, isDistinct ? { [keys[0]!]: itemKey(item, keys[0]!)! } : index]),
    ),
  ];
}

/** The places in `root` that `path` can mean, whichever items it picks from the lists on its way. */
export function placesLike(root: Value, path: Path): ReturnType<typeof placesIn> {
  const outline = (each: Path): string => each.map((key) => (typeof key === 'string' ? key : '*')).join('\n');
  const wanted = outline(path);
  return placesIn(root).filter((place) => place.path.length === path.length && outline(place.path) === wanted);
}
