import type { ManifestObject } from '../../../model/manifest/documents.js';
import { diffFields } from '../../../model/manifest/field-diff.js';
import { lastKey, type Path, prefixesOf } from '../../../model/manifest/field-path.js';
import { covers, getField } from '../../../model/manifest/fields.js';
import { isBlank, type JsonObject, textAt, type Value } from '../../../model/manifest/json.js';
import { identityOf, isKind } from '../../../model/manifest/object-ref.js';
import { storedPath, withStoredData } from '../../../model/manifest/secret-data.js';
import { type Harm, harmOfDropping, harmOfUnmounting } from '../../diff/load-bearing.js';
import { ignoreReason } from '../../drift/ignore-rules.js';
import type { Drift } from '../../drift/judge.js';
import type { Observation } from '../observation/observation.js';
import { isDeliberate, type Removal, typeFellBack } from './deliberate-removal.js';
import { stepsTo } from './steps.js';

export interface DroppedField extends Removal {
  harm: Harm | undefined;
  /** What the live object holds there, and whether that is the old value. */
  live: Value;
  isLive: boolean;
  /** The drift that someone made by writing the field again, with any value. */
  handEdits: Drift[];
  /** What `--against` holds there. */
  wanted: Value;
}

/** Maps whose keys have nothing to do with each other. */
const LOOSE_MAPS = new Set(['metadata', 'annotations', 'labels', 'spec', 'template', 'data', 'stringData']);

/** The removals that matter: harmful ones, and those that a person or the pipeline evidently did not want. */
export function findDroppedFields(seen: Observation): DroppedField[] {
  if (!seen.baseline || seen.release.isUninstalled) return [];
  const home = seen.release.namespace;
  const index = (objects: readonly ManifestObject[]): Map<string, JsonObject> =>
    new Map(objects.map(({ ref, body }) => [identityOf(ref, home), body]));
  const steps = stepsTo(seen.baseline.number, seen.history).flatMap(({ before, ...step }) =>
    before ? [{ step: { ...step, before }, bodies: index(before.objects) }] : [],
  );
  const candidate = index(seen.candidate ?? []);

  return seen.objects.flatMap((object) => {
    const identity = identityOf(object.recorded.ref, home);
    const removals: Removal[] = [];
    const later = [object.recorded.body];
    for (const { step, bodies } of steps.toReversed()) {
      const earlier = bodies.get(identity);
      if (!earlier) break;
      const lost = pathsLost(earlier, later, [object.live, candidate.get(identity)]);
      // A chart's default can take the place of a lost type, and the load balancer is gone all the same.
      if (textAt(later[0], 'spec', 'type') && typeFellBack(step, earlier, later)) lost.unshift(['spec', 'type']);
      for (const path of lost) removals.push({ object, path, value: getField(earlier, path)!, step, earlier });
      later.push(earlier);
    }
    return removals
      .filter(({ step }) => !['keep-live', 'rollback', 'undo'].includes(step.after.revision.runbook ?? ''))
      .map((removal) => weigh(removal, seen, candidate.get(identity)))
      .filter((dropped) => matters(dropped, seen));
  });
}

/** The drift, less what only puts a dropped field back: removing that again would be the wrong fix. */
export function driftBesidesRestored(seen: Observation): Drift[] {
  const dropped = seen.drift.length > 0 ? findDroppedFields(seen) : [];
  const restoring = new Set(dropped.flatMap(({ isLive, handEdits }) => (isLive ? handEdits : [])));
  return seen.drift.filter((drift) => !restoring.has(drift));
}

/** What `earlier` has and none of the `later` bodies, newest first, has. `others` may hold it, or part of it. */
export function pathsLost(earlier: JsonObject, later: readonly JsonObject[], others: readonly Value[]): Path[] {
  const isGone = (path: Path): boolean => later.every((body) => isBlank(getField(body, path)));
  const lost: Path[] = [];
  for (const { path, before } of diffFields(earlier, later.at(-1))) {
    if (isBlank(before) || !isGone(path) || lost.some((outer) => covers(outer, path))) continue;
    // The fields of a list item that has left since went with it.
    const item = path.slice(0, path.slice(0, -1).findLastIndex((segment) => typeof segment !== 'string') + 1);
    if (getField(later[0], item) === undefined) continue;
    // A selector or security context that went whole is one loss, with one fix.
    const prefixes = prefixesOf(path);
    const isWhole = (prefix: Path): boolean =>
      isGone(prefix) &&
      !LOOSE_MAPS.has(lastKey(prefix)) &&
      others.every(
        (other) => isBlank(getField(other, prefix)) || holds(getField(other, prefix), getField(earlier, prefix)),
      );
    lost.push(prefixes.find(isWhole) ?? path);
  }
  return lost;
}

/** The server adds its defaults to what is put back, so `actual` may hold more. */
function holds(actual: Value, value: Value): boolean {
  return diffFields(value, actual).every(({ change }) => change === 'added');
}

function weigh(removal: Removal, seen: Observation, candidate: JsonObject | undefined): DroppedField {
  const { object, path, value, earlier } = removal;
  const stored = storedPath(object.ref.kind, path);
  const live = getField(object.live, stored);
  const isLive = holds(live, getField(withStoredData(earlier), stored));
  const handEdits = seen.drift.filter(
    (drift) =>
      drift.object === object &&
      drift.path !== null &&
      drift.live !== undefined &&
      (covers(stored, drift.path, object.live) ||
        (covers(drift.path, stored, object.live) && diffFields(undefined, drift.live).length === 1)),
  );
  const harm = harmOfDropping(object.ref, path, value) ?? harmOfUnmounting(object.recorded.body, path, value);
  const wanted = getField(candidate, path);
  return { ...removal, harm, live, isLive, handEdits, wanted: isBlank(wanted) ? undefined : wanted };
}

function matters(dropped: DroppedField, seen: Observation): boolean {
  const { object, path, earlier, harm, isLive, handEdits, wanted } = dropped;
  // A key that moved between a Secret's `stringData` and `data` is still there.
  const sections = isKind(object.ref, 'Secret') && ['data', 'stringData'].includes(path[0] as string);
  if (sections && getField(withStoredData(object.recorded.body), ['data', ...path.slice(1)]) !== undefined)
    return false;
  const missed = (isLive && handEdits.length > 0) || wanted !== undefined;
  if (!missed && (!harm || isDeliberate(dropped, harm, seen))) return false;
  const subject = { release: seen.release, object: object.ref, path, manager: null, bodies: [earlier, object.live] };
  return ignoreReason(seen.config.ignore, subject, seen.now) === undefined;
}
