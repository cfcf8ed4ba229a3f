import { isDoubtfulKey, isPasswordKey, maskingRoleOf, wordsOf } from './key-names.js';

/** A place that a shell, a template or the program fills in. One with a default holds that default. */
const PLACEHOLDER =
  /^(?:\$\{[\w.]+(?::-?|:[?+][^}]*)?\}|\$\{\w+:[-=]\$.*|\$\{(?:env|file|sys|vault|secrets?):[^}]+\}|\$\([^)]+\)|\$[A-Z_][A-Z_]*\d?|\$[a-z]+(?:[_.:-][a-zA-Z]+)+|\$(?:pass|password|token|secret|\d)|\$(?:__)?\w+\{[^}]+\}|[%#]\{[^}]+\}|%\(\w+\)s|%[A-Z_]+%|\$?\{\{(?:.*\}\}| .*)|<%.*%>|<[a-zA-Z_ -]+>|\(masked.*)$/;
const FILE_PATH =
  /^(?:file:\/*)?\/(?:etc|var|run|opt|mnt|usr|home|tmp|srv|app|bitnami|data|conf(?:ig)?|vault|secrets?|certs?|tls|ssl|keys?)\/[\w./-]*(?:$|\{\{)|^[\w./-]+\.(?:pem|key|crt|jks|p12|json|ya?ml|txt)$/;

const LOCAL_URL = /^(?:https?|grpc):\/\/(?:[\w$-]+|127\.0\.0\.1|[\w.-]+\.svc[\w.]*)(?::\d+)?(?:[/$][a-z/_$-]*)?$/;

/** A setting such as `USE_PASSWORD=false` holds no credential. */
export function isSwitch(value: unknown): boolean {
  return /^(true|false|enabled|disabled|none|required|optional)$/i.test(String(value));
}

export function isPlaceholder(value: string): boolean {
  return value.length < 300 && PLACEHOLDER.test(value.replace(/^(?:Bearer|Basic|Token) /i, ''));
}

/** Whether a value under the credential's name `key` is plainly not the credential. */
export function isNoSecret(key: string, value: string): boolean {
  if (value.length >= 300) return false;
  if (isSwitch(value) || /^(?:|null|nil|~|yes|no|on|off|[01])$/i.test(value) || isPlaceholder(value)) return true;
  // A webhook within the cluster, and the target of nginx's `proxy_pass`.
  if (/(?:pass|url)$/i.test(key) && LOCAL_URL.test(value)) return true;
  return FILE_PATH.test(value) || (!isPasswordKey(key) && /^-?\d{1,3}(?:ms|[smhd])?$/.test(value));
}

/** Whether some part of it was drawn at random, where a name is made of words and numbers. */
export function looksRandom(value: string): boolean {
  return (value.slice(0, 2000).match(/[A-Za-z\d]{6,}/g) ?? []).some((part) => {
    const turns = part.match(/[a-z](?=\d)|\d(?=[a-zA-Z])|[A-Z](?=\d)|[a-z](?=[A-Z]{2})/g)?.length ?? 0;
    return turns >= 3 || (turns >= 2 && /[A-Z]/.test(part)) || (turns >= 1 && part.length >= 20);
  });
}

/** Whether a key that is not a credential's by its name alone holds one here. */
export function isLikelyCredential(key: string, value: string): boolean {
  if (!isDoubtfulKey(key) || isNoSecret(key, value)) return false;
  const words = wordsOf(key);
  if (words.endsWith(' auth') && /^[^\s:/]+[:/][^\s/]{4,}$/.test(value)) return true;
  if (/^(?:sig|x (?:amz|goog) signature|(?:set )?cookie)$/.test(words))
    return value.length >= 8 && /^sig|^x|=/.test(words + value);
  if (/\bpin$/.test(words)) return /^\d{4,}$/.test(value);
  return value.length >= 8 && looksRandom(value) && (/(?:cookie|headers?)$/.test(words) || !/\s/.test(value.trim()));
}

export function isCredential(key: string, value: string): boolean {
  return maskingRoleOf(key) === 'credential' ? !isNoSecret(key, value) : isLikelyCredential(key, value);
}
