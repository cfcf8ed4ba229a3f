import { applyPatch, structuredPatch } from 'diff';
import type { Json, Value } from '../../model/manifest/json.js';
import type { ObjectField } from './rendering.js';
import { scalarsIn } from './supplied.js';

const WORD_CHARACTER = /[A-Za-z0-9]/;
const MOST_CHANGED_LINES = 100;
const LONGEST_LINE = 2000;
const MOST_CHARACTERS_SEARCHED = 50_000_000;

/** `true` or `2` turns up in any object by chance. */
export function isDistinctive(text: string): boolean {
  return text.length > 2 && text !== 'true' && text !== 'false';
}

/** Whether looking for so many values in a field would take too long. */
export function isTooLargeToSearch(values: number, { before, after }: ObjectField): boolean {
  return values * JSON.stringify([before, after]).length > MOST_CHARACTERS_SEARCHED;
}

/** Where `part` stands in `text`, other than as a piece of a longer word or number. */
export function occurrencesOf(part: string, text: string): number[] {
  const isJoined = (at: number): boolean =>
    WORD_CHARACTER.test(text[at - 1] ?? '') && WORD_CHARACTER.test(text[at] ?? '');
  const places: number[] = [];
  for (let at = part ? text.indexOf(part) : -1; at >= 0; at = text.indexOf(part, at + part.length))
    if (!isJoined(at) && !isJoined(at + part.length)) places.push(at);
  return places;
}

/** What `part` must become for `before` to read as `after`. Undefined if they differ outside it too. */
export function replacementFor(part: string, before: string, after: string): string | undefined {
  for (const at of occurrencesOf(part, before).slice(0, 20)) {
    const [head, tail] = [before.slice(0, at), before.slice(at + part.length)];
    if (!after.startsWith(head) || !after.endsWith(tail)) continue;
    const text = after.slice(head.length, after.length - tail.length);
    // A further word or line could ride on any value before it, but is no part of that value.
    const isRider = (head || tail) && /\s/.test(text) && !/\s/.test(part);
    if (text && !isRider) return text;
  }
  return undefined;
}

/** `text` in the type of the value that it replaces, where nothing is lost: a port stays a number, and 1.10 a text. */
export function typedLike(old: Value, text: string): Json {
  if (typeof old === 'number' && String(Number(text)) === text) return Number(text);
  return typeof old === 'boolean' && /^(true|false)$/.test(text) ? text === 'true' : text;
}

/** A Secret's `data` as its values would give it. Any other field is returned as it is. */
export function decoded({ object, path }: Pick<ObjectField, 'object' | 'path'>, value: Value): Value {
  const isEncoded = object.ref.kind === 'Secret' && path[0] === 'data' && typeof value === 'string';
  return isEncoded ? Buffer.from(value, 'base64').toString() : value;
}

/** The lines of every text, number and boolean in `value`. */
export function scalarLines(value: Value): string[] {
  return scalarsIn(value).flatMap((text) => text.split('\n'));
}

/** The lines that only one side of the field has, up to a limit. */
export function changedLines(field: ObjectField): { lost: string[]; gained: string[] } {
  const [old, fresh] = [field.before, field.after].map((side) => new Set(scalarLines(decoded(field, side))));
  const only = (lines: Set<string>, others: Set<string>): string[] =>
    [...lines].filter((line) => !others.has(line) && line.length <= LONGEST_LINE).slice(0, MOST_CHANGED_LINES);
  return { lost: only(old!, fresh!), gained: only(fresh!, old!) };
}

/** `source`, from which the file `before` was made, with the lines changed that make it `after`. */
export function withLinesChanged(source: string, before: string, after: string): string | undefined {
  if (source === before) return after;
  if (!source.includes('\n')) return undefined;
  const patch = structuredPatch('', '', before, after, '', '', { context: 1, maxEditLength: MOST_CHANGED_LINES });
  return (patch && applyPatch(source, patch, { fuzzFactor: 1 })) || undefined;
}
