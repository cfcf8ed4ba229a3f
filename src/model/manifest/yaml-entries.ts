import { isMap, isNode, isScalar, isSeq, type Node, parseDocument } from 'yaml';
import type { Path } from './field-path.js';

/** The text of one map entry or list item in block style, from its key or dash to the end of its last line. */
export interface Entry {
  key: string | number;
  start: number;
  end: number;
  column: number;
  node: unknown;
}

function parseLayout(text: string): unknown {
  return parseDocument(text, { schema: 'failsafe', uniqueKeys: false }).contents;
}

/** The entries of a block collection. Anything else has none. */
export function entriesOf(node: unknown, text: string): Entry[] {
  const entry = (key: string | number, start: number, value: unknown): Entry => {
    const contentEnd = Math.max(start + 1, endOf(value));
    const end = text.indexOf('\n', contentEnd - 1) + 1 || text.length;
    return { key, start, end, column: start - text.lastIndexOf('\n', start) - 1, node: value };
  };
  if (isMap(node) && !node.flow) {
    return node.items.flatMap(({ key, value }) =>
      isScalar(key) ? [entry(String(key.value), key.range![0], value)] : [],
    );
  }
  if (isSeq(node) && !node.flow) {
    const dashes = dashesOf(node);
    return (node.items as Node[]).map((item, index) =>
      entry(index, dashes[index] ?? text.lastIndexOf('-', item.range![0] - 1), item),
    );
  }
  return [];
}

/** The entries along `path`, as far as block style goes, and the siblings among which the next would stand. */
export function followEntries(text: string, path: Path): { trail: Entry[]; siblings: Entry[] } {
  const trail: Entry[] = [];
  let siblings = entriesOf(parseLayout(text), text);
  for (const segment of path) {
    const entry = siblings.findLast(({ key }) => key === segment);
    if (!entry) break;
    if (trail.push(entry) < path.length) siblings = entriesOf(entry.node, text);
  }
  return { trail, siblings };
}

/** `lines` are shifted to the siblings' column already. They go after `previous`, or else first. */
export function insertEntry(text: string, lines: string, siblings: Entry[], previous?: Pick<Entry, 'end'>): string {
  const { start, column } = siblings[0]!;
  const indent = ' '.repeat(column);
  if (previous) return text.slice(0, previous.end) + indent + lines + text.slice(previous.end);
  return text.slice(0, start) + lines + indent + text.slice(start);
}

export function removeEntry(text: string, entry: Entry, siblings: Entry[]): string {
  const lineStart = entry.start - entry.column;
  if (text.slice(lineStart, entry.start).trim() === '') return text.slice(0, lineStart) + text.slice(entry.end);
  // The first key of a list item shares its line with the dash.
  return text.slice(0, entry.start) + text.slice(siblings[1]!.start);
}

/** Moves every line but the first, which starts wherever it is put. */
export function shiftLines(lines: string, columns: number): string {
  const terminated = lines.endsWith('\n') ? lines : `${lines}\n`;
  if (columns >= 0) return terminated.replace(/\n(?=[^\r\n])/g, `\n${' '.repeat(columns)}`);
  return terminated.replace(new RegExp(`\\n {0,${-columns}}`, 'g'), '\n');
}

/** Known only where the text was parsed with its tokens. A search for the dash can meet one in a comment or an anchor. */
function dashesOf({ srcToken }: Node): number[] {
  const tokens = srcToken?.type === 'block-seq' ? srcToken.items.flatMap(({ start }) => start) : [];
  return tokens.filter(({ type }) => type === 'seq-item-ind').map(({ offset }) => offset);
}

function endOf(node: unknown): number {
  if (isMap(node) && !node.flow) return Math.max(endOf(node.items.at(-1)?.key), endOf(node.items.at(-1)?.value));
  if (isSeq(node) && !node.flow) return endOf(node.items.at(-1));
  return isNode(node) ? node.range![1] : 0;
}
