import { matchesGlob, unique } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { type FindingLocation, isInScope, parseScope } from '../../model/finding/report-scope.js';
import { allowsNamespace } from '../../platform/kube/access.js';
import { type Cluster, secrets } from '../../platform/kube/cluster.js';
import { namespacesWithin } from '../../platform/kube/namespaces.js';
import { targetNamespaceOf } from '../../sources/flux/helm-release.js';
import { helmReleases, recordOf } from '../../sources/flux/links.js';
import { FLUX_MANAGER } from '../../sources/helm/deployer.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import { listReconcilers } from '../../sources/releases/reconcilers.js';
import { NEWS_MS, type WatchStart } from './watch-store.js';

/** Where the records of a scope lie. */
export interface RecordPlaces {
  /** Undefined stands for one watch across the cluster. */
  namespaces: (string | undefined)[];
  /** The records that Flux keeps outside the scope for releases inside it, as `namespace/name`. */
  fluxRecords: string[];
  /** A new namespace or HelmRelease could change this answer. */
  mayChange: boolean;
}

/** Namespaces that can be named are watched one by one, so an account needs no right beyond them. */
export async function findRecordPlaces(cluster: Cluster, scope: string): Promise<RecordPlaces> {
  const { namespace: pattern, name } = parseScope(scope);
  const { access } = cluster;
  const isMeant = (namespace: string): boolean => matchesGlob(pattern, namespace) && allowsNamespace(access, namespace);
  const named = [[pattern], access.namespaces].find((names) => names?.every((each) => !each.includes('*')));
  const isWide = !named && (await mayListEverywhere(cluster));
  if (isWide && !access.namespaces) return { namespaces: [undefined], fluxRecords: [], mayChange: false };

  const own = isWide ? [] : (named ?? (await namespacesWithin(cluster))).filter(isMeant);
  const flux = await listReconcilers(cluster, helmReleases, { near: own[0] });
  const outside = flux.objects
    .flatMap((object) => (isMeant(targetNamespaceOf(object)) ? (recordOf(object) ?? []) : []))
    .filter((record) => !isMeant(record.namespace) && matchesGlob(name, record.name));
  const namespaces = isWide ? [undefined] : unique([...own, ...outside.map((record) => record.namespace)]).sort();
  if (namespaces.length === 0)
    throw new KedgeError('forbidden', `The scope ${scope} holds no namespace that Kedge may read on ${cluster.name}.`);
  return {
    namespaces,
    fluxRecords: outside.map((record) => `${record.namespace}/${record.name}`).sort(),
    mayChange: (!named && !isWide) || (await cluster.preferredVersionOf(helmReleases.group)) !== undefined,
  };
}

async function mayListEverywhere(cluster: Cluster): Promise<boolean> {
  // No record has an empty name, so the answer is short.
  const listed = await attempt(cluster.list(secrets, { labelSelector: 'owner=helm,name=', metadataOnly: true }));
  if (listed instanceof KedgeError && !hasCode(listed, 'forbidden')) throw listed;
  return Array.isArray(listed);
}

/** A record of Flux may lie in any namespace. Only its HelmRelease says where the objects go. */
export function mayBeInScope(scope: string, { namespace, release, managers }: RecordRef): boolean {
  const pattern = parseScope(scope);
  return (
    matchesGlob(pattern.name, release) && (matchesGlob(pattern.namespace, namespace) || managers.includes(FLUX_MANAGER))
  );
}

/** From when a release's deploys are news. A wider scope does not bring up the old failures of what it adds. */
export function watchedSince(starts: readonly WatchStart[], place: FindingLocation | undefined, now: number): number {
  const covers = ({ scope, namespaces }: WatchStart): boolean =>
    !place ||
    (isInScope(scope, place) &&
      namespaces.every((list) =>
        allowsNamespace({ namespaces: list ?? undefined }, place.targetNamespace ?? place.namespace!),
      ));
  return Math.max(now - NEWS_MS, Math.min(...starts.filter(covers).map(({ at }) => at)));
}
