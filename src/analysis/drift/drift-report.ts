import { describeError } from '../../base/errors.js';
import { formatPath } from '../../model/manifest/field-path.js';
import type { Json } from '../../model/manifest/json.js';
import { formatObject, type ObjectRef } from '../../model/manifest/object-ref.js';
import { placeOfRelease } from '../../model/release/outline.js';
import { describeDeployer, hasTakenOver } from '../../sources/helm/deployer.js';
import { isRecorded } from '../../sources/helm/release-state.js';
import type { Drift, RunPart } from './judge.js';
import { type Outlook, outlookFor } from './outlook.js';
import type { AnyScan } from './scan.js';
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
  /** The Kedge run that wrote it, or that gave it to Helm after `by` wrote it. */
  run?: RunPart;
  /** `by` is Helm's field manager, under which a Kedge run may have written it. */
  isWriterInDoubt?: true;
  nextUpgrade: UpgradeEffect;
  /** Why the next upgrade fails, if it does. */
  obstacle?: string;
  /** The server does not let an update change it back. */
  oneWay?: true;
  /** Why it is set aside, if it is. */
  reason?: string;
  /** With `out-of-sync`: what Argo CD's verdict means, in words that follow the object's name. */
  verdict?: string;
  /** Set where Flux or Argo CD deploys the release. */
  controller?: Outlook;
}

export interface DriftReport {
  cluster: string;
  namespace: string;
  name: string;
  /** Where Flux puts the objects, if that is not `namespace`. */
  targetNamespace?: string;
  /** Of an Application, the ID of its last sync. */
  revision: number;
  /** `stale`: a controller has taken the objects over, and the record is not compared. */
  state: 'in-sync' | 'drifted' | 'unreadable' | 'stale';
  /** Set where Flux or Argo CD deploys it. */
  driver?: string;
  /** The objects for which only Argo CD's own verdict is known. */
  verdictOnly?: string[];
  drift: DriftEntry[];
  unreadable: { object: string | null; reason: string }[];
  /** A later revision that is failed or pending, and may have changed live objects. */
  laterRevision?: { revision: number; status: string };
  ignored?: DriftEntry[];
}

export function toDriftReport(scan: AnyScan, showIgnored: boolean = false): DriftReport {
  const { release, deployer, drift, unreadable, masker } = scan;
  const revision = ((isRecorded(release) && release.baseline) || release.newest).number;
  const verdictOnly = scan.objects.filter(({ live, unknownBody }) => live && unknownBody);
  const compared = unreadable.length > 0 ? 'unreadable' : drift.length > 0 ? 'drifted' : 'in-sync';
  return {
    ...placeOfRelease(release),
    revision,
    state: hasTakenOver(deployer) ? 'stale' : compared,
    ...(['flux', 'argocd'].includes(deployer.kind) && { driver: describeDeployer(deployer) }),
    ...(verdictOnly.length > 0 && { verdictOnly: verdictOnly.map(({ ref }) => nameObject(ref, scan)) }),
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

export function nameObject(ref: ObjectRef, { release, objects }: Pick<AnyScan, 'release' | 'objects'>): string {
  return formatObject(
    ref,
    release.namespace,
    objects.map((object) => object.ref),
  );
}

/** As findings name a drift, and as `field=` takes it. */
export function nameDrift({ object, path }: Pick<DriftEntry, 'object' | 'path'>): string {
  return path === null ? object : `${object} ${path}`;
}

export function toDriftEntry(drift: Drift, scan: AnyScan): DriftEntry {
  const { object, path, change, by, at, run, isWriterInDoubt, nextUpgrade, obstacle, oneWay, ignored, verdict } = drift;
  const controller = outlookFor(drift, scan);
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
    ...(run && { run }),
    ...(isWriterInDoubt && { isWriterInDoubt }),
    nextUpgrade,
    ...(obstacle && { obstacle }),
    ...(oneWay && { oneWay }),
    ...(ignored && { reason: ignored }),
    ...(verdict && { verdict }),
    ...(controller && { controller }),
  };
}
