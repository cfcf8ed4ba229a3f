import { isWorkload } from '../../analysis/health/workload.js';
import { groupBy, unique } from '../../base/collections.js';
import { groupOf, refOf } from '../../model/manifest/object-ref.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { helmReleases, kustomizations, SOURCE_GROUP } from '../../sources/flux/links.js';
import { type Permission, permissionsOn } from './permissions.js';
import type { ResourceUse } from './uses.js';

interface GroupKind {
  group: string;
  kind: string;
}

const kindsOf = (group: string, ...kinds: string[]): GroupKind[] => kinds.map((kind) => ({ group, kind }));

const CRDS = kindsOf('apiextensions.k8s.io', 'CustomResourceDefinition');
const WEBHOOKS = kindsOf(
  'admissionregistration.k8s.io',
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
);

const CONSULTED = [
  ...kindsOf('autoscaling', 'HorizontalPodAutoscaler'),
  ...kindsOf('', 'ConfigMap', 'Pod', 'Event', 'ResourceQuota', 'LimitRange', 'PersistentVolumeClaim'),
  ...kindsOf('apps', 'ReplicaSet', 'ControllerRevision'),
  ...kindsOf('batch', 'Job'),
  ...kindsOf('keda.sh', 'ScaledObject'),
  helmReleases,
  kustomizations,
  ...kindsOf(SOURCE_GROUP, 'GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart'),
];

const CONSULTED_ACROSS = [
  ...kindsOf('', 'Namespace', 'Node'),
  ...kindsOf('storage.k8s.io', 'StorageClass'),
  ...CRDS,
  ...WEBHOOKS,
];

/** What Kedge looks through in a release's namespaces, although no release holds it. */
export async function consultedIn(cluster: Cluster, namespaces: readonly string[]): Promise<Permission[]> {
  const resources = await served(cluster, CONSULTED);
  const logs = (namespace: string): Permission[] =>
    cluster.access.readsLogs ? [{ verb: 'get', group: '', plural: 'pods/log', namespace }] : [];
  return namespaces.flatMap((namespace) => [...on(resources, ['list'], namespace), ...logs(namespace)]);
}

export async function consultedAcross(cluster: Cluster): Promise<Permission[]> {
  return cluster.access.readsClusterScoped ? on(await served(cluster, CONSULTED_ACROSS), ['list']) : [];
}

/** What fixes write beside the releases' own objects: their pods, and what blocks a deploy from outside. */
export async function writtenBeside(cluster: Cluster, targets: readonly ResourceUse[]): Promise<Permission[]> {
  const [pods, crds, webhooks] = await Promise.all([
    served(cluster, kindsOf('', 'Pod')),
    served(cluster, CRDS),
    served(cluster, WEBHOOKS),
  ]);
  const withPods = targets.filter(({ resource }) => groupOf(resource.apiVersion) === 'apps');
  return [
    ...unique(withPods.map(({ namespace }) => namespace)).flatMap((namespace) =>
      on(pods, ['create', 'patch', 'delete'], namespace),
    ),
    ...(cluster.access.writesClusterScoped ? [...on(crds, ['create', 'patch']), ...on(webhooks, ['patch'])] : []),
  ];
}

/** By the kind of a release's object, what `delete-pod`, `run-job` and the way from a pod or claim to its owner take. */
const BESIDE_WORKLOADS: Record<string, [GroupKind[], string[]][] | undefined> = {
  Deployment: [[kindsOf('apps', 'ReplicaSet'), ['get']]],
  StatefulSet: [[kindsOf('', 'PersistentVolumeClaim'), ['get', 'patch']]],
  CronJob: [[kindsOf('batch', 'Job'), ['get', 'create', 'patch']]],
};

export async function neededByPodActions(cluster: Cluster, targets: readonly ResourceUse[]): Promise<Permission[]> {
  const needs = targets
    .filter(({ resource }) => isWorkload(resource))
    .flatMap(({ resource, namespace }) => {
      const ofAny: [GroupKind[], string[]][] = [
        [kindsOf('', 'Pod'), ['get', 'delete']],
        [kindsOf('policy', 'PodDisruptionBudget'), ['list']],
      ];
      return [...ofAny, ...(BESIDE_WORKLOADS[resource.kind] ?? [])].map(async ([kinds, verbs]) =>
        on(await served(cluster, kinds), verbs, namespace),
      );
    });
  return (await Promise.all(needs)).flat();
}

/** What `pause`, `unpause` and `reconcile` write. */
export async function steeringOf(cluster: Cluster, releases: readonly ReleaseOutline[]): Promise<Permission[]> {
  const refs = releases.flatMap(({ reconciler }) => (reconciler ? refOf(reconciler.object) : []));
  const places = [...groupBy(refs, ({ kind, namespace }) => `${namespace}/${kind}`).values()];
  return (
    await Promise.all(places.map(async ([ref]) => on([await cluster.resourceOf(ref)], ['patch'], ref.namespace)))
  ).flat();
}

async function served({ discovery }: Cluster, kinds: readonly GroupKind[]): Promise<Resource[]> {
  return (await Promise.all(kinds.map(({ kind, group }) => discovery.find(kind, group)))).flat();
}

function on(resources: readonly Resource[], verbs: string[], namespace?: string): Permission[] {
  return resources.flatMap((resource) => permissionsOn(resource, verbs, namespace));
}
