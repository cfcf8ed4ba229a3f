import { maskingRoleOf } from './key-names.js';
import { type TextSpan, spansMatching } from './spans.js';
import { quotedAt, wordAt } from './value-ends.js';
import { isCredential, isNoSecret } from './value-looks.js';

const SQL =
  /\b(?:PASSWORD(?: FOR [^\s=]{1,200} ?=)?[\s(]{1,40}(?=[EN]?')|PASSWORD\s{1,40}(?=")|(?<=[,(] ?)(?:SECRET|TOKEN) (?=')|IDENTIFIED(?: (?:WITH|VIA) \w{1,60})?\s{1,40}(?:BY|AS|USING)(?: PASSWORD)?[\s(]{1,40})(?:[EN](?='))?/gi;
/** `define('DB_PASSWORD', …)`, `getenv("TOKEN", …)` `setPassword(…)` and Erlang's `{password, …}`. */
const CALL =
  /(?<=\w|define )\(\s{0,40}["']([\w.-]{2,100})["']\s{0,40}(?:,|\)\s{0,4}(?:\|\||\?\?|\?:|or))\s{0,40}(?=["'])|\.(?:set|with)([A-Z]\w{1,60})\(\s{0,40}(?=["'])|\.(password)\((?=["'])|\benv\.(\w{2,100}) ?(?:\|\||\?\?) ?(?=["'])|\{(\w{2,100}), ?(?:<<)?(?=")/g;
/** `auth("user", …)`, and the like with no user. */
const LOGIN =
  /(?:[Aa]uth|[Ll]ogin|Authentication|Credentials?)(?: ?= ?)?\(\s{0,40}["'][^"'\n]{1,100}["']\s{0,40},\s{0,40}(?=["'])|[.:]auth\((?=["'][^"'\n]{1,200}["']\))|ConvertTo-SecureString (?:-String )?(?=["'])/g;
const ELEMENT =
  /<(?:[\w-]{1,40}:)?(?<tag>[\w.-]{2,100})(?:\s[^<>]{0,300})?(?<!\/)>\s{0,200}(?<secret><!\[CDATA\[[^\n]{0,2000}?\]\]>|[^<\s](?:[^<]{0,10000}[^<\s])?)\s{0,200}<\//dg;
/** Hadoop's `<name>` and `<value>`, a plist's `<key>` and `<string>`, and `<entry key="…">`. */
const NAMED_ELEMENT =
  /(?:<(?:[\w-]{1,40}-)?(?:name|key)>(?<tag>[\w.-]{2,200})<\/[\w-]{1,50}>\s{0,200}<(?:[\w-]{1,40}-)?(?:value|string)>|\s(?:name|key)=["'](?<attribute>[\w.-]{2,200})["'][^<>]{0,100}(?<!\/)>(?:\s{0,200}<value>)?)(?<secret>[^<]+)<\//dg;

/** Credentials in SQL, in calls of functions, and in the text of XML elements. */
export function findInStatements(text: string): TextSpan[] {
  const inElement = ({ tag, attribute, secret }: Record<string, string>): boolean =>
    isCredential(tag ?? attribute!, secret!.trim());
  return [
    ...argumentsAfter(SQL, text, () => 'password'),
    ...(/["']/.test(text)
      ? [
          ...argumentsAfter(CALL, text, (match) => match.slice(1).find(Boolean)!),
          ...argumentsAfter(LOGIN, text, () => 'password'),
        ]
      : []),
    ...(text.includes('</') ? [ELEMENT, NAMED_ELEMENT].flatMap((each) => spansMatching(each, text, inElement)) : []),
  ];
}

function argumentsAfter(pattern: RegExp, text: string, keyOf: (match: RegExpExecArray) => string): TextSpan[] {
  const spans: TextSpan[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [key, start] = [keyOf(match), pattern.lastIndex];
    const quoted = quotedAt(text, start);
    // Oracle takes a password without quotes. In lower case, "identified by" is part of a sentence.
    if (!quoted && !match[0].startsWith('IDENTIFIED')) continue;
    const span = quoted ?? wordAt(text, start);
    const value = text.slice(...span);
    // A quote with a space after it closes a text, as in `echo "Your password "`.
    if (/^\s/.test(value)) continue;
    if (maskingRoleOf(key) === 'credential' ? !isNoSecret(key, value) : isCredential(key, value)) spans.push(span);
    pattern.lastIndex = Math.max(start, span[1]);
  }
  return spans;
}
