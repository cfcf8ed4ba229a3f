import type { Scalar } from 'yaml';
import type { Json } from '../manifest/json.js';
import { keptLines } from '../manifest/line-diff.js';
import { lineEndAt, splice } from './layout.js';
import { linesIn } from './line-ends.js';
import { blockHeaderOf, quoteOf, writeInline, type WritingStyle } from './writing-style.js';

const MOST_PLACES_TRIED = 20;

export function isBlockText({ type }: Scalar): boolean {
  return type === 'BLOCK_LITERAL' || type === 'BLOCK_FOLDED';
}

/** Ways to write one scalar over another in the style that it has, the best first. */
export function* overwriteScalar(
  text: string,
  node: Scalar,
  value: Exclude<Json, object>,
  style: WritingStyle,
  inFlow: boolean,
): Generator<string> {
  const [start, end] = node.range!;
  const source = text.slice(start, end);
  if (typeof value === 'string' && node.type === 'BLOCK_LITERAL') yield* editBlockLines(text, node, value);
  if (typeof value === 'string' && source.includes('\n')) yield* editWords(text, node, value);
  if (isBlockText(node) || source === '') return;
  const quote = quoteOf(node);
  const wantsBlock = typeof value === 'string' && /\n./.test(value) && style.blocks && !inFlow;
  if (wantsBlock && !(quote && source.includes('\\n'))) return;
  const isOctal = /^0[0-7]+$/.test(source) && typeof value === 'number' && Number.isSafeInteger(value) && value > 0;
  yield splice(text, start, end, isOctal ? `0${value.toString(8)}` : writeInline(value, style, inFlow, quote));
}

/** The lines that stay keep their bytes, also a blank one that has spaces in it. */
function* editBlockLines(text: string, node: Scalar, value: string): Generator<string> {
  const [start, end] = node.range!;
  const bodyStart = lineEndAt(text, start) + 1;
  const body = linesIn(text.slice(bodyStart, end));
  const [old, fresh] = [String(node.value), value].map((side) => side.replace(/\n$/, '').split('\n'));
  const first = old!.findIndex((line) => line !== '');
  if (first < 0 || body[first] === undefined) return;
  const indent = ' '.repeat(body[first].length - old![first]!.length);
  const kept = new Map(keptLines(old!, fresh!).map(([from, to]) => [to, body[from]]));
  const lines = fresh!.map((line, index) => `${kept.get(index) ?? (line && indent + line)}\n`);
  const edited = splice(text, bodyStart, end, lines.join(''));
  yield edited;
  const header = blockHeaderOf(value);
  if (header) yield edited.slice(0, start) + edited.slice(start).replace(/^\|[-+\d]*/, header);
}

/** A folded text has other lines in the file than in the value, so the words that changed are sought there. */
function* editWords(text: string, node: Scalar, value: string): Generator<string> {
  const [old, fresh] = [String(node.value), value].map((side) => side.split(/(?<=\s)|(?=\s)/)) as [string[], string[]];
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  // At least one old word is left to seek.
  while (head < shorter - 1 && old[head] === fresh[head]) head++;
  while (head + tail < shorter - 1 && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const [from, to] = [old, fresh].map((words) => words.slice(head, words.length - tail).join('')) as [string, string];
  const [start, end] = node.range!;
  let at = text.indexOf(from, start);
  for (let tried = 0; tried < MOST_PLACES_TRIED && at >= 0 && at + from.length <= end; tried++) {
    yield splice(text, at, at + from.length, to);
    at = text.indexOf(from, at + 1);
  }
}
