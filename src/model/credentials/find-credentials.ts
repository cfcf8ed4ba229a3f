import { findInAddresses } from './addresses.js';
import { findInSecrets } from './collections.js';
import { findInCommands } from './commands.js';
import { findInDirectives } from './directives.js';
import { findInSettings } from './settings.js';
import type { TextSpan } from './spans.js';
import { findInStatements } from './statements.js';
import { findTokens } from './tokens.js';

/** `content` is what a field holds, such as a file or a command line. A `message` is prose that may quote some. */
export type TextKind = 'content' | 'message';

const QUOTED = /"(?:[^"\\\n]|\\.?)*"?|'[^'"\n]{0,2000}\\n[^'"\n]{0,2000}'/g;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\', '/': '/' };
/** How often a file can be quoted within another. */
const MOST_NESTING = 3;

/** The credentials that a text gives away by its own format. Each search takes time in proportion to the text. */
export function findCredentials(text: string, kind: TextKind): TextSpan[] {
  if (text.length < 6) return [];
  if (!/[\s:=<(/]/.test(text)) return findTokens(text);
  // What is masked stays as it is, and so keeps saying whether it changed.
  return searchNested(text, kind, MOST_NESTING).filter(
    ([start]) => !/^\((?:masked|hidden)[,)]/.test(text.slice(start, start + 8)),
  );
}

/** A file can be quoted within a file, or in an error. */
function searchNested(text: string, kind: TextKind, depth: number): TextSpan[] {
  const spans = search(text, kind === 'content' || text.includes('\n'));
  for (const { 0: quoted, index } of depth > 0 && text.includes('\\') ? text.matchAll(QUOTED) : []) {
    if (!/\\["n]/.test(quoted)) continue;
    const { plain, offsets } = unescape(quoted.slice(1, quoted.endsWith(quoted[0]!) ? -1 : undefined));
    for (const [start, end] of searchNested(plain, kind, depth - 1))
      spans.push([index + 1 + offsets[start]!, index + 1 + offsets[Math.min(end, plain.length)]!]);
  }
  return spans;
}

/** `offsets` gives for each character, and for the end, where it stood. */
function unescape(text: string): { plain: string; offsets: number[] } {
  const offsets: number[] = [];
  let plain = '';
  for (let index = 0; index < text.length; index++) {
    offsets.push(index);
    const escaped = text[index] === '\\' ? ESCAPES[text[index + 1] ?? ''] : undefined;
    plain += escaped ?? text[index]!;
    if (escaped) index++;
  }
  offsets.push(text.length);
  return { plain, offsets };
}

function search(text: string, isFile: boolean): TextSpan[] {
  return [
    findTokens(text),
    findInAddresses(text),
    findInSettings(text, isFile),
    findInStatements(text),
    findInCommands(text),
    findInDirectives(text, isFile),
    findInSecrets(text),
  ].flat();
}
