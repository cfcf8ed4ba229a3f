import { maskingRoleOf } from './key-names.js';
import { endOf, type TextSpan, spansMatching } from './spans.js';
import { quotedAt, wordAt } from './value-ends.js';
import { isCredential, isNoSecret } from './value-looks.js';

/** A flag, and what parts it from its value: a space, or the syntax of a list in JSON or YAML. */
const FLAG =
  /(?<![\w-])(--?[a-zA-Z][\w.-]{1,100})(?:["'],\s{0,100}|["']?\r?\n[ \t]{0,100}- +|[ \t]+(?:\\\r?\n[ \t]*)?)(?=[^\s|&;<>-])/g;

/** For each kind of program, what stands just before a credential on its command line. */
const PROGRAMS: [program: string, lead: RegExp][] = [
  [String.raw`(?:mysql|mariadb)[\w-]{0,20}`, / -p$/],
  [String.raw`(?:redis|valkey|keydb)-(?:cli|benchmark)`, / (?:-a|AUTH) $/],
  [
    String.raw`sshpass|mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|rabbitmqadmin|couchbase-cli`,
    / -p ?$/,
  ],
  [String.raw`(?:docker|podman|buildah|skopeo|crane|oras|registry|az|oc|cf) login`, / -p ?$/],
  [String.raw`sqlcmd|bcp|isql|mosquitto_[ps]ub|zip|unzip|ipmitool`, / -P ?$/],
  [String.raw`ldap(?:search|add|modify|delete|passwd|whoami)`, / -w ?$/],
  [String.raw`curl|etcdctl|https?`, / (?:-[a-zA-Z]{0,6}[uU]|-a|--(?:proxy-)?user|--auth)[ =]?[^\s:]{0,100}:$/],
  [String.raw`smbclient`, / -U ?[^\s%]{1,100}%$/],
  [String.raw`sqlplus|expdp|impdp`, /^(?: -\w+)* \w{1,100}\/$/],
  [String.raw`openssl`, / (?:-k |pass:)$/],
  [String.raw`(?:htpasswd|mosquitto_passwd)(?: -\w+)* -\w{0,5}b\w{0,5}`, /^(?: -\w+)*(?: \S*[./]\S*)? [\w@-]+ $/],
  [String.raw`rabbitmqctl (?:add_user|change_password|authenticate_user)`, /^ \S+ $/],
  [String.raw`mc (?:alias set|config host add)`, /^(?: \S+){3} $/],
  [String.raw`vault (?:login|operator unseal)`, /^ $/],
];
const PROGRAM = new RegExp(
  String.raw`(?<![\w.-])(?:${PROGRAMS.map(([program]) => `(${program})`).join('|')})(?=["']?,? |["']?\r?\n +- )`,
  'g',
);
const GAP = /(?:["']?(?:,\s{0,100}|\r?\n[ \t]{0,100}- +|(?:[ \t]|\\\r?\n){1,100}))/y;
/** Where within a word a credential can start: after a short flag, or after a user's name. */
const CUT = /^-[a-zA-Z](?=[^-])|[:%/]/g;

const LITERAL = /--from-literal[= ]["']?[\w.-]{1,200}=(?!["']?\$)/g;
const PIPED =
  /\b(?:echo|printf)(?: -n| ["']?%s["']?)? (?<secret>"[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s|]{1,500}) ?\| ?(?:sudo )?(?:chpasswd|passwd|kinit|[^\n|]{0,200}--(?:password-stdin|with-token))/dg;

/** Credentials on command lines: after a flag that names one, and where a well-known program takes one. */
export function findInCommands(text: string): TextSpan[] {
  return [
    ...afterFlags(text),
    ...afterPrograms(text),
    ...spansMatching(PIPED, text, ({ secret }) => !secret!.includes('$')),
    ...(text.includes('create secret') ? valuesAfter(LITERAL, text) : []),
  ];
}

/** The same in a container's `command` or `args`: for each word of the list, the credentials within it. */
export function findInArguments(words: readonly unknown[]): TextSpan[][] {
  // Each word stays one word, and keeps its length.
  const plain = words.map((word) => (typeof word === 'string' ? word.replace(/[\s"'`,;\\]/g, '_') : '_') || '_');
  const spans = afterPrograms(plain.join(' '));
  let [start, next] = [0, 0];
  return plain.map(({ length }) => {
    const within: TextSpan[] = [];
    for (; next < spans.length && spans[next]![0] < start + length; next++)
      within.push([spans[next]![0] - start, Math.min(length, spans[next]![1] - start)]);
    start += length + 1;
    return within;
  });
}

function valuesAfter(pattern: RegExp, text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  for (const { 0: lead, index } of text.matchAll(pattern))
    if (index >= (spans.at(-1)?.[1] ?? 0)) spans.push(wordAt(text, index + lead.length));
  return spans;
}

function afterFlags(text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  FLAG.lastIndex = 0;
  for (let match = FLAG.exec(text); match; match = FLAG.exec(text)) {
    const [flag, start] = [match[1]!, FLAG.lastIndex];
    if (/stdin$|^--?(?:no|ask|with)-/.test(flag) || (maskingRoleOf(flag) === 'plain' && !/key|auth/.test(flag)))
      continue;
    const span = wordAt(text, start);
    const value = text.slice(...span);
    if (isCredential(flag, value) && !/^\$\(|^\{\{|^\\$/.test(value)) spans.push(span);
    FLAG.lastIndex = Math.max(start, span[1]);
  }
  return spans;
}

function afterPrograms(text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  PROGRAM.lastIndex = 0;
  for (let match = PROGRAM.exec(text); match; match = PROGRAM.exec(text)) {
    const [, lead] = PROGRAMS[match.slice(1).findIndex(Boolean)]!;
    let said = '';
    for (let index = PROGRAM.lastIndex; endOf(GAP, text, index) > index;) {
      const [start, end] = wordAt(text, endOf(GAP, text, index));
      const word = text.slice(start, Math.min(end, start + 200));
      const cuts = [0, ...[...word.matchAll(CUT)].slice(0, 3).map((cut) => cut.index + cut[0].length)];
      const cut = cuts.find((at) => at < word.length && lead.test(`${said} ${word.slice(0, at)}`));
      if (cut !== undefined) {
        const span: TextSpan = (cut > 0 && quotedAt(text, start + cut)) || [start + cut, end];
        const value = text.slice(...span);
        if (!/^-|^\$[({]/.test(value) && !isNoSecret('password', value)) spans.push(span);
        PROGRAM.lastIndex = Math.max(end, span[1]);
        break;
      }
      if (/^[|&;]/.test(word) || text[end] === ';') break;
      said = `${said} ${word}`.slice(-200);
      PROGRAM.lastIndex = index = end;
    }
  }
  return spans;
}
