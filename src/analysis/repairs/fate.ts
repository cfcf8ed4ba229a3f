import { getField, setField } from '../../model/manifest/fields.js';
import { canonicalJson, isBlank, type Json, type JsonObject, same, type Value } from '../../model/manifest/json.js';
import { compareObject, isHarmless } from '../../model/schema/compare.js';
import type { AnyScan } from '../drift/scan.js';
import { liveObjectOf, type RepairedField } from './repair.js';

/** What a later state of a field makes of a fix. `replaced`: the field has neither the old nor the fixed value. */
export type Fate = 'kept' | 'undone' | 'replaced';

/** `body` is the field's object as it is later, or undefined if that is gone. */
export function fateOf(
  field: RepairedField,
  body: JsonObject | undefined,
  scan: Pick<AnyScan, 'release' | 'objects'>,
): Fate {
  const { path, before, after } = field;
  if (path.length === 0) return !body === !after ? 'kept' : 'undone';
  if (!body) return 'replaced';
  const now = getField(body, path);
  if (isAlike(now, after)) return 'kept';
  if (isAlike(now, before) || isBlank(now)) return 'undone';

  const shape = liveObjectOf(field, scan)?.shape;
  // Either side may have the server's defaults, or spell a quantity otherwise.
  const means = (value: Value): boolean => {
    const other = setField(body, { path, value });
    return (
      !!shape &&
      (compareObject(body, other, shape).every(isHarmless) || compareObject(other, body, shape).every(isHarmless))
    );
  };
  if (means(after)) return 'kept';
  if (means(before)) return 'undone';
  const [old, fixed, later] = [before, after, now].map(partsOf);
  return old && fixed && later ? fateOfParts(old, fixed, later) : 'replaced';
}

/** A chart may write a number as a text, and an empty value for an absent one. */
function isAlike(left: Value, right: Value): boolean {
  if (isBlank(left) || isBlank(right)) return isBlank(left) && isBlank(right);
  return typeof left !== 'object' && typeof right !== 'object' ? String(left) === String(right) : same(left, right);
}

/** The items of a list, or the lines of a file. */
function partsOf(value: Value): string[] | undefined {
  const spell = (item: Json): string => (typeof item === 'string' ? item.trim() : canonicalJson(item));
  if (Array.isArray(value)) return value.map(spell);
  if (isBlank(value)) return [];
  return typeof value === 'string' && value.includes('\n') ? value.split('\n').map(spell).filter(Boolean) : undefined;
}

/** The source may change other parts too. They are counted, since `enabled: true` can stand in a file many times. */
function fateOfParts(...sides: [string[], string[], string[]]): Fate {
  const [old, fixed, later] = sides.map(tally) as [Tally, Tally, Tally];
  const more = (these: Tally, than: Tally): string[] =>
    [...these.keys()].filter((part) => these.get(part)! > (than.get(part) ?? 0));
  const [added, removed] = [more(fixed, old), more(old, fixed)];
  if (removed.some((part) => (later.get(part) ?? 0) >= old.get(part)!)) return 'undone';
  const missing = added.filter((part) => (later.get(part) ?? 0) < fixed.get(part)!);
  if (missing.length === 0) return added.length + removed.length > 0 ? 'kept' : 'replaced';
  const newKeys = more(later, old).map(keyOf);
  return removed.length > 0 || missing.every((part) => newKeys.includes(keyOf(part))) ? 'replaced' : 'undone';
}

type Tally = Map<string, number>;

function tally(parts: readonly string[]): Tally {
  const counts: Tally = new Map();
  for (const part of parts) counts.set(part, (counts.get(part) ?? 0) + 1);
  return counts;
}

/** `timeout` of `timeout: 30`, and `--workers` of `--workers=8`. */
function keyOf(part: string): string {
  return /^[\w.-]+(?=[:= ])/.exec(part)?.[0] ?? part;
}
