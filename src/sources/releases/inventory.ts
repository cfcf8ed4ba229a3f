import { groupBy, unique, uniqueBy } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { count, listOf } from '../../base/words.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { formatLink, linkTo } from '../../model/manifest/link.js';
import type { ReleaseIdentity } from '../../model/release/outline.js';
import { allowsNamespace } from '../../platform/kube/access.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { applications, destinationNamespaceOf } from '../argocd/application.js';
import { destinationOf, localApplications } from '../argocd/destination.js';
import { targetNamespaceOf } from '../flux/helm-release.js';
import { helmReleases, recordOf } from '../flux/links.js';
import { listReleases, type ReleaseListing } from '../helm/list-releases.js';
import type { Release } from '../helm/release.js';
import {
  declaredBy,
  type DeclaredRelease,
  listReconcilers,
  type ReconcilerListing,
  underHelmRelease,
} from './reconcilers.js';

/** Every release in a place, whatever it comes from. */
export interface Inventory extends ReleaseListing {
  declared: DeclaredRelease[];
  /** The Applications that deploy to other clusters, in words. */
  elsewhere: string[];
  /** What the cluster has and the account may not list. */
  unlisted: ('helmreleases' | 'applications' | 'the Secrets where Flux keeps its records')[];
}

interface Query {
  namespace: string | undefined;
  name: string | undefined;
}

/** A Flux release answers to its record's namespace and name, to its HelmRelease's, and to its target namespace. */
export async function takeInventory(cluster: Cluster, namespace?: string, name?: string): Promise<Inventory> {
  const query = { namespace, name };
  const [records, flux, argo] = await Promise.all([
    listReleases(cluster, namespace, name),
    attempt(listReconcilers(cluster, helmReleases, { near: namespace })),
    attempt(listReconcilers(cluster, applications, { near: namespace, name })),
  ]);
  const [joined, synced] = await Promise.all([
    joinHelmReleases(cluster, records, objectsIn(flux), query),
    sortApplications(cluster, objectsIn(argo), query),
  ]);
  const isAllowed = (release: ReleaseIdentity): boolean => allowsNamespace(cluster.access, release.namespace);
  // What kept the records from being listed has kept these too.
  const failed = records.problems.length > 0 ? [] : [flux, argo].filter((listing) => listing instanceof KedgeError);
  const unlisted = [...joined.unlisted];
  if (isForbidden(flux)) unlisted.push('helmreleases');
  if (isForbidden(argo)) unlisted.push('applications');
  return {
    releases: joined.releases.filter(isAllowed).sort(byLabel),
    declared: [...joined.declared, ...synced.declared].filter(isAllowed).sort(byLabel),
    elsewhere: synced.elsewhere,
    problems: [...joined.problems, ...failed.slice(0, 1)],
    unlisted,
  };
}

function objectsIn(listing: ReconcilerListing | KedgeError): JsonObject[] {
  return listing instanceof KedgeError ? [] : listing.objects;
}

function isForbidden(listing: ReconcilerListing | KedgeError): boolean {
  return !(listing instanceof KedgeError) && listing.isForbidden;
}

function byLabel(a: ReleaseIdentity, b: ReleaseIdentity): number {
  return a.label < b.label ? -1 : 1;
}

async function joinHelmReleases(
  cluster: Cluster,
  listed: ReleaseListing,
  all: readonly JsonObject[],
  { namespace, name }: Query,
): Promise<Pick<Inventory, 'releases' | 'declared' | 'problems' | 'unlisted'>> {
  const claims = all.flatMap((object) => {
    const record = recordOf(object);
    return record ? [{ object, record, label: `${record.namespace}/${record.name}` }] : [];
  });
  const meant = claims.filter(({ object, record }) => {
    const [own, target] = [linkTo(object), targetNamespaceOf(object)];
    return (
      allowsNamespace(cluster.access, target) &&
      (namespace === undefined || [record.namespace, own.namespace, target].includes(namespace)) &&
      (name === undefined || name === record.name || name === own.name)
    );
  });
  const releases = new Map(listed.releases.map((release): [string, Release] => [release.label, release]));
  const wasSearched = ({ record }: (typeof claims)[number]): boolean =>
    listed.problems.length === 0 &&
    allowsNamespace(cluster.access, record.namespace) &&
    (namespace ?? record.namespace) === record.namespace &&
    (name ?? record.name) === record.name;
  const lacking = meant.filter(({ label }) => !releases.has(label));
  const further: KedgeError[] = [];
  const declared = lacking.filter(wasSearched).map(({ object }) => declaredBy(cluster.name, object));
  const places = groupBy(
    lacking.filter((claim) => !wasSearched(claim)),
    ({ record }) => record.namespace,
  );
  await Promise.all(
    [...places].map(async ([place, wanted]) => {
      const more = await listReleases(cluster, place, wanted.length === 1 ? wanted[0].record.name : undefined);
      further.push(...more.problems);
      for (const { object, label } of wanted) {
        const release = more.releases.find((each) => each.label === label);
        if (release) releases.set(label, release);
        else if (more.problems.length === 0) declared.push(declaredBy(cluster.name, object));
      }
    }),
  );
  const problems = [...listed.problems, ...further.filter(({ code }) => code !== 'forbidden')];
  const claimants = new Map(claims.map(({ label, object }) => [label, object]));
  return {
    releases: [...releases.values()].map((release) =>
      claimants.has(release.label) ? underHelmRelease(release, claimants.get(release.label)!) : release,
    ),
    declared,
    problems: uniqueBy(problems, ({ message }) => message),
    unlisted: further.some(({ code }) => code === 'forbidden') ? ['the Secrets where Flux keeps its records'] : [],
  };
}

async function sortApplications(
  cluster: Cluster,
  all: readonly JsonObject[],
  { namespace }: Query,
): Promise<Pick<Inventory, 'declared' | 'elsewhere'>> {
  const meant = all.filter((application) => {
    const destination = destinationNamespaceOf(application);
    return (namespace ?? destination) === destination && allowsNamespace(cluster.access, destination);
  });
  const local = new Set(await localApplications(cluster, meant));
  const remote = groupBy(
    meant.filter((application) => !local.has(application)),
    destinationOf,
  );
  return {
    declared: [...local].map((application) => declaredBy(cluster.name, application)),
    elsewhere: [...remote].map(([destination, group]) => {
      const names = listOf(unique(group.map((application) => formatLink(linkTo(application)))));
      return `${count(group.length, 'Application deploys', 'Applications deploy')} to ${destination}, and Kedge checks only those that deploy to the cluster that they are in: ${names}.`;
    }),
  };
}
