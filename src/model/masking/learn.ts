import { findCredentials } from '../credentials/find-credentials.js';
import { roleOfKey } from '../credentials/key-names.js';
import { isNoSecret, isLikelyCredential, isSwitch, looksRandom } from '../credentials/value-looks.js';
import { type JsonObject, objectAt } from '../manifest/json.js';
import { type Leaf, mapLeaves, maskingWalk, type Place, placeAt, type Walk } from './places.js';

/** The value of a line such as `KEY=value` or `key: "value"`. */
const LINE_VALUE =
  /^[ \t-]{0,80}(?:export )?["']?[\w.-]{1,200}["']? {0,80}[=:] {0,80}["']?([^\s"']{8,500})["']?,?\r?$/gm;

/** Whether its place alone makes a value secret. */
export function isSecretAt(leaf: Leaf, { secrecy, key }: Place): boolean {
  if (secrecy === 'secret') return true;
  if (secrecy === 'open') return typeof leaf === 'string' && isLikelyCredential(key, leaf);
  return (secrecy === 'credential' || typeof leaf === 'string') && !isNoSecret(key, String(leaf));
}

/** The values of an object, or of a release's values, to hide wherever else they turn up. */
export function secretsOf(root: JsonObject, kind: string): string[] {
  const secrets = collect(
    root,
    maskingWalk(kind),
    (leaf, place) => place.secrecy !== 'open' && isSecretAt(leaf, place),
  );
  return secrets.concat(secrets.flatMap(partsOf));
}

/** As `secretsOf`, by rules that stay as they are: what a plan writes depends on them. */
export function plannedSecretsOf(root: JsonObject, kind: string): string[] {
  return collect(root, { kind, roleOf: roleOfKey, pairedBy: ['name'] }, (leaf, { secrecy }) => {
    if (secrecy === 'secret' || secrecy === 'open') return secrecy === 'secret';
    return (secrecy === 'credential' || typeof leaf === 'string') && !isSwitch(leaf);
  });
}

function collect(root: JsonObject, walk: Walk, isSecret: (leaf: Leaf, place: Place) => boolean): string[] {
  const secrets: string[] = [];
  mapLeaves(walk, root, placeAt(walk, [], root), (leaf, place) => {
    // `tlsSecret` or `auth.username` may hold just a name, and tracking would hide that name everywhere.
    const mayBeName =
      place.secrecy === 'inherited' || (place.secrecy === 'credential' && /secrets?$/i.test(place.field));
    if (isSecret(leaf, place) && !(mayBeName && isDnsName(leaf))) secrets.push(String(leaf));
    return leaf;
  });
  for (const encoded of walk.kind === 'Secret' ? Object.values(objectAt(root, 'data')) : [])
    if (typeof encoded === 'string') secrets.push(Buffer.from(encoded, 'base64').toString());
  return secrets;
}

function isDnsName(value: Leaf): boolean {
  return typeof value === 'string' && value.length < 254 && /^[a-z]+([.-][a-z]+)*$/.test(value);
}

/** A Secret can hold a whole file or URL, of which only the password is used elsewhere. Its host names are no secret. */
function partsOf(secret: string): string[] {
  // A key has no parts, and a last-applied annotation holds nothing that its object does not.
  if (!/[:=\n][^=]/.test(secret) || /^(?:-----BEGIN|\{"apiVersion")/.test(secret)) return [];
  const values = [...secret.matchAll(LINE_VALUE)].map((match) => match[1]!);
  return [
    ...findCredentials(secret, 'content')
      .map((span) => secret.slice(...span))
      .filter((part) => !isDnsName(part)),
    ...values.filter((value) => looksRandom(value) && !/[:/]|\..*\./.test(value)),
  ];
}
