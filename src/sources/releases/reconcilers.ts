import { unique } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { linkTo } from '../../model/manifest/link.js';
import { identify, NOT_DEPLOYED, type ReleaseOutline } from '../../model/release/outline.js';
import type { Reconciler } from '../../model/release/reconciler.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { applicationReconciler, applications, destinationNamespaceOf } from '../argocd/application.js';
import { failedSyncOf, isSyncing, syncOperationOf, syncsOf } from '../argocd/syncs.js';
import { fluxReconciler, targetNamespaceOf } from '../flux/helm-release.js';
import { helmReleases, recordOf } from '../flux/links.js';
import { isWrittenByFlux } from '../helm/deployer.js';
import type { Release } from '../helm/release.js';

/** A release with no Helm record: an Application, or a HelmRelease that has not installed anything yet. */
export interface DeclaredRelease extends ReleaseOutline {
  reconciler: Reconciler;
}

export interface ReconcilerListing {
  objects: JsonObject[];
  /** The account may not list them everywhere, nor where they usually lie. */
  isForbidden: boolean;
}

const USUAL_NAMESPACES = { HelmRelease: 'flux-system', Application: 'argocd' };

/** They seldom lie in the namespace that they deploy to, so all are listed. `near` serves an account that may not do that. */
export async function listReconcilers(
  cluster: Cluster,
  { group, kind }: typeof helmReleases | typeof applications,
  { near, name }: { near?: string; name?: string } = {},
): Promise<ReconcilerListing> {
  const none = { objects: [], isForbidden: false };
  const apiVersion = await cluster.preferredVersionOf(group);
  if (!apiVersion || (name !== undefined && !/^[a-z\d.-]+$/.test(name))) return none;
  const resource = { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
  const listIn = async (namespace: string | undefined): Promise<JsonObject[] | undefined> => {
    const objects = await attempt(
      cluster.list(resource, { namespace, fieldSelector: name && `metadata.name=${name}` }),
    );
    if (hasCode(objects, 'forbidden')) return undefined;
    if (objects instanceof KedgeError) throw objects;
    return objects;
  };
  const all = await listIn(undefined);
  if (all) return { objects: all, isForbidden: false };
  // Argo Rollouts has the same group, and the server refuses a kind that it lacks just the same.
  if (!(await cluster.discovery.resource(apiVersion, kind))) return none;
  const known = [USUAL_NAMESPACES[kind], near, cluster.context.namespace, ...(cluster.access.namespaces ?? [])];
  const lists = await Promise.all(unique(known.filter((each) => each && !each.includes('*'))).map(listIn));
  return { objects: lists.flatMap((list) => list ?? []), isForbidden: !lists[0] };
}

/** The release as its HelmRelease places it. */
export function underHelmRelease(release: Release, helmRelease: JsonObject): Release {
  // Until Flux writes it, a record of Helm's own is about the namespace where it lies.
  const isPlaced = isWrittenByFlux(release, []) || textAt(helmRelease, 'spec', 'targetNamespace');
  return {
    ...release,
    namespace: isPlaced ? targetNamespaceOf(helmRelease) : release.storageNamespace,
    reconciler: fluxReconciler(helmRelease),
  };
}

/** Of an Application, or of a HelmRelease that has no record. */
export function declaredBy(clusterName: string, object: JsonObject): DeclaredRelease {
  if (object.kind === helmReleases.kind) {
    const record = recordOf(object)!;
    const identity = identify(clusterName, { ...record, namespace: targetNamespaceOf(object) }, record.namespace);
    return { ...identity, history: [], newest: NOT_DEPLOYED, reconciler: fluxReconciler(object) };
  }
  const history = syncsOf(object);
  const status = failedSyncOf(object) ? 'failed' : isSyncing(object) ? 'pending-sync' : undefined;
  const last = history.at(-1) ?? NOT_DEPLOYED;
  const modifiedAt = Date.parse(syncOperationOf(object)?.startedAt ?? '') || last.modifiedAt;
  return {
    ...identify(clusterName, { namespace: destinationNamespaceOf(object), name: linkTo(object).name }),
    history,
    // A sync gets its number only once it has succeeded.
    newest: status ? { number: last.number, status, modifiedAt } : last,
    reconciler: applicationReconciler(object),
  };
}

/** Of a HelmRelease or an Application. */
export function reconcilerFrom(object: JsonObject): Reconciler {
  return object.kind === helmReleases.kind ? fluxReconciler(object) : applicationReconciler(object);
}

export function applicationOf({ reconciler }: ReleaseOutline): JsonObject | undefined {
  return reconciler?.tool === 'Argo CD' ? reconciler.object : undefined;
}

export function helmReleaseOf({ reconciler }: ReleaseOutline): JsonObject | undefined {
  return reconciler?.tool === 'Flux' ? reconciler.object : undefined;
}
