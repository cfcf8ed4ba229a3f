import { blockBelow, bracketsAt, type Found } from './collections.js';
import { isDoubtfulKey, isPasswordKey, maskingRoleOf, wordsOf } from './key-names.js';
import { endOf, matchAt, type TextSpan } from './spans.js';
import { joinedLineEnd, lineBefore, lineEnd, linesBelow, quotedAt, wordAt } from './value-ends.js';
import { isNoSecret, isLikelyCredential, isPlaceholder } from './value-looks.js';

/** A key and what assigns to it, in properties, INI, TOML, HCL, JSON, YAML, XML attributes, shells, URLs and code. */
const SETTING = /(?<![\w.-])([\w.-]{2,})((?: ?["'])?\]?[ \t]{0,80}(?:=>|[:?+]?=(?![=~])|:(?!:|\/\/))[ \t]*)/g;
const STARTS_LINE = /^([ \t]*(?:- +)*)(?:[#;]+ *|(?:export|set|ENV|ARG) +)?["']?(?:[\w.-]+\/)?$/;
const FIRST_WORD =
  /(?:(?:Bearer|Basic|Token) )?(?:\$?\{\{[^\n]{0,200}?\}\}|\{\{ |\$[({][^\n)}]{0,200}[)}]|<[^\n>]{0,200}>|[^\s,;&"'\\]){0,300}/iy;
/** Code that fetches a credential, and a YAML alias or tag. */
const EXPRESSION =
  /(?:new |await )?[a-zA-Z_][a-zA-Z_.:]{2,80}(?:\((?=["')]|[a-zA-Z_.]{1,80}[,)(])|\[["'])|(?:process\.env|os\.environ|var|local|data|self|this|config|settings|env|secrets)\.[a-zA-Z_.]{1,200}[,;]?(?!\S)|\$\(|\*[a-z_-]{1,80}(?!\S)|![A-Za-z_]{1,40} /y;
const NAME = /["']?([\w.-]{2,200})["']?/y;
const LITERAL_PREFIX = /(?:[bruf@]|&[\w-]{1,80} +|!!\w{1,20} +)(?=["'|>])/y;
const HEREDOC = /<<[-~]?["']?(\w{1,80})["']?\r?\n/y;
const ENDS_LINE = /\r?\n/y;
const ENDS_YAML_LINE = /(?:&[\w-]{1,80})?\r?\n|#/y;
/** Not a comment, an operator or another setting. */
const MORE_WORDS = / {1,20}\w[^\s=]{0,100}(?!\S)/y;
const IN_QUERY = /[^\s&"'<>]*/y;
const IN_CONNECTION_STRING = /[^\r\n;"]*/y;
const IN_BRACES = /[^\r\n,}]*/y;
const IN_DEFAULT = /[^\r\n}]*/y;
const SCHEME = /(?:Bearer|Basic|Token|Digest|ApiKey) +/iy;
/** How far the name and the value of a pair may stand apart. */
const PAIR_CHARACTERS = 200;

interface Setting {
  key: string;
  keyAt: number;
  separator: string;
  valueAt: number;
}

/** A setting, and what stands around it. */
interface Reading extends Setting {
  text: string;
  isFile: boolean;
  /** On its line, before the key. */
  before: string;
  /** Where the value starts, past a tag or an anchor. */
  start: number;
  word: string;
  /** Undefined unless the key starts a line of a file. */
  indent: number | undefined;
}

/** The values of settings that are named like a credential. In a message, a value ends with its word. */
export function findInSettings(text: string, isFile: boolean): TextSpan[] {
  const spans: TextSpan[] = [];
  // In `name: DB_PASSWORD` and `value: …`, the one says what the other is. Either may come first.
  let named: { key: string; at: number } | undefined;
  let unnamed: Setting | undefined;
  SETTING.lastIndex = 0;
  for (let match = SETTING.exec(text); match; match = SETTING.exec(text)) {
    let setting: Setting = { key: match[1]!, keyAt: match.index, separator: match[2]!, valueAt: SETTING.lastIndex };
    if (/^(?:name|key)$/i.test(setting.key)) {
      const key = matchAt(NAME, text, setting.valueAt)?.[1] ?? '';
      const isPaired = unnamed && isSameItem(text, unnamed.valueAt, setting.keyAt);
      if (isPaired) for (const span of readSetting(text, { ...unnamed!, key }, isFile)?.spans ?? []) spans.push(span);
      [named, unnamed] = [isPaired ? undefined : { key, at: setting.valueAt }, undefined];
    } else if (/^(?:value|default|defaultValue)$/i.test(setting.key)) {
      if (named && isSameItem(text, named.at, setting.keyAt)) setting = { ...setting, key: named.key };
      else unnamed = setting;
      named = undefined;
    }
    const found = readSetting(text, setting, isFile);
    for (const span of found?.spans ?? []) spans.push(span);
    if (found && found.end > setting.valueAt) [SETTING.lastIndex, unnamed] = [found.end, undefined];
  }
  return spans;
}

function isSameItem(text: string, from: number, to: number): boolean {
  return to - from < PAIR_CHARACTERS && !/\n\s*- |[}>][\s,]*[{<]|\]\.|\n\[/.test(text.slice(from, to));
}

function readSetting(text: string, setting: Setting, isFile: boolean): Found | undefined {
  const { key, keyAt, separator } = setting;
  const isNamed = maskingRoleOf(key) === 'credential';
  if (!isNamed && !isDoubtfulKey(key)) return undefined;
  const before = lineBefore(text, keyAt);
  const start = endOf(LITERAL_PREFIX, text, setting.valueAt);
  const word = matchAt(FIRST_WORD, text, start)![0];
  const indent = isFile ? STARTS_LINE.exec(before)?.[1]!.length : undefined;
  if (isNamed && before.endsWith('${')) return shellDefault(text, setting);
  if (separator === ':' && word !== '' && !isTightSetting(key, before, word)) return undefined;
  // In a message, `Secret/db-password: …` names an object.
  if (before.endsWith('/') && separator.includes(':') && indent === undefined) return undefined;
  const reading = { ...setting, text, isFile, before, start, word, indent };
  const quoted = quotedAt(text, start);
  if (quoted) return readQuoted(reading, quoted, isNamed);
  if (isNamed) return readStructure(reading) ?? readPlain(reading);
  const value = /cookie$/i.test(key) ? text.slice(start, start + 300).split('\n')[0]! : word;
  const isInQuery = key === 'key' && /[?&]$/.test(before) && value.length >= 8 && !isNoSecret(key, value);
  return isInQuery || isLikelyCredential(key, value) ? only(plainValue(reading)) : undefined;
}

function only(span: TextSpan): Found {
  return { spans: [span], end: span[1] };
}

function readQuoted(reading: Reading, quoted: TextSpan, isNamed: boolean): Found | undefined {
  const { text, key, separator, before, start, indent } = reading;
  const value = text.slice(...quoted);
  // The quote may close a text that ends with the key, as in `echo "Password: " x`.
  if (/^(?:[\s),;+]|$)/.test(value) && isWithinQuotes(before, separator, text[start]!)) return undefined;
  if (isNamed ? isNoSecret(key, value) || /^\$\(|^cat /.test(value) : !isLikelyCredential(key, value)) return undefined;
  // In a properties file, quotes are part of the value.
  const goesOn = indent !== undefined && key.includes('.') && matchAt(MORE_WORDS, text, quoted[1] + 1);
  return only(goesOn ? [start, lineEnd(text, start)] : quoted);
}

/** A value in brackets, or on the lines below its key. */
function readStructure({ text, key, separator, start, word, indent }: Reading): Found | undefined {
  if (/^[[{]/.test(word) && !isPlaceholder(word))
    return bracketsAt(text, key, start) ?? only([start, lineEnd(text, start)]);
  const heredoc = matchAt(HEREDOC, text, start);
  if (heredoc) {
    const from = start + heredoc[0].length;
    return only([from, linesBelow(text, from - 1, (line) => line.text.trim() !== heredoc[1]).at(-1)?.end ?? from]);
  }
  const endsLine = matchAt(separator.includes(':') ? ENDS_YAML_LINE : ENDS_LINE, text, start);
  return endsLine && indent !== undefined ? blockBelow(text, key, lineEnd(text, start), indent) : undefined;
}

function readPlain(reading: Reading): Found | undefined {
  const { text, key, start, word, indent } = reading;
  if (word === '' && !/\S{2}/.test(text.slice(start, start + 2))) return undefined;
  if (isPlaceholder(word) || matchAt(EXPRESSION, text, start) || text.startsWith('\\"', start)) return undefined;
  // A switch or a number can also be how a password starts.
  const rest = text.slice(start + word.length, start + word.length + 100);
  const goesOn = /^[,;&][^\s=]+(?!\S)/.test(rest) || (indent !== undefined && matchAt(MORE_WORDS, rest, 0));
  const isOrdinary = word !== '' && !goesOn && isNoSecret(key, word.replace(/(?<=\w)[.)}\]]+$/, ''));
  return isOrdinary ? undefined : only(plainValue(reading));
}

/** `${DB_PASSWORD:-…}` in a shell, and `${db.password:…}` in Spring. */
function shellDefault(text: string, { key, valueAt }: Setting): Found | undefined {
  const start = valueAt + Number(text[valueAt] === '-');
  const end = endOf(IN_DEFAULT, text, start);
  const value = text.slice(start, end);
  return { spans: /^["']?[$?+]/.test(value) || isNoSecret(key, value) ? [] : [[start, end]], end };
}

/** With no space after the colon, it is more often an image, a host with its port, or an ARN. */
function isTightSetting(key: string, before: string, value: string): boolean {
  const isSure = isPasswordKey(key) || /(authorization|api ?key|token)$/.test(wordsOf(key));
  return isSure && !/[/:@]$/.test(before) && !/^(?:v?\d+(?:[./-]|$)|latest$)/.test(value);
}

function isWithinQuotes(before: string, separator: string, quote: string): boolean {
  return !separator.includes(quote) && before.length < 120 && before.split(quote).length % 2 === 0;
}

/** Where a value without quotes ends, by what stands around it. */
function plainValue({ text, keyAt, separator, valueAt: start, before, indent, isFile }: Reading): TextSpan {
  const lead = before.at(-1) ?? '';
  if ((lead === '"' || lead === "'") && !separator.includes(lead)) return [start, quotedAt(text, keyAt - 1)![1]];
  if (indent !== undefined) {
    const end = joinedLineEnd(text, start);
    const isYaml = separator.includes(':');
    return [start, (isYaml && linesBelow(text, end, (line) => line.indent > indent).at(-1)?.end) || end];
  }
  if (separator === '=' && /(?:[?&]|&amp;)$/.test(before)) return [start, endOf(IN_QUERY, text, start)];
  if (/=[^;]*; ?(?:\w+ )?$/.test(before) && isFile) return [start, endOf(IN_CONNECTION_STRING, text, start)];
  if (separator === '=' || !isFile) return [start, wordAt(text, endOf(SCHEME, text, start))[1]];
  return [
    start,
    /\{[^}]*$/.test(before) || /["']/.test(separator) ? endOf(IN_BRACES, text, start) : lineEnd(text, start),
  ];
}
