import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { formatLink, isSameLink, linkTo } from '../../model/manifest/link.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { appliedBy } from '../flux/links.js';
import { resourceOwnersOf } from '../helm/deployer.js';

/** An object that was rendered from a chart. */
export interface Child {
  /** `Kind/name`. */
  name: string;
  /** Its `helm.sh/chart` label. */
  chart: string;
}

const CHART_LABEL = 'helm.sh/chart';

const usualKinds: Resource[] = [
  { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments', namespaced: true },
  { apiVersion: 'apps/v1', kind: 'StatefulSet', plural: 'statefulsets', namespaced: true },
  { apiVersion: 'apps/v1', kind: 'DaemonSet', plural: 'daemonsets', namespaced: true },
  { apiVersion: 'v1', kind: 'Service', plural: 'services', namespaced: true },
  { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true },
];

/** The workloads, Services and ConfigMaps beside `owner` that belong to it and name their chart. */
export async function readChildren(cluster: Cluster, owner: JsonObject, namespace: string): Promise<Child[]> {
  const link = linkTo(owner);
  const lists = await Promise.all(
    usualKinds.map((kind) => cluster.list(kind, { namespace, labelSelector: CHART_LABEL, metadataOnly: true })),
  );
  const belongs = (object: JsonObject): boolean =>
    [...resourceOwnersOf(object, namespace), appliedBy(object)].some(
      (each) => each && isSameLink({ ...each, namespace: link.namespace && each.namespace }, link),
    );
  return lists
    .flat()
    .filter(belongs)
    .map((object) => ({
      name: formatLink({ ...linkTo(object), namespace: '' }),
      chart: textAt(object, 'metadata', 'labels', CHART_LABEL)!,
    }));
}
