import { endOf, matchAt, type TextSpan } from './spans.js';

const REST_OF_LINE = /[^\r\n]*/y;
const NEXT_LINE = /(?:\r?\n[ \t]*(?=\r?\n)){0,50}\r?\n([ \t]*)([^\r\n]*)/y;
const WORD = /\S*/y;
/** What follows a closing quote in a shell still belongs to the word. */
const JOINED = /[^\s,;:)\]}>/&|.\\"'`]\S{0,200}/y;

export function lineEnd(text: string, index: number): number {
  return endOf(REST_OF_LINE, text, index);
}

/** The end of the line, and of those that a backslash joins to it. */
export function joinedLineEnd(text: string, index: number): number {
  let end = lineEnd(text, index);
  while (text[end - 1] === '\\' && end < text.length) end = lineEnd(text, end + (text[end] === '\r' ? 2 : 1));
  return end;
}

/** What stands before `index` on its line, as far back as a key's indentation can reach. */
export function lineBefore(text: string, index: number): string {
  const before = text.slice(Math.max(0, index - 120), index);
  return before.slice(before.lastIndexOf('\n') + 1);
}

export interface Line {
  indent: number;
  /** Without the indentation. */
  text: string;
  end: number;
}

/** The lines after the one that ends at `index`, for as long as they `belong`. Empty lines are passed over. */
export function linesBelow(text: string, index: number, belongs: (line: Line) => boolean): Line[] {
  const lines: Line[] = [];
  for (let match = matchAt(NEXT_LINE, text, index); match; match = matchAt(NEXT_LINE, text, index)) {
    index += match[0].length;
    const line = { indent: match[1]!.length, text: match[2]!, end: index };
    if (line.text === '' || !belongs(line)) break;
    lines.push(line);
  }
  return lines;
}

/** What stands within the quotes that open at `start`. A quote that is never closed ends with its line. */
export function quotedAt(text: string, start: number): TextSpan | undefined {
  const mark = text[start];
  if (mark !== '"' && mark !== "'" && mark !== '`') return undefined;
  const quote = text.startsWith(mark.repeat(3), start) ? mark.repeat(3) : mark;
  const from = start + quote.length;
  for (let end = text.indexOf(quote, from); end >= 0; end = text.indexOf(quote, end + 1)) {
    let slashes = 0;
    while (text[end - slashes - 1] === '\\') slashes++;
    if (slashes % 2 === 1) continue;
    // SQL, YAML and CSV write a quote within quotes twice.
    if (quote === mark && text[end + 1] === mark) end++;
    else {
      const joined = matchAt(JOINED, text, end + quote.length)?.[0];
      return [from, joined ? end + quote.length + joined.length : end];
    }
  }
  return [from, lineEnd(text, from)];
}

/** A word of a command line: what its quotes hold, or all up to the next space that no backslash escapes. */
export function wordAt(text: string, start: number): TextSpan {
  const quoted = quotedAt(text, start);
  if (quoted) return quoted;
  let end = endOf(WORD, text, start);
  while (text[end - 1] === '\\' && text[end] === ' ') end = endOf(WORD, text, end + 1);
  // These close the quotes or the sentence around it.
  while (end > start + 1 && '"\',;'.includes(text[end - 1]!)) end--;
  return [start, end];
}
