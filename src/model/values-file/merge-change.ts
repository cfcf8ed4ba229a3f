import { KedgeError } from '../../base/errors.js';
import { formatPath } from '../manifest/field-path.js';
import { child, isBlank, isObject, type JsonObject, keysOfEither, same, type Value } from '../manifest/json.js';
import { mergeItems } from './merge-items.js';
import { disguiseOf, encryptedRefusal, templateRefusal } from './unfit-files.js';

/** A release's supplied values as its source last deployed them, and the same with a fix. Neither is masked. */
export interface WantedValues {
  supplied: JsonObject;
  wanted: JsonObject;
}

export interface MergedValues {
  values: JsonObject;
  /** The paths at which the release was given a value that the file does not hold: those to set, and those to remove. */
  setElsewhere: string[];
  notRemoved: string[];
  /** The lists among those to set. Each is written whole, with the items that the release got elsewhere. */
  copied: string[];
  /** The lists and texts in which the file has changes of its own, beside the fix. */
  combined: string[];
}

/** The file's values with just the fix made in them. Whatever else differs from the release stays as the file has it. */
export function mergeChange(inFile: JsonObject, { supplied, wanted }: WantedValues, name: string): MergedValues {
  const notes: Omit<MergedValues, 'values'> = { setElsewhere: [], notRemoved: [], copied: [], combined: [] };
  const merge = (held: Value, before: Value, after: Value, path: string[]): Value => {
    if (same(before, after) || (held !== undefined && same(held, after))) return held;
    if (isOpen(held) && isOpen(before) && (isObject(after) || (after === undefined && !isBlank(before)))) {
      const pairs = keysOfEither(held, { ...(before as JsonObject), ...after }).map((key): [string, Value] => [
        key,
        merge(child(held, key), child(before, key), child(after, key), [...path, key]),
      ]);
      const merged = Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
      if (!isBlank(merged)) return merged;
      // A map that the fix has emptied goes with its last key, unless the release is to keep it.
      if (isBlank(held) && isObject(before)) return held;
      return after === undefined ? undefined : merged;
    }
    if (held === undefined && before !== undefined) {
      notes[after === undefined ? 'notRemoved' : 'setElsewhere'].push(formatPath(path));
      if (Array.isArray(after) && !isBlank(before)) notes.copied.push(formatPath(path));
    } else if (!same(held ?? null, before ?? null)) {
      const both = mergeItems(held, before, after);
      if (both === undefined) throw explainDifference(held, before, name, formatPath(path));
      if (!same(both, held) && !same(both, after)) notes.combined.push(formatPath(path));
      return both;
    }
    return after;
  };
  return { values: merge(inFile, supplied, wanted, []) as JsonObject, ...notes };
}

function isOpen(value: Value): boolean {
  return isObject(value) || value === undefined || value === null;
}

/** It quotes neither value, since they are not masked. */
function explainDifference(held: Value, before: Value, name: string, place: string): KedgeError {
  const disguises = differingLeaves(held, before).map(disguiseOf);
  if (disguises.includes('ciphertext')) return encryptedRefusal(name, `at ${place}`);
  if (disguises.includes('placeholder')) return templateRefusal(name, `${place} is filled in before Helm reads it`);
  return new KedgeError(
    'conflict',
    `${name} has moved on: its ${place} is neither what was deployed nor what the fix needs.`,
    {
      hint: 'Someone has changed it since, or another file or --set overrides it. See which value is right, and set it by hand.',
    },
  );
}

function differingLeaves(held: Value, before: Value): Value[] {
  if (same(held, before)) return [];
  if (Array.isArray(held))
    return held.flatMap((item, at) => differingLeaves(item, Array.isArray(before) ? before[at] : null));
  if (isObject(held)) return Object.keys(held).flatMap((key) => differingLeaves(held[key], child(before, key)));
  if (typeof held !== 'string' || typeof before !== 'string' || disguiseOf(held) === 'ciphertext') return [held];
  // A script has its own `${VAR}`, on lines that reached the release as they are.
  const deployed = new Set(before.split('\n'));
  return held.split('\n').filter((line) => !deployed.has(line));
}
