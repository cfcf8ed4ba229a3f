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

export function parseLayout(text: string): unknown {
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
    return (node.items as Node[]).map((item, index) => entry(index, text.lastIndexOf('-', item.range![0] - 1), item));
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

function endOf(node: unknown): number {
  if (isMap(node) && !node.flow) return Math.max(endOf(node.items.at(-1)?.key), endOf(node.items.at(-1)?.value));
  if (isSeq(node) && !node.flow) return endOf(node.items.at(-1));
  return isNode(node) ? node.range![1] : 0;
}
