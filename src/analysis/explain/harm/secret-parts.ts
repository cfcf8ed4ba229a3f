import { X509Certificate } from 'node:crypto';
import { roleOfKey } from '../../../model/credentials/key-names.js';
import { type JsonObject, listAt, objectAt, textAt } from '../../../model/manifest/json.js';
import { podTemplateOf } from '../../health/workload.js';
import { readable } from './manifest-changes.js';

export type PartKind = 'password' | 'key' | 'authority' | 'token';

/** One credential: an entry of a Secret or ConfigMap, a variable, or a setting or URL password inside one. */
export interface SecretPart {
  key: string;
  /** Tells it from the entry's other parts. */
  setting: string;
  kind: PartKind;
  value: string;
}

const KEY =
  /encrypt|crypt|fernet|sign|jwt|salt|pepper|cookie|seal|gossip|cluster.?id|(secret|master|private|app|session|base).?key|key.?base/i;
const PASSWORD = /pass(word|wd|phrase)?($|[^a-z])|password|pwd/i;
/** Salted hashes and times differ at each render, and mean the same. */
const CHURN = /\$(2[aby]|apr1|argon2\w*|[156])\$|^\d{4}-\d\d-\d\d|^v?\d+(\.\d+)+/;

export function secretPartsOf(holder: JsonObject): SecretPart[] {
  const entries = entriesOf(holder);
  const hasCertificate = entries.some(([, text]) => text.includes('BEGIN CERTIFICATE'));
  return entries.flatMap(([key, text]): SecretPart[] => {
    const whole = (kind: PartKind): SecretPart[] => [{ key, setting: '', kind, value: text }];
    // Whoever trusts a CA accepts any certificate from it, so a new certificate and its key hurt nobody.
    if (text.startsWith('-----BEGIN CERTIFICATE')) return isAuthority(text) ? whole('authority') : [];
    if (/^-----BEGIN [A-Z ]*PRIVATE KEY/.test(text)) return hasCertificate ? [] : whole('key');
    const inside = settingsIn(text).map(([setting, value]) => ({ key, setting, kind: kindOf(setting), value }));
    if (inside.length > 0 || /\s|:\/\/|^[{[]/.test(text)) return inside.filter(({ value }) => !CHURN.test(value));
    if (holder.kind !== 'Secret' && roleOfKey(key) !== 'credential') return [];
    return text.length < 5 || CHURN.test(text) || /checksum|hash|version|revision|time/i.test(key)
      ? []
      : whole(kindOf(key));
  });
}

function entriesOf(holder: JsonObject): (readonly [key: string, text: string])[] {
  if (holder.kind === 'Secret' || holder.kind === 'ConfigMap')
    return Object.entries(objectAt(readable(holder), 'data')).map(([key, text]) => [key, String(text).trim()]);
  return listAt(podTemplateOf(holder), 'spec', 'containers')
    .flatMap((container) => listAt(container, 'env'))
    .map((variable) => [textAt(variable, 'name') ?? '', textAt(variable, 'value') ?? '']);
}

function kindOf(name: string): PartKind {
  return KEY.test(name) ? 'key' : PASSWORD.test(name) ? 'password' : 'token';
}

function settingsIn(text: string): [string, string][] {
  const settings = [...text.matchAll(/(?<![\w.-])([\w.-]{2,80})["']?[ \t]*[:=][ \t]*["']?([^\s"',;&]{5,})/g)]
    .filter(([, name]) => roleOfKey(name!) === 'credential')
    .map(([, name, value]): [string, string] => [name!, value!]);
  const urls = [...text.matchAll(/:\/\/[^\s/:@]*:([^\s/@]+)@/g)].map(([, value]): [string, string] => [
    'password',
    value!,
  ]);
  return [...settings, ...urls];
}

function isAuthority(pem: string): boolean {
  try {
    return new X509Certificate(pem).ca;
  } catch {
    return false;
  }
}
