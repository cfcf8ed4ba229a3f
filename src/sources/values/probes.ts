import type { Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import {
  isBlank,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  type Value,
} from '../../model/manifest/json.js';
import type { Output } from './renderer.js';
import { nodesIn } from './supplied.js';
import type { Read } from './templates/reads.js';

/** Texts that no chart has. Where they turn up shows what a value feeds. */
export const KEY_MARK = 'zqkedgekeyqz';
export const VALUE_MARK = 'zqkedgevalueqz';

const MOST_NODES = 1500;

/** A value that a template reads. It may not be set. */
export interface ReadValue {
  path: Path;
  value: Value;
  /** Its entries are copied or gone through, so a new one may be rendered. */
  isOpen: boolean;
}

/** One value with a marked text or entry added, and what the template then gives. */
export interface Probe {
  node: ReadValue;
  /** What was added: a text, a map of one key, or a list of one item. */
  addition: Json;
  output: Output | undefined;
}

const TEXT: Json = VALUE_MARK;
const MAP: Json = { [KEY_MARK]: VALUE_MARK };
const LISTS: Json[] = [[VALUE_MARK], [{ name: KEY_MARK, value: VALUE_MARK }]];

/** What the reads cover, those that the template names first. */
export function valuesRead(reads: readonly Read[], effective: JsonObject): ReadValue[] {
  const nodes = new Map<string, ReadValue>();
  for (const { path } of reads) {
    const value = getField(effective, path);
    nodes.set(path.join('\n'), { path, value, isOpen: isBlank(value) });
  }
  for (const read of reads.filter(({ isWhole }) => isWhole)) {
    if (nodes.size > MOST_NODES) break;
    for (const { path, value } of nodesIn(getField(effective, read.path), read.path).slice(0, MOST_NODES))
      nodes.set(path.join('\n'), { path, value, isOpen: typeof value === 'object' || value === '' });
  }
  return [...nodes.values()].filter(({ path }) => path.length > 0);
}

/** A value that is not set could be of any type, so each is tried, unless the first leaves no trace. */
export function probe(node: ReadValue, base: Output, render: (value: Json) => Output | undefined): Probe[] {
  const { value } = node;
  const additions = Array.isArray(value)
    ? LISTS
    : isObject(value)
      ? [MAP]
      : value === ''
        ? [TEXT]
        : [TEXT, MAP, ...LISTS];
  const probes: Probe[] = [];
  for (const addition of additions) {
    const output = render(withAddition(value, addition));
    if (output?.text === base.text) break;
    probes.push({ node, addition, output });
  }
  return probes;
}

export function withAddition(value: Value, addition: Json): Json {
  if (Array.isArray(addition)) return [...listAt(value), ...addition];
  return isObject(addition) ? { ...objectAt(value), ...addition } : addition;
}
