import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { DAY_MS } from '../../base/words.js';
import { type FindingLocation, isInScope } from '../../model/finding/report-scope.js';
import { canonicalJson } from '../../model/manifest/json.js';
import { Masker } from '../../model/masking/masker.js';
import type { ReleaseName } from '../../model/release/marks.js';
import { placeOfRelease } from '../../model/release/outline.js';
import { allowsNamespace } from '../../platform/kube/access.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { detectDeployer, ownsRecord } from '../../sources/helm/deployer.js';
import { readRelease } from '../../sources/helm/list-releases.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import type { Release } from '../../sources/helm/release.js';
import { loadRevisions } from '../../sources/helm/revision-store.js';
import { maskerFor, type ParsedRevision, parseRevision, type Revision } from '../../sources/helm/revision.js';
import type { NamedRelease } from '../../sources/releases/find-by-name.js';
import { takeInventory } from '../../sources/releases/inventory.js';

/** A release that a watch covers. */
export interface WatchedRelease {
  address: string;
  place: FindingLocation;
  /** Undefined once it has no record and no HelmRelease. */
  named: NamedRelease | undefined;
  history: readonly RecordRef[];
}

/** By where its records lie. Undefined if it is outside the scope or the cluster's access. */
export async function readWatchedRelease(
  cluster: Cluster,
  scope: string,
  { namespace, name }: ReleaseName,
  isByFlux: boolean,
): Promise<WatchedRelease | undefined> {
  const { releases, declared, problems } = await takeInventory(cluster, namespace, name);
  if (problems[0]) throw problems[0];
  const label = `${namespace}/${name}`;
  const recorded = releases.find((each) => each.label === label);
  const twin = declared.find((each) => each.label === label && each.reconciler.tool === 'Flux');
  const outline = recorded ?? twin;
  // An inventory also leaves out a release whose objects lie outside the access.
  if (
    !outline &&
    (isByFlux || !allowsNamespace(cluster.access, namespace) || (await readRelease(cluster, namespace, name)))
  )
    return undefined;
  const place = { ...(outline ? placeOfRelease(outline) : { cluster: cluster.name, namespace }), release: name };
  if (!isInScope(scope, place)) return undefined;
  const named = outline && { cluster, outline, recorded, declared: twin };
  return { address: `${cluster.name}/${label}`, place, named, history: recorded?.history ?? [] };
}

/** The revision, or why it cannot be read. It throws if that may pass. */
export async function readRevision(cluster: Cluster, ref: RecordRef): Promise<ParsedRevision | KedgeError> {
  const parsed = await parseRevision((await loadRevisions(cluster, [ref])).get(ref)!);
  if (hasCode(parsed, 'unreachable')) throw parsed;
  return parsed;
}

/** It knows the secrets from the revision before `first` on, since an error can quote a field's old value too. */
export async function maskerSince({ cluster, history }: Release, first: RecordRef): Promise<Masker> {
  const masker = new Masker(cluster.access);
  for (const ref of history.slice(Math.max(0, history.indexOf(first) - 1))) {
    const parsed = await readRevision(cluster, ref);
    if (!(parsed instanceof KedgeError)) await attempt(maskerFor([parsed.revision], masker));
  }
  await masker.settle();
  return masker;
}

/** Its record was created long after the deploy, as when a backup is restored. */
export function isRestored({ ref, deployedAt }: Revision): boolean {
  return ref.createdAt - Date.parse(deployedAt ?? '') > DAY_MS;
}

/** Only a controller's deploys have one: a person who tries again is told again. It is stored, so no secret goes into it. */
export function retryDigestOf(release: Release, { chart, values }: Revision): string | undefined {
  if (!ownsRecord(detectDeployer(release, []))) return undefined;
  const masked = new Masker({ readsFreeText: true }).learnValues(values).value('', [], values);
  return sha256(canonicalJson([chart, masked]));
}
