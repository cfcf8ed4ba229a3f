import pLimit from 'p-limit';
import { attempt, KedgeError } from '../../base/errors.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { Config } from '../../platform/config/config.js';
import { objectExpectations } from '../../platform/config/expectations.js';
import { allowsNamespace } from '../../platform/kube/access.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import { trackedResources } from '../../sources/argocd/application.js';
import { storageResources } from '../../sources/helm/record-ref.js';
import type { Release } from '../../sources/helm/release.js';
import type { DeclaredRelease } from '../../sources/releases/reconcilers.js';

/** A kind that Kedge has to read, and may have to fix, in some place. */
export interface ResourceUse {
  resource: Resource;
  /** Undefined for a cluster-scoped kind. */
  namespace: string | undefined;
}

/** What the releases hold and the config's `expect` names, and why some of it is unknown. */
export async function findResourceUses(
  cluster: Cluster,
  releases: readonly (Release | DeclaredRelease)[],
  config: Config,
): Promise<{ uses: ResourceUse[]; problems: KedgeError[] }> {
  const uses = new Map<string, ResourceUse>();
  const add = async (ref: Omit<ObjectRef, 'name'>, home: string): Promise<void> => {
    const resource = await cluster.discovery.resource(ref.apiVersion, ref.kind);
    if (!resource) return;
    const namespace = resource.namespaced ? (ref.namespace ?? home) : undefined;
    if (namespace === undefined ? cluster.access.readsClusterScoped : allowsNamespace(cluster.access, namespace))
      uses.set(`${resource.plural}/${resource.apiVersion}/${namespace}`, { resource, namespace });
  };
  const addRelease = async (release: Release | DeclaredRelease): Promise<void> => {
    if (!('revision' in release)) {
      for (const { ref } of trackedResources(release.reconciler.object)) await add(ref, release.namespace);
      return;
    }
    await add(storageResources[release.newest.storage], release.storageNamespace);
    const revision = await release.revision(release.baseline ?? release.newest);
    for (const { ref } of await revision.objects()) await add(ref, release.namespace);
  };
  const fewAtOnce = pLimit(16);
  const results = await Promise.all([
    ...releases.map((release) => fewAtOnce(() => attempt(addRelease(release)))),
    ...objectExpectations(config, cluster.name).map(({ namespace, object }) =>
      attempt(resolveObject(cluster, namespace, object).then((ref) => add(ref, namespace))),
    ),
  ]);
  return {
    uses: [...uses].sort(([a], [b]) => a.localeCompare(b)).map(([, use]) => use),
    problems: results.filter((result) => result instanceof KedgeError),
  };
}
