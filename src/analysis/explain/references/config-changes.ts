import { unique } from '../../../base/collections.js';
import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { type JsonObject, objectAt, same } from '../../../model/manifest/json.js';
import { identityOf, objectIn, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { ARGOCD_MANAGER } from '../../../model/release/tracking.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { podTemplateOf } from '../../health/workload.js';
import { describeInput, describeWhen, type Step, stepsTo } from '../history/steps.js';
import type { AnyObservation } from '../observation/observation.js';

/** One key of a ConfigMap or Secret got its present value. */
export interface KeyChange {
  key: string;
  /** A container that started within one of these spans, in milliseconds, read another value. */
  staleSpans: [from: number, until: number][];
  at: number;
  /** Completes "It changed …". */
  describe(): string;
  /** By a revision of this number, and otherwise outside Helm. */
  revision?: number;
  /** The object was written then, but the write may have been to another of its fields. */
  unsure?: boolean;
}

function entriesOf(body: JsonObject | undefined): JsonObject {
  const stored = body && withStoredData(body);
  return { ...objectAt(stored, 'binaryData'), ...objectAt(stored, 'data') };
}

/** The keys that revisions have changed since the last one that rolled the workload's pods. Makes no request. */
export function recordedKeyChanges(seen: AnyObservation, workload: ObjectRef, config: LiveObject): KeyChange[] {
  const home = seen.release.namespace;
  const bodyIn = (parsed: ParsedRevision | undefined, ref: ObjectRef): JsonObject | undefined =>
    parsed && objectIn(parsed.objects, ref, home)?.body;
  const rolls = ({ before, after }: Step): boolean => {
    const [old, fresh] = [bodyIn(before, workload), bodyIn(after, workload)];
    return !old || !fresh || (old !== fresh && !same(podTemplateOf(old), podTemplateOf(fresh)));
  };
  const all = stepsTo(seen.baseline!.number, seen.history);
  const steps = all.slice(all.findLastIndex(rolls) + 1);
  if (steps.every(({ before, after }) => bodyIn(before, config.ref) === bodyIn(after, config.ref))) return [];

  const live = entriesOf(config.live);
  const sides = steps.map((step) => ({
    step,
    before: entriesOf(bodyIn(step.before, config.ref)),
    after: entriesOf(bodyIn(step.after, config.ref)),
    // A failed attempt may have written the value before the revision that completed.
    at: Date.parse((step.attempts[0] ?? step.after).revision.deployedAt ?? ''),
  }));
  return unique(sides.flatMap(({ before, after }) => Object.keys({ ...before, ...after }))).flatMap((key) => {
    const last = sides.findLast(({ before, after }) => !same(before[key], after[key]));
    // keep-live records a value that was live already.
    if (!last || !same(last.after[key], live[key]) || last.step.after.revision.runbook === 'keep-live') return [];
    // A revision's time is by the clock of whoever ran Helm. The server's time of the last write bounds it.
    const written = Date.parse(fieldOwnersOf(config.live!, ['data', key])[0]?.entry.time ?? '') || Infinity;
    const staleSpans = sides.flatMap(({ before, at }, index): KeyChange['staleSpans'] =>
      same(before[key], live[key]) ? [] : [[sides[index - 1]?.at ?? 0, Math.min(at, written)]],
    );
    const { step, at } = last;
    const describe = (): string =>
      `${describeWhen(step)}: ${describeInput(step.before!, step.after, config.ref, ['data', key])}`;
    return staleSpans.length > 0 ? [{ key, staleSpans, at, describe, revision: step.after.revision.number }] : [];
  });
}

/** The keys of one of the release's own objects that differ from its record. */
export function editedKeys({ drift, ignored }: AnyObservation, config: LiveObject): string[] {
  return [...drift, ...ignored].flatMap(({ object, path }) => {
    if (path?.[0] !== 'data' || identityOf(object.ref) !== identityOf(config.ref)) return [];
    return path.length > 1 ? [String(path[1])] : Object.keys(objectAt(config.live, 'data'));
  });
}

/** The last write to each key, from `managedFields`, which keeps one time for all of a writer's fields. */
export function writtenKeyChanges(live: JsonObject, keys: readonly string[], areKnownChanged: boolean): KeyChange[] {
  return keys.flatMap((key): KeyChange[] => {
    const entry = fieldOwnersOf(live, ['data', key])[0]?.entry;
    const at = Date.parse(entry?.time ?? '');
    if (!entry || !(at > Date.parse(String(objectAt(live, 'metadata').creationTimestamp)) || areKnownChanged))
      return [];
    const owned = Object.keys(objectAt(entry.fieldsV1, 'f:data')).filter((each) => each !== '.');
    const unsure = !areKnownChanged && !owned.every((each) => keys.includes(each.slice(2)));
    const hasOtherFields = !areKnownChanged && 'f:metadata' in (entry.fieldsV1 ?? {});
    const describe = (): string =>
      entry.manager === ARGOCD_MANAGER
        ? 'in a sync by Argo CD'
        : `outside this release's revisions: ${entry.manager} wrote it`;
    return [{ key, staleSpans: [[0, at]], at, describe, unsure: unsure || hasOtherFields }];
  });
}
