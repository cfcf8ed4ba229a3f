import { bracketsAt, type Found } from './collections.js';
import { isDoubtfulKey, isPasswordKey, maskingRoleOf, wordsOf } from './key-names.js';
import { type TextSpan, spansMatching } from './spans.js';
import { lineBefore, lineEnd, quotedAt, wordAt } from './value-ends.js';
import { isNoSecret, isLikelyCredential, isPlaceholder, looksRandom } from './value-looks.js';

const NAME_AND_SPACE = /(?<![\w./:-])([a-zA-Z_][\w.-]+)["']?[ \t]+(?=[^\s=:(|<-])/g;
/** Directives whose first word names a variable or a header, and whose second is its value. */
const SETTER =
  /^\s*(?:\w*(?:set_?header|add_?header|_param|setenv|_value)|(?:request)?header(?: always)? (?:set|add)|http-request (?:set|add)-header|header(?:_up)?|env|set(?: -\w+)?|define|add|record|.* (?:set|config(?: --\w+)?))\s+["'$]?$/i;
/** Where nginx and Apache send a request. */
const FORWARDS = /^(?:(?:proxy|grpc|fastcgi|uwsgi|scgi|memcached)_pass|ProxyPass)/;
const SENTENCE = /^[A-Za-z]+(?:[.,]$|.*(?:\s(?:the|an?|of|to|for|is|that|with|in|on|from|as)\b|[a-z]\.$))/;
/** After "password", these go on with a sentence or with SQL. */
const PROSE =
  /^(?:is|was|are|were|has|have|must|should|will|can|cannot|may|for|to|of|in|on|from|and|or|not|the|a|an|that|with|by|as|if|used|authentication|changed?|reset|expired?|policy|file|varchar|text|char|string|int|do|then|represents|allows|defines|specifies)\b/i;

/** Lines whose layout alone says which part is the credential. */
const LAYOUTS = [
  // HAProxy, Redis Sentinel, Redis ACLs and .netrc.
  /\bstats auth [^\s:]{1,100}:(?<secret>\S+)/dg,
  /\bsentinel auth-pass \S{1,100} (?<secret>\S+)/dg,
  /(?<=^[ \t]{0,20}(?:user|ACL SETUSER) [^\n]{1,200} [>#])(?<secret>\S+)/dgim,
  /\blogin[ \t]+\S{1,100}[ \t]+password[ \t]+(?<secret>\S+)/dg,
  // PgBouncer's user list, .pgpass and Postfix's sasl_passwd.
  /^\[[\w-]{1,100}\.[\w.-]{1,200}\](?::\d+)?[ \t]+[^\s:]{1,200}:(?<secret>[^\r\n]+)/dgm,
  /^[ \t]{0,20}"[\w.@-]{1,100}"[ \t]+"(?<secret>[^\n]{1,500})"[ \t]*\r?$/dgm,
  /^[\w.*-]{1,200}:(?:\d{2,5}|\*):[\w*-]{1,100}:[\w.@*-]{1,100}:(?<secret>[^\r\n]+)/dgm,
];

/** `password x`, as in Fluentd, Fluent Bit, nginx, Apache, HAProxy, Redis, Mosquitto and Dockerfiles. */
export function findInDirectives(text: string, isFile: boolean): TextSpan[] {
  const spans = LAYOUTS.flatMap((layout) => spansMatching(layout, text, ({ secret }) => !isPlaceholder(secret!)));
  NAME_AND_SPACE.lastIndex = 0;
  for (let match = NAME_AND_SPACE.exec(text); match; match = NAME_AND_SPACE.exec(text)) {
    const [key, start] = [match[1]!, NAME_AND_SPACE.lastIndex];
    if (!isFile && !/^(?:requirepass|masterauth)$/.test(key)) continue;
    const found = text[start] === '{' ? blockOf(text, key, start) : valueOf(text, key, match.index, start);
    for (const span of found?.spans ?? []) spans.push(span);
    NAME_AND_SPACE.lastIndex = Math.max(found?.end ?? 0, start);
  }
  return spans;
}

/** HCL's `tokens { … }` and `variable "db_password" { … }`. */
function blockOf(text: string, key: string, start: number): Found | undefined {
  const isLabel = /variable "[\w-]+" +$/.test(lineBefore(text, start));
  const holdsCredentials = maskingRoleOf(key) === 'credential' && (isLabel || /^(?:tokens|passwords)$/.test(key));
  if (!holdsCredentials || text[start + 1] === '{') return undefined;
  return bracketsAt(text, key, start) ?? { spans: [], end: lineEnd(text, start) };
}

function valueOf(text: string, key: string, keyAt: number, start: number): Found | undefined {
  const isNamed = maskingRoleOf(key) === 'credential';
  if ((!isNamed && !isDoubtfulKey(key)) || FORWARDS.test(key)) return undefined;
  const only = (span: TextSpan): Found => ({ spans: [span], end: span[1] });
  const before = lineBefore(text, keyAt);
  const line = text
    .slice(start, start + 300)
    .split('\n')[0]!
    .trim();
  const isAlone = !/\s/.test(line);
  const isDirective = before.trim() === '' || SETTER.test(before) || (isAlone && /^\s*#+\s*$/.test(before));
  const quoted = isDirective ? quotedAt(text, start) : undefined;
  const word = quoted ? text.slice(...quoted) : line.split(/\s/)[0]!.replace(/[;,.]$/, '');
  if (!isNamed) return isDirective && isLikelyCredential(key, word) ? only(quoted ?? wordAt(text, start)) : undefined;
  if (isNoSecret(key, word) || /^["']?(?:\$[({]|\{\{)|^[\\&>#]+$/.test(word)) return undefined;
  if (quoted) return /^\s*\{/.test(text.slice(quoted[1] + 1, quoted[1] + 10)) ? undefined : only(quoted);
  if (isDirective) {
    const isProse = SENTENCE.test(line) || (!isAlone && (PROSE.test(word) || wordsOf(key) === 'secret'));
    return isProse && !looksRandom(word) ? undefined : only([start, lineEnd(text, start)]);
  }
  // Within a line, it takes a name that no sentence has, or a word that none has.
  const isKeyword =
    /^(?:insecure-password|requirepass|masterauth)$/.test(key) && !PROSE.test(word) && !before.endsWith('"');
  const isChosen = isPasswordKey(key) && /^[^"'(]*\d/.test(word) && /[a-z]/i.test(word);
  const isValue = word.length >= 6 && (isChosen || looksRandom(word)) && !word.includes('/');
  return isKeyword || isValue ? only(wordAt(text, start)) : undefined;
}
