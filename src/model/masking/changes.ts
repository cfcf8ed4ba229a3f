import { remember } from '../../base/collections.js';
import { MASK, MASK_CHANGED, mergeSpans, type TextSpan } from '../credentials/spans.js';
import { child, isObject, type Json, type JsonObject, same, type Value } from '../manifest/json.js';
import { keptLines } from '../manifest/line-diff.js';
import { HIDDEN } from './free-texts.js';

type Sides = [before: Value, after: Value];

/** What was masked in a text that is partly shown. */
export type MaskedParts = ReadonlyMap<string, readonly TextSpan[]>;

/** The masked second side, in which each mask says so if what it hides has changed. */
export function markChanges([before, after]: Sides, [maskedBefore, maskedAfter]: Sides, parts: MaskedParts): Value {
  if (after === maskedAfter || same(before, after)) return maskedAfter;
  if (typeof maskedAfter === 'string') {
    if (typeof maskedBefore !== 'string') return maskedAfter;
    const sides = [before, after].map(String) as [string, string];
    if (maskedAfter === HIDDEN) return maskedBefore === HIDDEN ? describeHidden(...sides) : HIDDEN;
    return markLines(sides, maskedBefore, maskedAfter, parts);
  }
  if (Array.isArray(maskedAfter) && Array.isArray(before) && Array.isArray(after)) {
    const places = placesBefore(before, after);
    return maskedAfter.map((item, index) => {
      const at = places[index]!;
      return markChanges([before[at], after[index]], [(maskedBefore as Json[])[at], item], parts) as Json;
    });
  }
  if (!isObject(maskedAfter)) return maskedAfter;
  const entries = Object.entries(maskedAfter).map(([key, item]) => [
    key,
    markChanges([child(before, key), child(after, key)], [child(maskedBefore, key), item], parts),
  ]);
  return Object.fromEntries(entries) as JsonObject;
}

/** For each item, the index of the one that it was. An item that is added makes no change of those after it. */
function placesBefore(before: Json[], after: Json[]): number[] {
  const identify = (item: Json): Value => (typeof item === 'object' ? child(item, 'name') : item);
  const places = new Map(before.map((item, index) => [identify(item), index]));
  return after.map((item, index) => {
    if (child(item, 'name') !== undefined) return places.get(identify(item)) ?? -1;
    return (typeof item === 'object' || before.length === after.length ? undefined : places.get(item)) ?? index;
  });
}

function describeHidden(before: string, after: string): string {
  const [old, fresh] = [before.split('\n'), after.split('\n')];
  if (old.length <= 1 && fresh.length <= 1) return '(hidden, changed)';
  const first = fresh.findIndex((line, index) => line !== old[index]);
  return `(hidden, first changed at line ${(first < 0 ? fresh.length : first) + 1})`;
}

/** Lines are paired as a diff of the masked texts will pair them, so no change is left that it cannot show. */
function markLines(
  [before, after]: [string, string],
  maskedBefore: string,
  maskedAfter: string,
  parts: MaskedParts,
): string {
  if (maskedAfter === MASK) return maskedBefore === MASK ? MASK_CHANGED : MASK;
  const [old, fresh] = [maskedBefore.split('\n'), maskedAfter.split('\n')];
  const [oldSecrets, freshSecrets] = [before, after].map((text) => secretsByLine(text, parts.get(text) ?? []));
  for (const [a, b] of keptLines(old, fresh)) {
    const [was = [], is = []] = [oldSecrets!.get(a), freshSecrets!.get(b)];
    if (same(was, is)) continue;
    // The text may have had a mask of its own, and then the masks cannot be told apart.
    const isCounted = fresh[b]!.split(MASK).length - 1 === is.length && was.length === is.length;
    let turn = 0;
    fresh[b] = fresh[b]!.replaceAll(MASK, () => (isCounted && was[turn] === is[turn++] ? MASK : MASK_CHANGED));
  }
  return fresh.join('\n');
}

/** By the line of the masked text, on which a secret of several lines takes one. */
function secretsByLine(text: string, spans: readonly TextSpan[]): Map<number, string[]> {
  const secrets = new Map<number, string[]>();
  let [line, copied] = [0, 0];
  for (const [start, end] of mergeSpans(spans)) {
    line += text.slice(copied, start).split('\n').length - 1;
    remember(secrets, line, () => []).push(text.slice(start, end));
    copied = end;
  }
  return secrets;
}
