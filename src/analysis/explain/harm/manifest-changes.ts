import { remember } from '../../../base/collections.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { diffFields } from '../../../model/manifest/field-diff.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import {
  isBlank,
  isObject,
  type JsonObject,
  objectAt,
  same,
  textAt,
  type Value,
} from '../../../model/manifest/json.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { featureOf, isAbout } from './topics.js';
import { arrivals, counterpart, liveBody, renamedTo, type Upgrade } from './upgrade.js';

/** A field that an upgrade changed. With an empty path, an object that it deleted or created. */
export interface ManifestChange {
  object: ManifestObject;
  path: Path;
  before: Value;
  after: Value;
  /** The plain values, or lines of text, that only one side has. */
  went: Scalar[];
  came: Scalar[];
}

interface Scalar {
  text: string;
  /** The keys above it. */
  label: string;
}

const cache = new WeakMap<Upgrade, ManifestChange[]>();

/** A renamed object counts as changed, since the values that it was made from are still at work. */
export function changesOf(upgrade: Upgrade): ManifestChange[] {
  return remember(cache, upgrade, () => {
    const created = new Set(arrivals(upgrade));
    const changes = upgrade.before.objects.flatMap((object) => {
      const next = counterpart(upgrade, upgrade.objects, object.ref) ?? renamedTo(upgrade, object);
      if (!next) return [toChange(object, [], readable(object.body), undefined)];
      if (next.body === object.body) return [];
      created.delete(next);
      return diffFields(readable(object.body), readable(next.body)).map(({ path, before, after }) =>
        toChange(object, path, before, after),
      );
    });
    return [...changes, ...[...created].map((object) => toChange(object, [], undefined, readable(object.body)))];
  });
}

/** An object with a Secret's data as text. */
export function readable(body: JsonObject): JsonObject {
  if (body.kind !== 'Secret') return body;
  const stored = withStoredData(body);
  const entries = Object.entries(objectAt(stored, 'data'));
  const decode = (value: Value): string => Buffer.from(String(value), 'base64').toString();
  return { ...stored, data: Object.fromEntries(entries.map(([key, value]) => [key, decode(value)])) };
}

/** Whether a later revision, or a hand edit, has brought back what the change took. */
export function isUndone({ object: { ref }, path, before }: ManifestChange, upgrade: Upgrade): boolean {
  if (!upgrade.step || before === undefined) return false;
  const bodies = [
    ...upgrade.since.map(({ objects }) => counterpart(upgrade, objects, ref)?.body),
    liveBody(upgrade, ref),
  ];
  return bodies.some((body) => body && (path.length === 0 || same(getField(readable(body), path), before)));
}

/** Whether `scalars` hold the value supplied at `key`. `true` or `2` turns up by chance, so it needs a like name. */
export function showsValue(scalars: readonly Scalar[], key: Path, value: Value): boolean {
  if (typeof value === 'object')
    return scalarsOf(value, '').some(({ text, label }) => showsValue(scalars, [...key, label], text));
  const wanted = String(value ?? '').trim();
  if (wanted.includes('\n')) return wanted.split('\n').some((line) => showsValue(scalars, key, line));
  if (wanted === '') return false;
  const isCommon = wanted.length < 3 || /^(true|false)$/.test(wanted);
  const feature = featureOf(key);
  return scalars.some(
    ({ text, label }) => hasWord(text, wanted) && (!isCommon || isAbout(feature, `${label} ${text}`)),
  );
}

/** Whether the change put `instead` where `value` was. That shows a short value under any name. */
export function swaps({ went, came }: ManifestChange, value: Value, instead: () => Value): boolean {
  const holds = (scalars: Scalar[], word: Value): boolean =>
    !isBlank(word) && scalars.some(({ text }) => hasWord(text, String(word)));
  return came.length > 0 && typeof value !== 'object' && holds(went, value) && holds(came, instead());
}

function hasWord(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    const [left, right] = [text.slice(Math.max(0, at - 1), at), text.slice(at + word.length, at + word.length + 2)];
    if (!/[\w.]/.test(left) && !/^(\w|\.\d)/.test(right)) return true;
  }
  return false;
}

function toChange(object: ManifestObject, path: Path, before: Value, after: Value): ManifestChange {
  const label = formatPath(path.slice(-2));
  const [old, fresh] = [scalarsOf(before, label), scalarsOf(after, label)];
  const without = (scalars: Scalar[], others: Scalar[]): Scalar[] => {
    const texts = new Set(others.map(({ text }) => text));
    return scalars.filter(({ text }) => !texts.has(text));
  };
  return { object, path, before, after, went: without(old, fresh), came: without(fresh, old) };
}

export function scalarsOf(value: Value, label: string): Scalar[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => scalarsOf(item, label));
  if (!isObject(value))
    return String(value)
      .split('\n')
      .map((text) => ({ text, label }));
  // A CRD's schema is large, and no value is rendered into it.
  return Object.entries(value).flatMap(([key, item]) =>
    key === 'openAPIV3Schema' ? [] : scalarsOf(item, key === 'value' ? (textAt(value, 'name') ?? label) : key),
  );
}
