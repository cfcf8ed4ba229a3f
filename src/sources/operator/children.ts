import { type KedgeError, refusal } from '../../base/errors.js';
import { managersOf } from '../../model/field-ownership/managed-fields.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { releaseOf } from '../../model/release/marks.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { formatLink, isSameLink, linkTo } from '../../platform/kube/scope-reader.js';
import { appliedBy, helmCharts, isOfKind } from '../flux/links.js';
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

/** Why this object is not the place for a pin: something else writes it from a version that is set elsewhere. */
export function childRefusal(object: JsonObject): KedgeError | undefined {
  const link = linkTo(object);
  const refuse = (owner: string, instead: string): KedgeError =>
    refusal(`${formatLink(link)} is a child of ${owner}, which would write over the change.`, instead);

  const controller = listAt(object, 'metadata', 'ownerReferences').find(
    (reference) => (reference as JsonObject).controller === true,
  );
  const [named] = resourceOwnersOf(object, link.namespace);
  const owner = controller ? { ...link, kind: textAt(controller, 'kind')!, name: textAt(controller, 'name')! } : named;
  if (owner) return refuse(formatLink(owner), `Pin the version on ${formatLink(owner)}.`);

  const release = releaseOf(object);
  const isHelmControllers = managersOf(object).some(({ manager }) => manager === 'helm-controller');
  if (isOfKind(object, helmCharts) && isHelmControllers && !release)
    return refuse('the HelmRelease that it is named after', 'Pin the version on that HelmRelease.');

  // A chart may well declare a custom resource that holds another chart's version. A built-in object never does.
  const isBuiltIn = !link.group.includes('.') || link.group.endsWith('.k8s.io');
  if (!release || !isBuiltIn) return undefined;
  const parent = appliedBy(object);
  return parent
    ? refuse(formatLink(parent), `Pin the version on ${formatLink(parent)}.`)
    : refuse(`the Helm release ${release.namespace}/${release.name}`, 'Deploy that release with --version.');
}
