import { unique } from '../../base/collections.js';
import { dig, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { selectorQuery } from '../../model/manifest/label-selector.js';
import type { Cluster, ListOptions } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import type { OptionalReads } from '../../platform/kube/optional-reads.js';
import { containersOf } from './containers.js';
import { lacksPods } from './controller-symptoms.js';
import { type ClusterEvent, listEvents } from './events.js';
import { claimsOf } from './placement-symptoms.js';
import type { WorkloadSnapshot } from './snapshot.js';
import { sortPods } from './templates.js';
import { createdAt, hasPodEnded, isOwnedBy, isPodReady, numberAt, objectName } from './workload.js';

export const PODS: Resource = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };
const REVISIONS = {
  apiVersion: 'apps/v1',
  kind: 'ControllerRevision',
  plural: 'controllerrevisions',
  namespaced: true,
};
const CHILDREN: Record<string, Resource | undefined> = {
  Deployment: { apiVersion: 'apps/v1', kind: 'ReplicaSet', plural: 'replicasets', namespaced: true },
  StatefulSet: REVISIONS,
  DaemonSet: REVISIONS,
  CronJob: { apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs', namespaced: true },
};

/** Pods of one template fail alike, so the events of a few speak for all. */
const PODS_WITH_EVENTS = 3;

/** The reads around workloads in one namespace. Each is optional. */
export class SnapshotReader {
  constructor(
    private readonly cluster: Cluster,
    private readonly optional: OptionalReads,
    private readonly namespace: string,
  ) {}

  async snapshot(live: JsonObject): Promise<WorkloadSnapshot> {
    const kind = textAt(live, 'kind') ?? '';
    const labelSelector = selectorQuery(dig(live, 'spec', 'selector')) || undefined;
    const [selected, listed, own] = await Promise.all([
      kind === 'Pod' ? [live] : kind === 'CronJob' ? [] : this.pods({ labelSelector }),
      CHILDREN[kind] && this.children(CHILDREN[kind], labelSelector),
      lacksPods(live) ? this.events(kind, objectName(live)) : [],
    ]);
    const children = listed?.filter((child) => isOwnedBy(child, live));
    const pods = selected?.filter((pod) => pod === live || belongsTo(pod, live));
    const snapshot = { live, pods, children, events: own };
    const { current, old } = sortPods(snapshot);
    const troubled = [current, old].flatMap((some) =>
      some
        .filter(isTroubled)
        .toSorted((a, b) => Number(isPodReady(a)) - Number(isPodReady(b)) || createdAt(a) - createdAt(b))
        .slice(0, PODS_WITH_EVENTS),
    );
    const claims = unique(troubled.filter((pod) => !textAt(pod, 'spec', 'nodeName')).flatMap(claimsOf));
    const events = await Promise.all([
      ...troubled.map((pod) => this.events('Pod', objectName(pod))),
      ...claims.map((claim) => this.events('PersistentVolumeClaim', claim)),
    ]);
    return { ...snapshot, events: [...own, ...events.flat()] };
  }

  pods(options: ListOptions): Promise<JsonObject[] | undefined> {
    const listing = this.cluster.list(PODS, { ...options, namespace: this.namespace });
    return this.optional.read(listing, 'list pods', 'check that pods work');
  }

  async events(kind: string, name: string): Promise<ClusterEvent[]> {
    const listing = listEvents(this.cluster, this.namespace, kind, name);
    return (await this.optional.read(listing, 'list events', 'say why a pod does not start')) ?? [];
  }

  private children(resource: Resource, labelSelector: string | undefined): Promise<JsonObject[] | undefined> {
    return this.optional.read(
      this.cluster.list(resource, { namespace: this.namespace, labelSelector }),
      `list ${resource.plural}`,
      resource.kind === 'Job' ? "check a CronJob's runs" : 'tell old pods from new ones',
    );
  }
}

/** Selectors overlap: a chart's hook pods often carry its Deployment's labels. */
function belongsTo(pod: JsonObject, live: JsonObject): boolean {
  const owner = listAt(pod, 'metadata', 'ownerReferences').find((reference) => dig(reference, 'controller') === true);
  // A controller adopts a matching pod that has no owner.
  if (!owner) return live.kind !== 'Deployment' || textAt(pod, 'metadata', 'labels', 'pod-template-hash') !== undefined;
  if (live.kind !== 'Deployment') return isOwnedBy(pod, live);
  // A long name is cut to make room for the hash.
  const prefix = textAt(owner, 'name')?.replace(/-[^-]+$/, '') ?? '';
  return textAt(owner, 'kind') === 'ReplicaSet' && prefix === objectName(live).slice(0, Math.max(prefix.length, 240));
}

function isTroubled(pod: JsonObject): boolean {
  const restarted = containersOf(pod).some(({ status }) => numberAt(status, 'restartCount') >= 3);
  return !hasPodEnded(pod) && (!isPodReady(pod) || restarted);
}
