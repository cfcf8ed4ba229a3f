import { keptLines } from '../manifest/line-diff.js';

const BOM = '\ufeff';
const LINE_END = /\r\n|\r|\n/g;

/** Without a byte order mark, and with `\n` after every line. The editor works on this. */
export function withPlainLineEnds(text: string): string {
  const plain = text.replace(/^\ufeff/, '').replace(LINE_END, '\n');
  return plain === '' || plain.endsWith('\n') ? plain : `${plain}\n`;
}

export function linesIn(plain: string): string[] {
  return plain.split('\n').slice(0, -1);
}

/** Gives each line that stays the end that it had in `original`, and a new line that of the line before it. */
export function withLineEndsOf(original: string, edited: string): string {
  const ends = original.match(LINE_END) ?? [];
  const lines = linesIn(edited);
  const before = linesIn(withPlainLineEnds(original));
  const kept = new Map(keptLines(before, lines).map(([old, fresh]) => [fresh, ends[old]]));
  let end = ends[0] ?? '\n';
  const text = lines.map((line, index) => line + (end = kept.get(index) ?? end)).join('');
  const lacksLastEnd = before.length > ends.length && lines.at(-1) !== '';
  return (original.startsWith(BOM) ? BOM : '') + (lacksLastEnd ? text.slice(0, -end.length) : text);
}
