import { isScalar, isSeq } from 'yaml';
import { groupBy } from '../../base/collections.js';
import { isBlank, isObject, type Json, type JsonObject } from '../manifest/json.js';
import { toYaml } from '../manifest/yaml.js';
import { type Entry, entriesOf, shiftLines } from '../manifest/yaml-entries.js';

export type Quote = '"' | "'";

/** How a file is written, so that new lines look like the others. */
export interface WritingStyle {
  /** How far a map stands in from its key. */
  indent: number;
  /** The same for the dashes of a list. */
  listIndent: number;
  /** How far a map in a list stands in from its dash. */
  itemIndent: number;
  /** For a text that needs quotes. */
  quote: Quote;
  /** Whether a text of several lines may be written as a block. */
  blocks: boolean;
}

export function writingStyleOf(root: unknown, text: string): WritingStyle {
  const [indents, listIndents, itemIndents, quotes]: [number[], number[], number[], Quote[]] = [[], [], [], []];
  const visit = (node: unknown, above?: Entry): void => {
    const quote = quoteOf(node);
    if (quote) quotes.push(quote);
    const entries = entriesOf(node, text);
    const seen = typeof above?.key === 'number' ? itemIndents : isSeq(node) ? listIndents : indents;
    if (entries[0] && above) seen.push(entries[0].column - above.column);
    for (const entry of entries) visit(entry.node, entry);
  };
  visit(root);
  const indent = commonest(indents) ?? (commonest(listIndents) || 2);
  return {
    indent,
    listIndent: commonest(listIndents) ?? indent,
    itemIndent: Math.max(2, commonest(itemIndents) ?? 2),
    quote: commonest(quotes) ?? '"',
    blocks: true,
  };
}

function commonest<Item>(items: Item[]): Item | undefined {
  return [...groupBy(items, (item) => item).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}

export function quoteOf(node: unknown): Quote | undefined {
  if (!isScalar(node)) return undefined;
  return node.type === 'QUOTE_DOUBLE' ? '"' : node.type === 'QUOTE_SINGLE' ? "'" : undefined;
}

/** What YAML allows only as an escape. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/gu;

function inQuotes(text: string, quote: Quote): string {
  if (quote === "'" && text.search(UNPRINTABLE) < 0) return `'${text.replaceAll("'", "''")}'`;
  return JSON.stringify(text).replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** On one line. A text gets quotes if `quote` is given, or if Helm would misread it without. */
export function writeInline(value: Json, style: WritingStyle, inFlow: boolean, quote?: Quote): string {
  if (Array.isArray(value)) return `[${value.map((item) => writeInline(item, style, true, quote)).join(', ')}]`;
  if (isObject(value)) {
    const pairs = pairsOf(value).map(
      ([key, item]) => `${writeInline(key, style, true, quote)}: ${writeInline(item, style, true, quote)}`,
    );
    return `{${pairs.join(', ')}}`;
  }
  if (typeof value !== 'string') return JSON.stringify(value);
  // Within brackets, Go ends a text at a question mark, and older versions at a colon.
  const isSafe = toYaml(value) === `${value}\n` && !(inFlow && /[,[\]{}?:]/.test(value));
  return isSafe && !quote ? value : inQuotes(value, quote ?? style.quote);
}

/** The `|` and its signs, if the text can be a block. */
export function blockHeaderOf(text: string): string | undefined {
  if (/^\s|\n\n$|^$/.test(text) || text.replace(/[\n\t]/g, '').search(UNPRINTABLE) >= 0) return undefined;
  return text.endsWith('\n') ? '|' : '|-';
}

export function indentLines(lines: string, columns: number): string {
  return shiftLines(`\n${lines}`, columns).slice(1);
}

/** What follows a key's colon or an item's dash: on that line, and on the lines below, for an entry at column 0. */
export function writeValue(
  value: Json,
  under: 'key' | 'dash',
  style: WritingStyle,
  quote?: Quote,
): { inline: string; below: string } {
  const header = typeof value === 'string' && style.blocks && /\n./.test(value) && blockHeaderOf(value);
  if (header) return { inline: header, below: indentLines(value, under === 'key' ? style.indent : 2) };
  if (typeof value !== 'object' || value === null || isBlank(value))
    return { inline: writeInline(value, style, false, quote), below: '' };
  const columns = under === 'dash' ? style.itemIndent : Array.isArray(value) ? style.listIndent : style.indent;
  return { inline: '', below: indentLines(writeCollection(value, style), columns) };
}

export function writeCollection(value: Json[] | JsonObject, style: WritingStyle): string {
  const entries: [string | number, Json][] = Array.isArray(value) ? [...value.entries()] : pairsOf(value);
  return entries.map(([key, item]) => writeEntry(key, item, style)).join('');
}

/** A key with its value, or for a number a list item, in block style at column 0. */
export function writeEntry(key: string | number, value: Json, style: WritingStyle, quote?: Quote): string {
  const { inline, below } = writeValue(value, typeof key === 'number' ? 'dash' : 'key', style, quote);
  if (typeof key === 'number') return inline ? `- ${inline}\n${below}` : `-${below.slice(1)}`;
  return `${writeInline(key, style, false)}:${inline && ` ${inline}`}\n${below}`;
}

function pairsOf(map: JsonObject): [string, Json][] {
  return Object.entries(map).filter((pair): pair is [string, Json] => pair[1] !== undefined);
}
