import { KedgeError } from '../../base/errors.js';
import { truncate } from '../../base/words.js';
import { formatPath, parsePath, type Path, type Segment } from '../../model/manifest/field-path.js';
import { parseObject } from '../../model/manifest/object-ref.js';
import { parsePlace } from '../engine/drift-choice.js';

/** What a text stands for, which decides what a value may do to it. */
export type ParameterKind = 'object' | 'field' | 'text';

/** A text, with the value of each expression in its place. */
export type FilledTemplate = (string | { value: string | number | boolean })[];

/** Characters for private use stand for the values while the text is parsed, so no value is ever parsed. */
const FIRST_MARK = 0xf0000;
const MARK = /[\u{f0000}-\u{ffffd}]/gu;

export function kindOfParameter(key: string | number | undefined): ParameterKind {
  return key === 'object' || key === 'field' ? key : 'text';
}

/** No value adds a segment to an object's name or a field's path. */
export function fillText(parts: FilledTemplate, kind: ParameterKind): string {
  if (kind === 'text') return parts.map((part) => (typeof part === 'string' ? part : String(part.value))).join('');
  const values: string[] = [];
  const marked = parts.map((part) => {
    if (typeof part === 'string') return part;
    // It may be the index of a list.
    if (typeof part.value === 'number' && /^\d+$/.test(String(part.value))) return String(part.value);
    return String.fromCodePoint(FIRST_MARK + values.push(String(part.value)) - 1);
  });
  const unmark = (text: string): string =>
    text.replace(MARK, (mark) => values[mark.codePointAt(0)! - FIRST_MARK] ?? mark);
  const { object, path } = readParts(marked.join(''), kind, () => fillText(parts, 'text'));
  const segments = path?.map((segment): Segment => {
    if (typeof segment !== 'object') return typeof segment === 'string' ? unmark(segment) : segment;
    return Object.fromEntries(Object.entries(segment).map(([key, value]) => [key, unmark(value)]));
  });
  if (segments?.includes('')) throw misfit('An empty value cannot be a part of a field path.');
  return [object && fillObject(object, unmark), segments && formatPath(segments)].filter(Boolean).join(' ');
}

function readParts(marked: string, kind: ParameterKind, plain: () => string): { object?: string; path?: Path | null } {
  try {
    if (kind === 'object') return parseObject(marked) && { object: marked };
    return parsePlace(marked) ?? { path: parsePath(marked) };
  } catch {
    const [what, example] =
      kind === 'object' ? ["an object's name", 'Service/${{ … }}'] : ['a field path', 'data.${{ … }}'];
    throw new KedgeError('usage', `"${plain()}" is not ${what} whose parts are all written out.`, {
      hint: `Write it like ${example}.`,
    });
  }
}

function fillObject(marked: string, unmark: (text: string) => string): string {
  const [written, filled] = [marked, unmark(marked)].map((text) => text.split('/'));
  const kindParts = (parts: string[]): number => parts.at(-2)!.split('.').length;
  if (filled!.length === written!.length && kindParts(filled!) === kindParts(written!) && !/\s/.test(unmark(marked)))
    return unmark(marked);
  throw misfit(`"${truncate(unmark(marked), 120)}" has more parts than the runbook gives that object's name.`);
}

function misfit(problem: string): KedgeError {
  return new KedgeError('usage', problem, { hint: 'Check the inputs.' });
}
