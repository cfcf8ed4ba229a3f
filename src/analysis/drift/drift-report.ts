import { describeError } from '../../base/errors.js';
import { formatPath } from '../../model/manifest/field-path.js';
import type { Json } from '../../model/manifest/json.js';
import { formatObject, type ObjectRef } from '../../model/manifest/object-ref.js';
import type { Drift } from './judge.js';
import type { ReleaseScan } from './scan.js';
import type { UpgradeEffect } from './upgrade-effect.js';

/** One drift as it leaves Kedge: masked, and plain data. */
export interface DriftEntry {
  kind: string;
  name: string;
  namespace: string | null;
  /** As commands take it. */
  object: string;
  path: string | null;
  change: Drift['change'];
  recorded: Json;
  live: Json;
  by: string | null;
  at: string | null;
  nextUpgrade: UpgradeEffect;
  /** Why the next upgrade fails, if it does. */
  obstacle?: string;
  /** The server does not let an update change it back. */
  oneWay?: true;
  /** Why it is set aside, if it is. */
  reason?: string;
}

export interface DriftReport {
  cluster: string;
  namespace: string;
  name: string;
  revision: number;
  state: 'in-sync' | 'drifted' | 'unreadable';
  drift: DriftEntry[];
  unreadable: { object: string | null; reason: string }[];
  /** A later revision that is failed or pending, and may have changed live objects. */
  laterRevision?: { revision: number; status: string };
  ignored?: DriftEntry[];
}

export function toDriftReport(scan: ReleaseScan, showIgnored: boolean = false): DriftReport {
  const { release, drift, unreadable, masker } = scan;
  const revision = (release.baseline ?? release.newest).number;
  return {
    cluster: release.clusterName,
    namespace: release.namespace,
    name: release.name,
    revision,
    state: unreadable.length > 0 ? 'unreadable' : drift.length > 0 ? 'drifted' : 'in-sync',
    drift: drift.map((entry) => toDriftEntry(entry, scan)),
    unreadable: unreadable.map(({ object, problem }) => ({
      object: object ? nameObject(object, scan) : null,
      reason: masker.text(describeError(problem)),
    })),
    ...(release.newest.number > revision && {
      laterRevision: { revision: release.newest.number, status: release.newest.status },
    }),
    ...(showIgnored && { ignored: scan.ignored.map((entry) => toDriftEntry(entry, scan)) }),
  };
}

export function nameObject(ref: ObjectRef, { release, objects }: Pick<ReleaseScan, 'release' | 'objects'>): string {
  return formatObject(
    ref,
    release.namespace,
    objects.map((object) => object.ref),
  );
}

export function toDriftEntry(drift: Drift, scan: ReleaseScan): DriftEntry {
  const { object, path, change, by, at, nextUpgrade, obstacle, oneWay, ignored } = drift;
  const { kind, name, namespace = null } = object.ref;
  const [recorded = null, live = null] = path
    ? scan.masker.pair(kind, path, drift.recorded, drift.live, object.live)
    : [];
  const where = { kind, name, namespace, object: nameObject(object.ref, scan), path: path && formatPath(path) };
  return {
    ...where,
    change,
    recorded,
    live,
    by,
    at,
    nextUpgrade,
    ...(obstacle && { obstacle }),
    ...(oneWay && { oneWay }),
    ...(ignored && { reason: ignored }),
  };
}
