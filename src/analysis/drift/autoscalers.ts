import { remember } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { dig, type JsonObject, textAt } from '../../model/manifest/json.js';
import { type ObjectRef, refOf } from '../../model/manifest/object-ref.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';

const KINDS = [
  ['autoscaling/v1', 'HorizontalPodAutoscaler'],
  ['keda.sh/v1alpha1', 'ScaledObject'],
] as const;

/** Finds what scales a workload. It lists only when asked, and each place once. */
export class Autoscalers {
  private readonly lists = new Map<string, Promise<JsonObject[]>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly clusterWide: boolean,
  ) {}

  /** The autoscaler that could have chosen this count. Throws if none is seen and some cannot be listed. */
  async allowing(
    workload: ObjectRef,
    replicas: number,
    neighbours: readonly LiveObject[],
  ): Promise<string | undefined> {
    const chooser = (objects: JsonObject[]): string | undefined => {
      const found = objects.find((object) => targets(object, workload) && allows(object, replicas));
      return found && `${refOf(found).kind}/${refOf(found).name}`;
    };
    const own = chooser(neighbours.map(({ live }) => live ?? {}));
    if (own) return own;
    const lists = await Promise.all(
      KINDS.map(([apiVersion, kind]) => attempt(this.list(apiVersion, kind, workload.namespace))),
    );
    const foreign = chooser(lists.flatMap((list) => (list instanceof KedgeError ? [] : list)));
    const problem = lists.find((list) => list instanceof KedgeError);
    if (foreign || !problem) return foreign;
    const unknown = `Cannot tell whether an autoscaler set its replicas to ${replicas}. ${problem.message}`;
    throw new KedgeError(problem.code, unknown, { hint: problem.hint });
  }

  private list(apiVersion: string, kind: string, namespace: string | undefined): Promise<JsonObject[]> {
    const listIn = (place: string | undefined): Promise<JsonObject[]> =>
      remember(this.lists, `${kind}/${place ?? ''}`, async () => {
        const resource = await this.cluster.discovery.resource(apiVersion, kind);
        return resource ? this.cluster.list(resource, { namespace: place }) : [];
      });
    return this.clusterWide && !this.cluster.access.namespaces
      ? listIn(undefined).catch(() => listIn(namespace))
      : listIn(namespace);
  }
}

function targets(object: JsonObject, workload: ObjectRef): boolean {
  return (
    refOf(object).namespace === workload.namespace &&
    textAt(object, 'spec', 'scaleTargetRef', 'name') === workload.name &&
    (textAt(object, 'spec', 'scaleTargetRef', 'kind') ?? 'Deployment') === workload.kind
  );
}

function allows(autoscaler: JsonObject, replicas: number): boolean {
  const setting = (key: string, fallback: number): number => Number(dig(autoscaler, 'spec', key) ?? fallback);
  // An HPA does not scale to zero, and stops working on a workload that someone did.
  if (autoscaler.kind !== 'ScaledObject')
    return replicas >= setting('minReplicas', 1) && replicas <= setting('maxReplicas', 1);
  const paused = textAt(autoscaler, 'metadata', 'annotations', 'autoscaling.keda.sh/paused-replicas');
  return (
    [setting('idleReplicaCount', NaN), Number(paused ?? NaN)].includes(replicas) ||
    (replicas >= setting('minReplicaCount', 0) && replicas <= setting('maxReplicaCount', 100))
  );
}
