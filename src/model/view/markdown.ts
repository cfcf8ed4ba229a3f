import { printable } from './terminal.js';

/** Markup, HTML, entities, mathematics, emoji, bare links, mentions, and references to issues. */
const ACTIVE = /[\\`*_~[\]<>&@#$]|:\/\/|www\.|:[\w+-]+:(?<!\d:\d\d:)|\bGH-\d/i;
/** GitLab's references to merge requests and milestones, and the keys of Jira's issues. */
const REFERENCE = /(?<!\d)%[\w"]|!\d|\b[A-Z][A-Z\d]+-\d/;
/** At the start of a line, these begin a list or a rule. */
const OPENER = /^([-+=]+|\d+[.)])$/;

/**
 * Text on one line that shows as itself in Markdown, also in a table's cell. A word that could do anything else
 * becomes code, since a backslash stops neither a mention nor a bare link.
 */
export function markdownText(text: string): string {
  const words = printable(text.replace(/\s+/g, ' ').trim()).split(' ');
  // Parsers disagree on a pipe within code, so it stands between two pieces.
  return words
    .map((word, index) => (index === 0 && OPENER.test(word) ? asCode(word) : word.split('|').map(inert).join('\\|')))
    .join(' ');
}

function inert(piece: string): string {
  const [, word = '', punctuation] = /^(.*?)([.,:;]?)$/.exec(piece)!;
  return ACTIVE.test(piece) || REFERENCE.test(piece) ? `${asCode(word)}${punctuation}` : piece;
}

function asCode(word: string): string {
  const longest = (word.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  return longest > 0 ? `${fence} ${word} ${fence}` : `${fence}${word}${fence}`;
}
