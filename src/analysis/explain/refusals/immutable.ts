import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { formatPath, lastKey, type Path, startsWith } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { textAt } from '../../../model/manifest/json.js';
import { describeImmutable, saysImmutable } from '../../../sources/helm/helm-error.js';
import { replacementAdvice } from '../failures/replacement-advice.js';
import { type Complaint, mapKeysOf, pathOfField } from './complaints.js';
import { describeFields, pendingPaths } from './origin.js';
import { traceRecreation } from './recreation.js';
import type { RefusalReading, RefusalText, RefusedObject, RefusedWrite, Trace } from './refusal.js';

/** For these kinds the server names only `spec`, although this much of it may change. */
const MAY_CHANGE: Record<string, RegExp> = {
  StatefulSet:
    /^spec\.(replicas|ordinals|template|updateStrategy|revisionHistoryLimit|persistentVolumeClaimRetentionPolicy|minReadySeconds)\b/,
  PersistentVolumeClaim: /^spec\.(resources|volumeAttributesClassName)\b/,
  PersistentVolume:
    /^spec\.(capacity|accessModes|persistentVolumeReclaimPolicy|storageClassName|mountOptions|claimRef)\b/,
  Pod: /^spec\.(.*\]\.image$|activeDeadlineSeconds|tolerations|terminationGracePeriodSeconds)/,
};

export function isImmutableComplaint({ field, reason }: Complaint, target?: RefusedObject): boolean {
  if (saysImmutable(reason)) return true;
  const path = pathOfField(field);
  return !!target?.live && target.shape.at(path).comparesWithOldValue && refusedPaths([field], target).length > 0;
}

export function immutableReading(complaints: readonly Complaint[], { object }: RefusalText): RefusalReading {
  const fields = unique(complaints.map(({ field }) => field));
  return {
    code: 'immutable-field',
    problem: `${describeImmutable(fields)} cannot change`,
    cause: `The deploy changes ${describeImmutable(fields)}, which Kubernetes does not allow on an existing ${object?.kind ?? 'object'}. Force does not help.`,
    advice: `Make the chart keep the live value. ${replacementAdvice(object?.kind ?? 'object')}`,
    trace: (write) => traceFields(fields, write),
  };
}

async function traceFields(fields: readonly string[], write: RefusedWrite): Promise<Trace> {
  const { target } = write;
  if (target?.isUnread) return { evidence: [`Kedge did not read ${target.name}, so it compared no fields.`] };
  if (!target?.wanted)
    return target && write.byController
      ? { advice: `Make the chart keep the live value. ${replacementAdvice(target.ref.kind, true)}` }
      : {};
  const paths = refusedPaths(fields, target);
  if (paths.length === 0) {
    const now = target.live ? 'The live object does not need that change now' : 'The object is gone now';
    return { cause: `The server refused a change to ${describeImmutable(fields)}. ${now}.`, stands: false };
  }
  const parts = unique(paths.map((path) => formatPath(partOf(path, fields))));
  const recreation = await traceRecreation(paths, write);
  const isFrozen = target.live?.immutable === true && paths.some(([key]) => key !== 'type');
  const which = isFrozen ? `a ${target.ref.kind} that has immutable: true` : `an existing ${target.ref.kind}`;
  return {
    problem: `${listOf(parts, 2)} cannot change`,
    cause: `The deploy changes ${listOf(parts)}, which Kubernetes does not allow on ${which}. Force does not help.`,
    ...recreation,
    evidence: [...describeFields(paths, write), ...(recreation.evidence ?? [])],
    paths,
    stands: true,
  };
}

/** The field as the server named it, or where that is the whole spec, the part of it that holds `path`. */
function partOf(path: Path, fields: readonly string[]): Path {
  const named = fields.map(pathOfField).find((field) => startsWith(path, field) && field.length > 0);
  if (named && formatPath(named) !== 'spec') return named;
  return path.slice(0, path[0] === 'spec' ? 2 : 1);
}

/** The very fields in which the write differs from the live object, among those that the server named. */
function refusedPaths(fields: readonly string[], target: RefusedObject): Path[] {
  const { ref, wanted, live } = target;
  // The server keeps a cluster IP or a node port that an update leaves out.
  const pending = pendingPaths(target).filter(
    (path) =>
      ref.kind !== 'Service' || getField(wanted, path) || !/^(clusterIP|ipFamil|healthCheck)/.test(lastKey(path)),
  );
  const mayChange = Object.hasOwn(MAY_CHANGE, ref.kind) ? MAY_CHANGE[ref.kind] : undefined;
  // Only a claim that is bound may grow.
  const isUnbound = ref.kind === 'PersistentVolumeClaim' && textAt(live, 'status', 'phase') === 'Pending';
  const inSpec = pending.filter((path) => path[0] === 'spec' && (isUnbound || !mayChange?.test(formatPath(path))));
  return unique(
    fields.flatMap((field) => {
      const named = mapKeysOf(pathOfField(field.replace(/^spec\.clusterIPs\b.*/, 'spec.clusterIP')));
      const overlaps = (keys: Path, path: Path): boolean =>
        startsWith(mapKeysOf(path), keys) || startsWith(keys, mapKeysOf(path));
      if (named.length === 0) return pending.filter((path) => path[0] !== 'metadata');
      if (field === 'spec' || field === 'spec.persistentvolumesource') return inSpec;
      return pending.filter((path) => overlaps(named, path) || overlaps(['spec', ...named], path));
    }),
  );
}
