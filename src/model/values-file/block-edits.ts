import { isNode, isScalar } from 'yaml';
import type { Json } from '../manifest/json.js';
import { type Entry, entriesOf, insertEntry, removeEntry, shiftLines } from '../manifest/yaml-entries.js';
import { beginsLine, lineEndAt, lineStartAt, splice } from './layout.js';
import { isBlockText } from './scalar-edits.js';
import { indentLines, quoteOf, writeEntry, writeValue, type WritingStyle } from './writing-style.js';

/** A dash, or a key with its colon. Then any anchor and tag. */
const ENTRY_HEAD = /(?:-(?=\s)|(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|.*?)[ \t]*:(?=\s))(?:[ \t]+[&!]\S*)*/y;

/** A key goes last, and an item at its index. Comments stay with the entries that they are about. */
export function addToBlock(
  text: string,
  siblings: Entry[],
  key: Entry['key'],
  value: Json,
  style: WritingStyle,
): string {
  const previous = typeof key === 'number' ? siblings[key - 1] : siblings.at(-1);
  const { start, column } = siblings[0]!;
  const quote = typeof key === 'number' ? quoteOf((previous ?? siblings[0]!).node) : undefined;
  const lines = shiftLines(writeEntry(key, value, style, quote), column);
  if (previous) {
    const within = new RegExp(`^(?: {${column + 1},}#.*\\n)*`).exec(text.slice(previous.end))![0];
    return insertEntry(text, lines, siblings, { end: previous.end + within.length });
  }
  if (!beginsLine(text, start)) return insertEntry(text, lines, siblings);
  let end = start - column;
  while (
    end > 0 &&
    text
      .slice(lineStartAt(text, end - 1), end)
      .trimStart()
      .startsWith('#')
  )
    end = lineStartAt(text, end - 1);
  return insertEntry(text, lines, siblings, { end });
}

/** Every entry with that key goes, or an earlier one would take over. */
export function removeFromBlock(text: string, siblings: Entry[], key: Entry['key']): string {
  return siblings
    .filter((entry) => entry.key === key)
    .reduceRight((edited, entry) => {
      const hasCommentBelow = text.slice(entry.end, siblings[1]?.start).includes('#');
      // The dash stays alone on its line, so that the comment can stay on its own.
      if (!beginsLine(text, entry.start) && hasCommentBelow)
        return splice(edited, text.slice(0, entry.start).trimEnd().length, entry.end - 1);
      return removeEntry(edited, entry, siblings);
    }, text);
}

/** Gives an entry a value of another shape. Its key, its anchor and the comments around the old value stay. */
export function replaceInBlock(text: string, entry: Entry, value: Json, style: WritingStyle): string {
  const under = typeof entry.key === 'number' ? 'dash' : 'key';
  return fillEntry(text, entry, writeValue(value, under, style));
}

/** `b: *a` becomes `b:` over `<<: *a`. Keys can then be set for it alone, and the rest stays shared. */
export function aliasToMerge(text: string, entry: Entry, anchor: string, { indent }: WritingStyle): string {
  const below = indentLines(`<<: *${anchor}\n`, typeof entry.key === 'number' ? 2 : indent);
  return fillEntry(text, entry, { inline: '', below });
}

function fillEntry(text: string, entry: Entry, { inline, below }: { inline: string; below: string }): string {
  ENTRY_HEAD.lastIndex = entry.start;
  const headEnd = entry.start + (ENTRY_HEAD.exec(text)?.[0].length ?? 0);
  const emptied = withoutValue(text, entry.node, headEnd);
  const lineEnd = lineEndAt(emptied, headEnd);
  const lines = below && indentLines(below, entry.column);
  // A collection in a list begins on the line of its dash.
  if (!inline && lineEnd === entry.start + 1 && typeof entry.key === 'number')
    return splice(emptied, lineEnd, lineEnd + 1, lines.slice(entry.column + 1));
  return splice(splice(emptied, lineEnd + 1, lineEnd + 1, lines), headEnd, headEnd, inline && ` ${inline}`);
}

function withoutValue(text: string, node: unknown, headEnd: number): string {
  const cut = (edited: string, start: number, end: number): string => {
    if (!beginsLine(text, start)) return splice(edited, headEnd, end);
    const isAlone = text.slice(end, lineEndAt(text, end)).trim() === '';
    return isAlone ? splice(edited, lineStartAt(text, start), lineEndAt(text, end) + 1) : splice(edited, start, end);
  };
  const entries = entriesOf(node, text);
  if (entries.length > 0) return entries.reduceRight((edited, { start, end }) => cut(edited, start, end - 1), text);
  if (!isNode(node) || node.range![0] === node.range![1]) return text;
  const [start, end] = node.range!;
  if (!isScalar(node) || !isBlockText(node)) return cut(text, start, end);
  const header = /^\S+/.exec(text.slice(start))![0];
  return cut(splice(text, lineEndAt(text, start) + 1, end), start, start + header.length);
}
