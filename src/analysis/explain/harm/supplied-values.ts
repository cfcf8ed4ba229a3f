import { formatPath, lastKey, type Path, startsWith } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isBlank, isObject, type Json, same, type Value } from '../../../model/manifest/json.js';
import { formatValue } from '../../../model/manifest/show.js';
import { defaultOf } from './chart-templates.js';
import { changesOf, type ManifestChange, showsValue, swaps } from './manifest-changes.js';
import { concerns } from './topics.js';
import { revisionOf, type Upgrade } from './upgrade.js';

/** One supplied value. As in Helm, a list is one value, and a map is not. */
export interface Supplied {
  path: Path;
  value: Json;
}

/** A supplied value that stopped having its effect. */
export interface StrayValue extends Supplied {
  /** What the chart uses in its place, where that is known. */
  fallback: Value;
  effects: ManifestChange[];
  /** Where the new chart seems to expect it. */
  newPath?: Path;
}

export function leavesOf(value: Value, path: Path = []): Supplied[] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
  return value === undefined ? [] : [{ path, value }];
}

/** The values that the upgrade supplied for the first time, or changed. */
export function newlySupplied(upgrade: Upgrade): Supplied[] {
  const old = upgrade.before.revision.values;
  return leavesOf(revisionOf(upgrade)?.values).filter(({ path, value }) => !same(getField(old, path), value));
}

/** What every routine deploy changes. */
export function isImageVersion({ path }: Supplied): boolean {
  return /^(tag|image|digest|sha|version)$|(Tag|Digest|appVersion)$/.test(lastKey(path));
}

export function isSwitchedOn({ value }: Supplied): boolean {
  return value === true || value === 'true';
}

/** Whether `other` turns off the map that holds `path`, as `ingress.enabled=false` does for `ingress.host`. */
export function switchesOff(other: Supplied, path: Path): boolean {
  const isSwitch = /^(enabled?|create|install)$/.test(lastKey(other.path)) && other.path.length > 1;
  return isSwitch && other.value === false && startsWith(path, other.path.slice(0, -1));
}

/** The changes in which the value left the manifest. None if it only moved. */
export function effectsOf(upgrade: Upgrade, supplied: Supplied): ManifestChange[] {
  const changes = changesOf(upgrade);
  const named = namedEffects(changes, supplied);
  const fallback = (): Value => defaultOf(upgrade.before.revision, supplied.path);
  return named.length > 0 ? named : changes.filter((change) => swaps(change, supplied.value, fallback));
}

function namedEffects(changes: readonly ManifestChange[], { path, value }: Supplied): ManifestChange[] {
  if (typeof value === 'boolean') {
    // A switch is seldom printed. What came or went under its name shows it.
    return changes.filter(
      ({ object, path: field, before, after, went }) =>
        (field.length > 0 && showsValue(went, path, value)) ||
        (field.length === 0
          ? isBlank(value ? after : before) && concerns(path, object)
          : (isBlank(before) || isBlank(after)) && concerns(path, object, field)),
    );
  }
  const hasMoved = changes.some(
    ({ came, path: field }) => (field.length === 0 || String(value).length > 2) && showsValue(came, path, value),
  );
  const effects = changes.filter(({ went }) => showsValue(went, path, value));
  // Part of a list or a text may be like the default. A value that another one replaced in place has gone all the same.
  const isInParts = typeof value === 'object' || String(value).includes('\n');
  return effects.filter(({ path: field, before, after }) => {
    if (!hasMoved) return true;
    return field.length > 0 && (isInParts || (!isBlank(after) && same(before, value)));
  });
}

/** A supplied value on one line, masked. */
export function showSupplied({ seen, before }: Upgrade, path: Path, value: Value): string {
  return formatValue(seen.masker.value('', path, value, before.revision.values), 60);
}

export function nameValues(values: readonly Supplied[]): string[] {
  return values.map(({ path }) => formatPath(path));
}
