import { attempt, KedgeError } from '../../base/errors.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { formatLink, type Link, linkTo } from '../../model/manifest/link.js';
import type { Reconciler } from '../../model/release/reconciler.js';
import { type ApplicationName, trackedBy } from '../../model/release/tracking.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { ScopeReader } from '../../platform/kube/scope-reader.js';
import {
  applicationReconciler,
  applications,
  applicationSetReconciler,
  applicationSets,
} from '../argocd/application.js';
import { fluxReconciler } from '../flux/helm-release.js';
import { appliedBy } from '../flux/links.js';
import { listReconcilers } from './reconcilers.js';

/** What an object's own marks say applies it. */
export interface Parent {
  tool: Reconciler['tool'];
  name: string;
  /** Undefined when it cannot be read, lies on another cluster, or is gone. */
  reconciler: Reconciler | undefined;
}

export async function readParent(cluster: Cluster, live: JsonObject): Promise<Parent | undefined> {
  const reader = new ScopeReader({ cluster, namespace: undefined, single: true });
  const parent = async (
    tool: Parent['tool'],
    link: Link,
    toReconciler: (object: JsonObject) => Reconciler,
    reading: Promise<JsonObject | undefined> = reader.get(link),
  ): Promise<Parent> => {
    const object = await attempt(reading);
    const found = object instanceof KedgeError ? undefined : object;
    return { tool, name: formatLink(found ? linkTo(found) : link), reconciler: found && toReconciler(found) };
  };
  const owner = listAt(live, 'metadata', 'ownerReferences').find(
    (each) => textAt(each, 'kind') === applicationSets.kind,
  );
  if (owner) {
    const link = { ...applicationSets, namespace: linkTo(live).namespace, name: textAt(owner, 'name') ?? '' };
    return parent('Argo CD', link, applicationSetReconciler);
  }
  const [flux, argo] = [appliedBy(live), trackedBy(live)];
  if (argo) {
    const link = { ...applications, namespace: argo.namespace ?? '', name: argo.name };
    return parent('Argo CD', link, applicationReconciler, findApplication(cluster, argo));
  }
  return flux && parent('Flux', flux, fluxReconciler);
}

async function findApplication(
  cluster: Cluster,
  { name, namespace }: ApplicationName,
): Promise<JsonObject | undefined> {
  const { objects } = await listReconcilers(cluster, applications, { near: namespace, name });
  return objects.find((object) => {
    const own = linkTo(object).namespace;
    return own === (namespace ?? textAt(object, 'status', 'controllerNamespace') ?? own);
  });
}
