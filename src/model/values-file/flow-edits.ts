import { isNode, type Node } from 'yaml';
import type { Json } from '../manifest/json.js';
import type { Entry } from '../manifest/yaml-entries.js';
import { beginsLine, lineEndAt, lineStartAt, splice } from './layout.js';
import { type Quote, quoteOf, writeInline, type WritingStyle } from './writing-style.js';

// Edits within brackets. With `quote`, all keys and texts get it, so that JSON stays JSON.

export function addToFlow(
  text: string,
  siblings: Entry[],
  key: Entry['key'],
  value: Json,
  style: WritingStyle,
  quote: Quote | undefined,
): string {
  const isItem = typeof key === 'number';
  const previous = isItem ? siblings[key - 1] : siblings.at(-1);
  const beside = previous ?? siblings[0]!;
  const written = isItem
    ? writeInline(value, style, true, quote ?? (typeof value === 'string' ? quoteOf(beside.node) : undefined))
    : writeInline({ [key]: value }, style, true, quote).slice(1, -1);
  const newLine = beginsLine(text, beside.start) ? `\n${text.slice(beside.start - beside.column, beside.start)}` : '';
  if (!previous) return splice(text, beside.start, beside.start, `${written},${newLine || ' '}`);
  const lineEnd = lineEndAt(text, previous.end);
  const [endsLine, comma] = /^[ \t]*(,?)[ \t]*(?:#.*)?$/.exec(text.slice(previous.end, lineEnd)) ?? [];
  if (!newLine || endsLine === undefined) return splice(text, previous.end, previous.end, `, ${written}`);
  return splice(
    splice(text, lineEnd, lineEnd, newLine + written + comma),
    previous.end,
    previous.end,
    comma ? '' : ',',
  );
}

export function removeFromFlow(text: string, siblings: Entry[], entry: Entry): string {
  const { start, end } = entry;
  const [comma = ''] = /^\s*,[ \t]*/.exec(text.slice(end)) ?? [];
  const lineEnd = lineEndAt(text, end + comma.length);
  const ownsLines = beginsLine(text, start) && /^[ \t]*(#.*)?$/.test(text.slice(end + comma.length, lineEnd));
  const previous = siblings[siblings.indexOf(entry) - 1];
  if (!ownsLines) return comma || !previous ? splice(text, start, end + comma.length) : splice(text, previous.end, end);
  const without = splice(text, lineStartAt(text, start), lineEnd + 1);
  // The entry that is last now loses its comma.
  if (comma || !previous) return without;
  return without.slice(0, previous.end) + without.slice(previous.end).replace(/^[ \t]*,/, '');
}

export function replaceInFlow(
  text: string,
  entry: Entry,
  value: Json,
  style: WritingStyle,
  quote: Quote | undefined,
): string {
  const written = writeInline(value, style, true, quote);
  if (!isNode(entry.node)) return splice(text, entry.end, entry.end, `: ${written}`);
  const [start, end] = (entry.node as Node).range!;
  return splice(text, start, end, start === end && text[start - 1] === ':' ? ` ${written}` : written);
}
