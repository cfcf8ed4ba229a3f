import type { Json, Value } from '../../model/manifest/json.js';
import type { ObjectField } from './rendering.js';

const WORD_CHARACTER = /[A-Za-z0-9]/;

/** `true` or `2` turns up in any object by chance. */
export function isDistinctive(text: string): boolean {
  return text.length > 2 && text !== 'true' && text !== 'false';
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
  for (const at of occurrencesOf(part, before)) {
    const [head, tail] = [before.slice(0, at), before.slice(at + part.length)];
    if (after.length > head.length + tail.length && after.startsWith(head) && after.endsWith(tail))
      return after.slice(head.length, after.length - tail.length);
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
