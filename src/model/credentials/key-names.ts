const CREDENTIAL =
  /(^| )(\w*pass(word|wd|phrase)s?|pass|pwd?|\w*secrets?|\w*tokens?|credentials?|creds|authorization|bearer|dsn|salt|(api|access|private|secret|signing|encryption|license|master|auth|app|session|account|client|tls|ssh|routing|integration|shared|hmac|jwt|base) ?keys?|connection ?string|webhook url|erlang cookie|dockerconfigjson)\d*( |$)|(?<=\w) key$|^auth$/;

/** Keys that point at a credential, or describe one, without holding it. */
const REFERENCE =
  /(^| )(names?|namespace|refs?|files?|path|dir|kind|type|mode|enabled?|ttl|seconds|length|expiry|expiration|endpoint|header|policy|store|provider|class|audience|api version|api group)$|^description$|^(existing|checksum|automount)( |$)|(topology|label|selector|values|config map|partition|sort|cache|public|host|password|username|user) key$|pull secrets?$|token ur[li]$|^key$/;

const RARER_CREDENTIAL =
  /(^| )((bind|root|admin|db|user|pg|smtp|key|store|keystore|truststore|require|src ?store|dest ?store)(pw|pwd|pass)|sshpass|authtok|passcode|passkey|psk|psw|pswd|pword|pepper|mnemonic|masterauth|auth users|auth user info|secure json data|htpasswd|userpwd|community( string)?|r[ow]community|(auth|security) (string|code)|(seed|recovery) phrase|(cli|basic|proxy|npm) auth|(unseal|gossip|encrypt|write|admin|service|preshared) ?keys?)\d*( value| b64| base64)?$/;

/** They say how a credential is used, made or checked. */
const DESCRIBING =
  /(^| )(algorithms?|alg|method|methods|scheme|mechanisms?|format|encoding|encoder|encryption|strategy|backend|engine|driver|source|location|prefix|suffix|pattern|regex|template|field|attribute|attr|claims?|column|param|parameter|label|labels|annotations|selector|hint|prompt|placeholder|title|message|query|command|cmd|filename|filepath|folder|directory|env var|timeout|interval|duration|lifetime|lifespan|validity|period|age|days|hours|minutes|secs?|ms|size|bytes|bits|count|limit|min|max|rounds|attempts|retries|level|version|port|host|hostname|region|issuer|scopes?|role|arn|group|uri|image|preset|required|optional|rotation|authentication|complexity)$|(primary|foreign|routing table|hash|shard|sharding|range|group|time|message|log|tag|metric|annotation|taint|data|record|match|index|lookup|unique|idempotency) key$|(?<!hook) url$|(tls|cert|certificate|ca|config) secret$|(^| )(max|min|num) (\w+ )?tokens$/;

/** Names that are used both for credentials and for ordinary settings. */
const DOUBTFUL =
  /(^| )(\w*keys?|auth|sig|signature|hash|cookie|license|licence|seed|pin|pat|jwt|otp|totp|code|encrypt|session|sid|\w*hook( ur[li])?|headers?)\d*$/;

/** `dbPassword`, `DB_PASSWORD` and `db-password` all give "db password". */
export function wordsOf(key: string): string {
  return key
    .slice(-200)
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[^A-Za-z\d]+/g, ' ')
    .trim()
    .toLowerCase();
}

export type KeyRole = 'credential' | 'reference' | 'plain';

/** A release has few different keys, and each is judged very often. */
export function cached<Result>(judge: (key: string) => Result): (key: string) => Result {
  const results = new Map<string, Result>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) {
      result = judge(key);
      if (results.size >= 10_000) results.clear();
      if (key.length < 200) results.set(key, result);
    }
    return result;
  };
}

function byWords<Result>(judge: (words: string) => Result): (key: string) => Result {
  return cached((key) => judge(wordsOf(key)));
}

/**
 * What a key's name says about its value. Findings and plans rest on this, so a change here can make a waiting plan
 * stale. To mask more or less, change `maskingRoleOf`.
 */
export const roleOfKey: (key: string) => KeyRole = byWords((words) =>
  REFERENCE.test(words) ? 'reference' : CREDENTIAL.test(words) ? 'credential' : 'plain',
);

/** As `roleOfKey`, with rarer names for a credential, and more that only describe one. */
export const maskingRoleOf: (key: string) => KeyRole = byWords((words) => {
  if (RARER_CREDENTIAL.test(words)) return 'credential';
  if (REFERENCE.test(words) || DESCRIBING.test(words)) return 'reference';
  return CREDENTIAL.test(words) ? 'credential' : 'plain';
});

const isCollection = byWords((words) =>
  /(passwords|tokens|secrets|keys|users|credentials|creds|json data)$/.test(words),
);
const isOrdinary = byWords((words) =>
  /(^| )(user(name)?s?|login|email|url|server|address|domain|realm|databases?|db|items)$/.test(words),
);

/** The role of a key that stands below the credential's name `holder`. In a collection, any word can name an entry. */
export function roleWithin(holder: string, key: string): KeyRole {
  const role = maskingRoleOf(key);
  if (role === 'credential') return role;
  if (isCollection(holder)) return roleOfKey(key);
  return isOrdinary(key) ? 'reference' : role;
}

/** Under such a key, only its look tells a credential. */
export const isDoubtfulKey: (key: string) => boolean = byWords(
  (words) =>
    (DOUBTFUL.test(words) || (CREDENTIAL.test(words) && !REFERENCE.test(words))) &&
    !/public|pub ?key|checksum|existing|(config|template|revision|spec|commit) hash|(names?|refs?|files?|path)$/.test(
      words,
    ),
);

/** A person chose its value, which may then look like anything. */
export const isPasswordKey: (key: string) => boolean = byWords((words) =>
  /(pass(word|wd|phrase|code)?|pwd?)\d*$/.test(words),
);
