import { roleWithin } from './key-names.js';
import { endOf, matchAt, type TextSpan } from './spans.js';
import { lineBefore, lineEnd, linesBelow, quotedAt } from './value-ends.js';
import { isCredential, isNoSecret, isLikelyCredential } from './value-looks.js';

/** What a reader of a value found, and where it stopped. Going on from there keeps the whole search linear. */
export interface Found {
  spans: TextSpan[];
  end: number;
}

/** In place of a key's name, where no entry is an ordinary setting. */
const EVERY_ENTRY = '';
const SECRET_DATA = /(?<![\w-])(?:data|stringData)"?: */g;
const ENTRY = /^(?:- +)*(?:["']?([\w./@-]+)["']? *:(?: +|$))?/;
const BARE = /[^\s,[\]{}"'`:=]*/y;
const BARE_VALUE = /[^\r\n,[\]{}]*/y;
const ASSIGNS = /[ \t]*(?:=>|=|:)[ \t]*/y;

/** Whether an entry of a list or map that stands under a credential's name holds one. An item of a list has no key. */
function isSecretEntry(parent: string, key: string | undefined, value: string): boolean {
  if (parent === EVERY_ENTRY) return true;
  if (key === undefined) return !isNoSecret(parent, value);
  const role = roleWithin(parent, key);
  return role === 'reference' ? isLikelyCredential(key, value) : !isNoSecret(key, value);
}

/** The values of the YAML block under `key`, whose line ends at `index`. */
export function blockBelow(text: string, key: string, index: number, indent: number): Found {
  const lines = linesBelow(
    text,
    index,
    (line) => line.indent > indent || (line.indent === indent && /^- /.test(line.text)),
  );
  const spans: TextSpan[] = [];
  // Deeper than `indent`, lines are all of one sort: the text of a secret, or the parts of a reference.
  let within: { indent: number; isSecret: boolean } | undefined;
  for (const line of lines) {
    const start = line.end - line.text.length;
    if (within && line.indent <= within.indent) within = undefined;
    if (within?.isSecret) spans.push([start, line.end]);
    if (within?.isSecret || line.text.startsWith('#')) continue;
    const [lead, name] = ENTRY.exec(line.text)!;
    const value = line.text.slice(lead.length).trimEnd();
    const bare = value.replace(/^(["'])(.*)\1$/, '$2');
    const depth = line.indent + /^[- ]*/.exec(line.text)![0].length * Number(name !== undefined);
    if (/^[|>][-+\d]*$/.test(value)) within = { indent: depth, isSecret: true };
    else if (value === '' && name && roleWithin(key, name) === 'reference')
      within ??= { indent: depth, isSecret: false };
    else if (/^(?:\[\]|\{\})$/.test(value)) continue;
    else if (within ? name && isCredential(name, bare) : isSecretEntry(key, name, bare))
      spans.push([start + lead.length, line.end]);
  }
  return { spans, end: lines.at(-1)?.end ?? index };
}

/** The values within the brackets that open at `start`. Undefined where they turn out to be part of a plain value. */
export function bracketsAt(text: string, key: string, start: number): Found | undefined {
  const spans: TextSpan[] = [];
  let [depth, index, last] = [0, start, ''];
  let name: string | undefined;
  do {
    const character = text[index]!;
    if (character === '\n' && !/[[{,]/.test(last) && name === undefined && spans.length <= 1 && !continues(text, index))
      return undefined;
    if (/[\s,[\]{}]/.test(character)) {
      depth += Number('[{'.includes(character)) - Number(']}'.includes(character));
      if (character === ',' || character === '{') name = undefined;
      if (character.trim()) last = character;
      index++;
      continue;
    }
    const quoted = quotedAt(text, index);
    const afterWord = quoted ? quoted[1] + 1 : endOf(BARE, text, index);
    const assigns = matchAt(ASSIGNS, text, afterWord)?.[0];
    // `[user:password]` is a list of one value.
    if (assigns && (quoted || assigns.endsWith(' '))) {
      name = text.slice(...(quoted ?? [index, afterWord]));
      index = afterWord + assigns.length;
    } else {
      const span: TextSpan = quoted ?? [index, Math.max(index + 1, endOf(BARE_VALUE, text, index))];
      if (isSecretEntry(key, name, text.slice(...span).trim())) spans.push(span);
      index = quoted ? afterWord : span[1];
    }
    last = '';
  } while (depth > 0 && index < text.length);
  // As in `{cipher}…`.
  if (/[^\s,;)\]}"'\\.]/.test(text[index] ?? ' ')) spans.push([start, (index = lineEnd(text, index))]);
  return { spans, end: index };
}

/** The data of a Secret whose manifest stands within a text. */
export function findInSecrets(text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  let offset = 0;
  for (const document of text.includes('Secret') ? text.split(/(?<=\n---)/) : []) {
    SECRET_DATA.lastIndex = /\bkind"?: *"?Secret\b/.test(document) ? 0 : document.length;
    for (let match = SECRET_DATA.exec(document); match; match = SECRET_DATA.exec(document)) {
      const start = SECRET_DATA.lastIndex;
      const found =
        document[start] === '{'
          ? bracketsAt(document, EVERY_ENTRY, start)
          : blockBelow(document, EVERY_ENTRY, start, lineBefore(document, match.index).length);
      for (const [from, to] of found?.spans ?? []) spans.push([offset + from, offset + to]);
      SECRET_DATA.lastIndex = found?.end ?? lineEnd(document, start);
    }
    offset += document.length;
  }
  return spans;
}

/** Whether the next line closes the brackets or has another entry. */
function continues(text: string, index: number): boolean {
  return /^\s*[\]}"']|^\s+\w+ = /.test(text.slice(index, index + 200));
}
