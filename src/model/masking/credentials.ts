const CREDENTIAL =
  /(^| )(\w*pass(word|wd|phrase)s?|pass|pwd?|\w*secrets?|\w*tokens?|credentials?|creds|authorization|bearer|dsn|salt|(api|access|private|secret|signing|encryption|license|master|auth|app|session|account|client|tls|ssh|routing|integration|shared|hmac|jwt|base) ?keys?|connection ?string|webhook url|erlang cookie|dockerconfigjson)\d*( |$)|(?<=\w) key$|^auth$/;

/** Keys that point at a credential, or describe one, without holding it. */
const REFERENCE =
  /(^| )(names?|namespace|refs?|files?|path|dir|kind|type|mode|enabled?|ttl|seconds|length|expiry|expiration|endpoint|header|policy|store|provider|class|audience|api version|api group)$|^description$|^(existing|checksum|automount)( |$)|(topology|label|selector|values|config map|partition|sort|cache|public|host|password|username|user) key$|pull secrets?$|token ur[li]$|^key$/;

/** `dbPassword`, `DB_PASSWORD` and `db-password` all give "db password". */
function wordsOf(key: string): string {
  return key
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[^A-Za-z\d]+/g, ' ')
    .trim()
    .toLowerCase();
}

export type KeyRole = 'credential' | 'reference' | 'plain';

const roles = new Map<string, KeyRole>();

/** What a key's name says about its value. */
export function roleOfKey(key: string): KeyRole {
  let role = roles.get(key);
  if (!role) {
    const words = wordsOf(key.slice(-200));
    role = REFERENCE.test(words) ? 'reference' : CREDENTIAL.test(words) ? 'credential' : 'plain';
    if (roles.size < 10_000) roles.set(key, role);
  }
  return role;
}

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|$)/g;
const ENCODED_PRIVATE_KEY = /LS0tLS1CRUdJTi[\w+/=]{20,}/g;
const URL_PASSWORD = /(:\/\/[^\s/:@]*:)(?!\$[({]\w+[)}]@)[^\s/]+(?=@)/g;
/** Places that hold a credential with no `=` or `: ` before it. */
const UNMARKED =
  /((?:^|\s)(?:--[\w-]{0,40}(?:password|token|client-secret|api-key)|requirepass|masterauth) +(?![-$(])|<(?:password|secret|token)>|\bcurl .{0,200}? (?:-u|--user) [^\s:]{1,80}:|hooks\.slack\.com\/services\/|^\w{1,80}:(?=\S{1,200}@tcp\())[^\s<@]+/gim;

const SETTING = /(?<![\w./-])([\w.-]{2,80})(\\?["']?[ \t]*[:=][ \t]*)(?=[^\s{[])/g;
const SETTING_VALUE = /\\"(?:(?!\\").)*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?:(?:Bearer|Basic) )?[^\s&;,]+/y;

/** In a config file, the value of a key that starts its line runs to the line's end, and on through deeper lines. */
function linesBelow(indent: string): RegExp {
  return new RegExp(`.+(?:\\r?\\n${indent} .*)*`, 'y');
}

/** A setting such as `USE_PASSWORD=false` holds no credential. */
export function isSwitch(value: unknown): boolean {
  return /^(true|false|enabled|disabled|none|required|optional)$/i.test(String(value));
}

/** Hides private keys, URL passwords and `password=…` settings inside free text. */
export function hideCredentials(text: string, mask: string): string {
  if (!/[:=< ]|LS0tLS1CRUdJTi/.test(text)) return text;
  const hidden = text
    .replace(PRIVATE_KEY, mask)
    .replace(ENCODED_PRIVATE_KEY, (encoded) =>
      Buffer.from(encoded, 'base64').includes('PRIVATE KEY') ? mask : encoded,
    )
    .replace(URL_PASSWORD, `$1${mask}`)
    .replace(UNMARKED, `$1${mask}`);
  const isFile = hidden.includes('\n');
  let result = '';
  let copied = 0;
  for (const setting of hidden.matchAll(SETTING)) {
    const [prefix, key = '', separator] = setting;
    // An image such as `external-secrets:v1` is not a setting.
    if (setting.index < copied || separator === ':' || roleOfKey(key) !== 'credential') continue;
    const start = setting.index + prefix.length;
    const indent = isFile
      ? /(?:^|\n)( *)$/.exec(hidden.slice(Math.max(0, setting.index - 80), setting.index))?.[1]
      : undefined;
    const pattern = indent === undefined || !separator!.endsWith(' ') ? SETTING_VALUE : linesBelow(indent);
    pattern.lastIndex = start;
    const value = pattern.exec(hidden)?.[0];
    if (value === undefined || hidden.startsWith(mask.slice(0, -1), start)) continue;
    if (isSwitch(value.replace(/["',]/g, '')) || /^["']?\$[({]/.test(value)) continue;
    result += hidden.slice(copied, start) + mask;
    copied = start + value.length;
  }
  return result + hidden.slice(copied);
}
