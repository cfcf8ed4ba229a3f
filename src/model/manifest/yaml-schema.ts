import * as yaml from 'js-yaml';
import { isObject, type Json, type JsonObject } from './json.js';

// Helm and Kubernetes read YAML with go-yaml v2, which is neither YAML 1.1 nor 1.2.
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const PREFIXED_INTEGER = /^([-+]?)0([oO]?[0-7]+|[xX][\da-fA-F]+|[bB][01]+)$/;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
export const COLLECTION_AS_KEY = 'a key must be text';
const MERGE = Symbol('<<');

function resolveNumber(source: string): number | typeof yaml.NOT_RESOLVED {
  const digits = source.replaceAll('_', '');
  const [, sign, prefixed] = PREFIXED_INTEGER.exec(digits) ?? [];
  if (prefixed) {
    const size = Number(/^\d/.test(prefixed) ? `0o${prefixed}` : `0${prefixed}`);
    if (size <= 2 ** 64) return size * (sign === '-' ? -1 : 1) + 0;
  }
  if (source.startsWith('._')) return yaml.NOT_RESOLVED;
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : yaml.NOT_RESOLVED;
}

/** What a value without quotes means: a number, a switch, null, or else itself. */
export function readWord(word: string): string | number | boolean | null {
  if (/^[-+.\d]/.test(word)) {
    const number = resolveNumber(word);
    return number === yaml.NOT_RESOLVED ? word : number;
  }
  if (word.length > 5) return word;
  return TRUE.test(word) ? true : FALSE.test(word) ? false : /^(null|Null|NULL|~|)$/.test(word) ? null : word;
}

function scalarTag<T>(
  name: string,
  firstCharacters: string,
  resolve: (source: string) => T | typeof yaml.NOT_RESOLVED,
): yaml.TagDefinition {
  const implicitFirstChars = [...firstCharacters];
  return yaml.defineScalarTag(name, {
    implicit: firstCharacters !== '',
    implicitFirstChars,
    resolve,
    identify: () => false,
  });
}

function put(map: JsonObject, key: string, value: Json | undefined): void {
  if (key === '__proto__')
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  else map[key] = value;
}

const STANDARD = 'tag:yaml.org,2002:';
const mapTag = yaml.defineMappingTag<JsonObject>(`${STANDARD}map`, {
  create: () => ({}),
  // Whatever comes last wins, a merge included.
  addPair(map, key, value) {
    if (typeof key === 'object' && key !== null) return COLLECTION_AS_KEY;
    if (key !== MERGE) put(map, String(key), value === MERGE ? '<<' : (value as Json));
    else {
      for (const source of [value].flat().reverse()) {
        if (!isObject(source)) return 'only maps can be merged with <<';
        for (const [name, merged] of Object.entries(source)) put(map, name, merged);
      }
    }
    return '';
  },
  has: () => false,
  keys: (map) => Object.keys(map),
  get: (map, key) => map[String(key)],
  identify: () => false,
});
const listTag = yaml.defineSequenceTag<unknown[]>(`${STANDARD}seq`, {
  create: () => [],
  addItem: (list, item) => void list.push(item === MERGE ? '<<' : item),
  identify: () => false,
});

export const goSchema = yaml.FAILSAFE_SCHEMA.withTags(
  yaml.nullCoreTag,
  scalarTag(
    `${STANDARD}bool`,
    'yYtToOnNfF',
    (text) => TRUE.test(text) || (FALSE.test(text) ? false : yaml.NOT_RESOLVED),
  ),
  scalarTag(`${STANDARD}int`, '+-.0123456789', resolveNumber),
  scalarTag(`${STANDARD}float`, '', resolveNumber),
  scalarTag(`${STANDARD}timestamp`, '', (text) => text),
  scalarTag(`${STANDARD}binary`, '', (text) => Buffer.from(text, 'base64').toString()),
  scalarTag('!go-merge', '<', (text) => (text === '<<' ? MERGE : yaml.NOT_RESOLVED)),
  mapTag,
  listTag,
  // Go takes no notice of a tag that it does not know.
  ...[yaml.strTag, mapTag, listTag].map((tag) => ({ ...tag, tagName: '!', matchByTagPrefix: true })),
);

// A text is quoted if Go, or any YAML version, would read it as something else.
export const dumpSchema = yaml.DUMP_SCHEMA.withTags(scalarTag('!go-number', '+-.0123456789', resolveNumber));
