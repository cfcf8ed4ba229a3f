import { isBlank, type Json, type Value } from './json.js';
import { keptLines, type LinePair } from './line-diff.js';
import { readWord } from './yaml-schema.js';

const PLAIN = /^(?:[\w/(.$]|--?\w)(?:[\w/().,$=@%+*?&-]|:(?=\S)| (?=[\w(/-]))*$/;

/** Lines that were removed and added in one place: from `start` up to `end`. */
interface Edit {
  start: LinePair;
  end: LinePair;
}

/** Unified diff hunks of two values, written as YAML with sorted keys. Mask them first. */
export function unifiedDiff(before: Value, after: Value, context: number): string {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  return writeHunks(old, fresh, keptLines(old, fresh), context);
}

/** Unified diff hunks of two texts, in which the lines of `kept` count as unchanged. */
export function writeHunks(old: string[], fresh: string[], kept: readonly LinePair[], context: number): string {
  const hunks: Edit[][] = [];
  let start: LinePair = [0, 0];
  for (const end of [...kept, [old.length, fresh.length] as LinePair]) {
    if (end[0] > start[0] || end[1] > start[1]) {
      const last = hunks.at(-1);
      if (last && start[0] - last.at(-1)!.end[0] <= 2 * context) last.push({ start, end });
      else hunks.push([{ start, end }]);
    }
    start = [end[0] + 1, end[1] + 1];
  }
  return hunks.flatMap((edits) => writeHunk(edits, old, fresh, context)).join('\n');
}

function writeHunk(edits: readonly Edit[], old: string[], fresh: string[], context: number): string[] {
  const [first, last] = [edits[0]!.start, edits.at(-1)!.end];
  const [above, below] = [Math.min(context, first[0]), Math.min(context, old.length - last[0])];
  const range = (side: 0 | 1): string => {
    const lines = last[side] - first[side] + above + below;
    // An empty range is named by the line before it.
    return `${first[side] - above + (lines === 0 ? 0 : 1)},${lines}`;
  };
  const marked = (mark: string, lines: string[], from: number, to: number): string[] =>
    lines.slice(from, to).map((line) => mark + line);
  return [
    `@@ -${range(0)} +${range(1)} @@`,
    ...marked(' ', old, first[0] - above, first[0]),
    ...edits.flatMap(({ start, end }, index) => [
      ...marked('-', old, start[0], end[0]),
      ...marked('+', fresh, start[1], end[1]),
      ...marked(' ', old, end[0], edits[index + 1]?.start[0] ?? end[0] + below),
    ]),
  ];
}

function linesOf(value: Value): string[] {
  return value === undefined ? [] : write(value, '', '').split('\n').slice(0, -1);
}

/**
 * YAML for reading, after `lead` on its first line. With a library's writer, which weighs every style
 * for every text, writing took longer than all the rest of a large diff.
 */
function write(value: Json, lead: string, indent: string): string {
  if (!isCollection(value)) return `${lead}${writeScalar(value, indent)}\n`;
  const start = (index: number): string => (index === 0 ? lead : indent);
  const inner = `${indent}  `;
  if (Array.isArray(value)) return value.map((item, index) => write(item, `${start(index)}- `, inner)).join('');
  return Object.keys(value)
    .sort()
    .map((key, index) => {
      const [head, item] = [`${start(index)}${writeText(key)}:`, value[key] ?? null];
      return write(item, isCollection(item) ? `${head}\n${inner}` : `${head} `, inner);
    })
    .join('');
}

function isCollection(value: Json): value is Exclude<Json, string | number | boolean | null> {
  return typeof value === 'object' && !isBlank(value);
}

function writeScalar(value: Json, indent: string): string {
  if (typeof value !== 'string') return JSON.stringify(value);
  if (!/\n./.test(value) || !/\S/.test(value)) return writeText(value);
  // A file in a ConfigMap keeps its lines, so that the diff shows only those that changed.
  const header = `|${/^\s/.test(value) ? '2' : ''}${!value.endsWith('\n') ? '-' : value.endsWith('\n\n') ? '+' : ''}`;
  return [header, ...value.replace(/\n$/, '').split('\n')].join(`\n${indent}`);
}

function writeText(text: string): string {
  return text.length < 1000 && PLAIN.test(text) && readWord(text) === text ? text : JSON.stringify(text);
}
