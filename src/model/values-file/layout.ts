import { isCollection, isMap, isNode, isScalar, isSeq, type Node, parseAllDocuments } from 'yaml';
import { attemptSync } from '../../base/errors.js';
import type { Json } from '../manifest/json.js';
import { parseYaml } from '../manifest/yaml.js';
import { type Entry, entriesOf } from '../manifest/yaml-entries.js';
import { readWord } from '../manifest/yaml-schema.js';

/** Keys and indexes. */
export type Steps = readonly (string | number)[];

/** The documents that hold something, as Helm reads them. */
export function readDocuments(text: string, name: string): Json[] {
  return parseYaml(text, { name }).filter((document) => document !== null);
}

/** Undefined if an edit has broken it. */
export function tryReadDocuments(text: string): Json[] | undefined {
  return attemptSync(() => readDocuments(text, 'edited'));
}

/** Where each document stands in the text, empty ones too. */
export function layoutsOf(text: string): Node[] {
  const documents = parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false, keepSourceTokens: true });
  return documents.flatMap(({ contents }) => contents ?? []);
}

export function isNullNode(node: unknown): boolean {
  return isScalar(node) && node.type === 'PLAIN' && readWord(String(node.value)) === null;
}

export function isFlow(node: unknown): boolean {
  return isCollection(node) && node.flow === true;
}

/** The entries of a collection in either style, by the keys that Helm reads. One in flow style ends with its value. */
export function childrenOf(node: unknown, text: string): Entry[] {
  const entries = isFlow(node) ? flowEntriesOf(node, text) : entriesOf(node, text);
  const isPlainKey = ({ key, start }: Entry): boolean => typeof key === 'string' && !`"'`.includes(text[start]!);
  return entries.map((entry) => (isPlainKey(entry) ? { ...entry, key: String(readWord(String(entry.key))) } : entry));
}

function flowEntriesOf(node: unknown, text: string): Entry[] {
  const entry = (key: Entry['key'], first: Node, value: unknown): Entry => {
    const start = first.range![0];
    const end = (isNode(value) ? value : first).range![1];
    return { key, start, end, column: start - lineStartAt(text, start), node: value };
  };
  if (isSeq(node)) return node.items.flatMap((item, index) => (isNode(item) ? entry(index, item, item) : []));
  if (!isMap(node)) return [];
  return node.items.flatMap(({ key, value }) => (isScalar(key) ? entry(String(key.value), key, value) : []));
}

export function lineStartAt(text: string, position: number): number {
  return position === 0 ? 0 : text.lastIndexOf('\n', position - 1) + 1;
}

/** Where the line's `\n` stands. */
export function lineEndAt(text: string, position: number): number {
  return text.indexOf('\n', position);
}

export function beginsLine(text: string, position: number): boolean {
  return text.slice(lineStartAt(text, position), position).trim() === '';
}

export function splice(text: string, start: number, end: number, inserted: string = ''): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
