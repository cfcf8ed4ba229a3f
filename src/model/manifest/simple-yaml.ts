import type { Json, JsonObject } from './json.js';
import { readWord } from './yaml-schema.js';

const UNUSUAL_CHARACTER = /[^\n -~\xa1-\u2027\u202a-\ud7ff]|[^\S\n ]/;
const KEY = /^(\w[\w./-]{0,500}):(?: +|$)/;
const DASH = /^- +/;
const QUOTED = /^(?:"[^"\\]*"|'[^']*')$/;
const PLAIN_START = /^(?:[\w/.$(]|-[^ ])/;
const PLAIN_END = /: |:$| #/;
const FLOW_ITEM = /^ *("[^"\\]*"|\w[\w./-]*) *$/;
const DEEPEST = 50;

/**
 * Reads the YAML that most rendered objects are, several times faster than the full parser: block
 * maps and lists of one-line values and `|` texts. Anything else gives undefined, and is for the full parser.
 */
export function readSimpleYaml(text: string): JsonObject | undefined {
  if (UNUSUAL_CHARACTER.test(text)) return undefined;
  const lines = text.split('\n');
  let next = 0;
  // What is left of the current line, and its column: -1 at the end.
  let rest = '';
  let column = -1;

  function advance(): void {
    for (column = -1; column < 0 && next < lines.length; next++) {
      rest = lines[next]!.trim();
      if (rest !== '' && rest[0] !== '#') column = lines[next]!.indexOf(rest[0]!);
    }
  }

  function readBlock(depth: number): Json | undefined {
    if (depth > DEEPEST) return undefined;
    return DASH.test(rest) ? readList(column, depth) : readMap(column, depth);
  }

  function readMap(indent: number, depth: number): JsonObject | undefined {
    const map: JsonObject = {};
    while (column === indent) {
      const match = KEY.exec(rest);
      const key = match?.[1];
      if (!match || key === undefined || key === '__proto__' || readWord(key) !== key) return undefined;
      const inline = rest.slice(match[0].length);
      const scalar = inline === '|' || inline === '|-' ? readLiteral(indent, inline) : readScalar(inline);
      advance();
      const opens = column > indent || (column === indent && DASH.test(rest));
      const value = inline !== '' ? scalar : opens ? readBlock(depth + 1) : null;
      if (value === undefined) return undefined;
      map[key] = value;
    }
    return column > indent ? undefined : map;
  }

  function readLiteral(indent: number, header: string): string | undefined {
    const margin = lines[next]?.search(/\S/) ?? -1;
    if (margin <= indent || !text.endsWith('\n')) return undefined;
    const content: string[] = [];
    while (next < lines.length && lines[next]!.slice(0, margin).trim() === '')
      content.push(lines[next++]!.slice(margin));
    while (content.at(-1) === '') content.pop();
    return content.join('\n') + (header === '|' ? '\n' : '');
  }

  function readList(indent: number, depth: number): Json[] | undefined {
    const list: Json[] = [];
    for (let dash; column === indent && (dash = DASH.exec(rest)?.[0]);) {
      const inline = (rest = rest.slice(dash.length));
      column += dash.length;
      const opens = KEY.test(inline) || DASH.test(inline);
      if (!opens) advance();
      const item = opens ? readBlock(depth + 1) : readScalar(inline);
      if (item === undefined) return undefined;
      list.push(item);
    }
    return column > indent ? undefined : list;
  }

  advance();
  return column === 0 ? readMap(0, 0) : undefined;
}

function readScalar(text: string): Json | undefined {
  if (PLAIN_START.test(text)) return PLAIN_END.test(text) ? undefined : readWord(text);
  if (QUOTED.test(text)) return text.slice(1, -1);
  if (text[0] !== '[' || text.at(-1) !== ']') return text === '{}' ? {} : undefined;
  const items =
    text === '[]'
      ? []
      : text
          .slice(1, -1)
          .split(',')
          .map((item) => FLOW_ITEM.exec(item)?.[1]);
  return items.every((item) => item !== undefined) ? items.map((item) => readScalar(item)!) : undefined;
}
