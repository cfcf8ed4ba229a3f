import { structuredPatch } from 'diff';
import { isBlank, type Json, type Value } from './json.js';
import { readWord } from './yaml-schema.js';

/** Past this many edits the search for the shortest diff is slow, and its result no easier to read. */
const MOST_EDITS = 500;
const PLAIN = /^(?:[\w/(.$]|--?\w)(?:[\w/().,$=@%+*?&-]|:(?=\S)| (?=[\w(/-]))*$/;

/** Unified diff hunks of two values, written as YAML with sorted keys. Mask them first. */
export function unifiedDiff(before: Value, after: Value, context: number): string {
  const [old, fresh] = [before, after].map((value) => (value === undefined ? '' : write(value, '', ''))) as [
    string,
    string,
  ];
  const patch = structuredPatch('', '', old, fresh, '', '', { context, maxEditLength: MOST_EDITS });
  if (!patch) return (old.replace(/.*\n/g, '-$&') + fresh.replace(/.*\n/g, '+$&')).trimEnd();
  // An empty range is named by the line before it.
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  return patch.hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines,
    ])
    .join('\n');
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
