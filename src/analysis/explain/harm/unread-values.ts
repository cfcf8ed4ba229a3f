import { lastKey, type Path } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isBlank, isObject, type JsonObject, same, type Value } from '../../../model/manifest/json.js';
import type { Revision } from '../../../sources/helm/revision.js';
import { mentionOf } from './chart-templates.js';
import { isAlike } from './lost-values.js';
import { effectsOf, leavesOf, type StrayValue, type Supplied, switchesOff } from './supplied-values.js';
import { stemsOf } from './topics.js';
import { keepsChart, revisionOf, type Upgrade } from './upgrade.js';

/** The values that are supplied as before, and whose effect ended with the chart that stopped reading them. */
export function findUnreadValues(upgrade: Upgrade): StrayValue[] {
  const [before, after] = [upgrade.before.revision, revisionOf(upgrade)];
  if (!after || keepsChart(upgrade)) return [];
  const latest = upgrade.since.at(-1)!.revision.values;
  const silenced = leavesOf(before.values)
    .filter(({ path, value }) => !isBlank(value) && getField(after.values, path) !== undefined)
    .filter(({ path }) => isNoLongerRead(path, before, after))
    .map((each) => ({ ...each, effects: effectsOf(upgrade, each) }))
    .filter(({ effects }) => effects.length > 0);
  const supplied = leavesOf(latest);
  return silenced
    .filter(({ path }) => !supplied.some((other) => switchesOff(other, path)))
    .flatMap((each) => {
      const newPath = likelyNewPath(each, before, after);
      const fallback = newPath && getField(after.chartContent().defaults, newPath);
      if (newPath && (getField(latest, newPath) !== undefined || isAlike(each.value, fallback))) return [];
      return [{ ...each, value: getField(after.values, each.path)!, newPath, fallback }];
    });
}

function isNoLongerRead(path: Path, before: Revision, after: Revision): boolean {
  const [was, is] = [mentionOf(before, path), mentionOf(after, path)];
  if (is === 'key') return false;
  if (was && !is && !isForSubchart(path, after)) return true;
  return offers(before.chartContent().defaults, path) && !offers(after.chartContent().defaults, path);
}

function isForSubchart([first]: Path, revision: Revision): boolean {
  return first === 'global' || Object.hasOwn(revision.chartContent().dependencies, String(first));
}

/** Whether the defaults have the key, or an empty map above it for the user to fill. */
function offers(defaults: JsonObject, path: Path): boolean {
  const isOpen = (value: Value): boolean => value !== undefined && isBlank(value);
  return (
    getField(defaults, path) !== undefined ||
    path.some((_, depth) => depth > 0 && isOpen(getField(defaults, path.slice(0, depth))))
  );
}

/** Among the keys that are new in the chart's defaults, the one that is most like the old key, if one stands out. */
function likelyNewPath({ path, value }: Supplied, before: Revision, after: Revision): Path | undefined {
  const [old, fresh] = [before.chartContent().defaults, after.chartContent().defaults];
  const ranked = slotsOf(fresh)
    .filter((slot) => getField(old, slot.path) === undefined)
    .flatMap((slot) => {
      // An empty map takes the rest of the key, as `server.resources` does `resources.limits.memory`.
      const depth = isObject(slot.value) ? path.indexOf(lastKey(slot.path)) + 1 : path.length;
      const isSameType = isBlank(slot.value) || typeof slot.value === typeof value || typeof value === 'string';
      if (depth === 0 || !isSameType) return [];
      const from = path.slice(0, depth);
      const score = likeness(from, slot.path) + (same(getField(old, from), slot.value) ? 0.25 : 0);
      return [{ path: [...slot.path, ...path.slice(depth)], score }];
    })
    .toSorted((a, b) => b.score - a.score);
  const [best, rival] = ranked;
  return best && best.score > 0.6 && best.score !== rival?.score ? best.path : undefined;
}

function slotsOf(value: Value, path: Path = []): { path: Path; value: Value }[] {
  if (!isObject(value) || (isBlank(value) && path.length > 0)) return [{ path, value }];
  return Object.entries(value).flatMap(([key, item]) => slotsOf(item, [...path, key]));
}

/** The share of words that two keys have in common, and more where they end alike. */
function likeness(a: Path, b: Path): number {
  const [left, right] = [a, b].map((path) => new Set(stemsOf(path.join(' ')))) as [Set<string>, Set<string>];
  const shared = [...left].filter((word) => right.has(word)).length;
  const [end, otherEnd] = [a, b].map((path) => stemsOf(lastKey(path))) as [string[], string[]];
  const endsAlike = lastKey(a) === lastKey(b) || end.some((word) => otherEnd.includes(word));
  return shared === 0 ? 0 : shared / (left.size + right.size - shared) + (endsAlike ? 0.5 : 0);
}
