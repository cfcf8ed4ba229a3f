import { attemptSync } from '../../../base/errors.js';
import { isBlank, isObject, type Json, type Value } from '../../../model/manifest/json.js';
import { parseYaml } from '../../../model/manifest/yaml.js';
import { readWord } from '../../../model/manifest/yaml-schema.js';
import { sortedKeys, UNKNOWN } from './go-values.js';

const NEEDS_QUOTES = /^[\s,[\]{}#&*!|>'"%@`]|^[-?:](\s|$)|^(---|\.\.\.)|: | #|[:\s]$/;
const TIME = /^\d{4}-\d\d?-\d\d?([Tt ]|$)|^[-+]?\d+(:[0-5]?\d)+$/;
const UNKNOWN_LINE = new RegExp(`^[ ]*${UNKNOWN}+[ ]*$\\n?`, 'gm');

/** As Helm's `toYaml`, but that it folds no long line. The layout matters where a ConfigMap holds the text. */
export function writeGoYaml(value: Value, indent: string = ''): string {
  if (!isBlock(value)) return scalar(value, `${indent}  `);
  if (Array.isArray(value))
    return value.map((item) => `- ${writeGoYaml(item, isBlock(item) ? `${indent}  ` : indent)}`).join(`\n${indent}`);
  const entries = sortedKeys(value).map((key) => {
    const item = value[key];
    const inner = isObject(item) && isBlock(item) ? `${indent}  ` : indent;
    return `${scalar(key, '')}:${isBlock(item) ? `\n${inner}` : ' '}${writeGoYaml(item, inner)}`;
  });
  return entries.join(`\n${indent}`);
}

function isBlock(value: Value): value is Extract<Json, object> {
  return typeof value === 'object' && !isBlank(value);
}

function scalar(value: Value, indent: string): string {
  if (typeof value !== 'string') return JSON.stringify(value ?? null);
  if (value.includes('\n') && !/ \n| $|\r|\n\n$/.test(value)) {
    const header = `|${/^\s/.test(value) ? '2' : ''}${value.endsWith('\n') ? '' : '-'}`;
    return `${header}\n${value.replace(/\n$/, '').replace(/^(?=.)/gm, indent)}`;
  }
  if (readWord(value) !== value || TIME.test(value) || /[\n\r\t]/.test(value)) return JSON.stringify(value);
  return NEEDS_QUOTES.test(value) ? `'${value.replaceAll("'", "''")}'` : value;
}

export function countUnknownLines(text: string): number {
  return text.match(UNKNOWN_LINE)?.length ?? 0;
}

/** Undefined if it is not YAML. A line that is wholly unknown is left out. */
export function readGoYaml(text: string): Value {
  return attemptSync(() => {
    const known = text.includes(UNKNOWN) ? text.replace(UNKNOWN_LINE, '') : text;
    return parseYaml(known.endsWith('\n') ? known : `${known}\n`, { name: 'A template' })[0] ?? null;
  });
}
