import { groupBy } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { groupOf, identityOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { Shape } from '../../model/schema/shape.js';
import { type Cluster, placed } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { readMany, type ReadManyOptions } from '../../platform/kube/read-many.js';

/** A manifest's object beside what the cluster holds. */
export interface LiveObject {
  recorded: ManifestObject;
  /** Where it lives: with its namespace, unless it is cluster-scoped. */
  ref: ObjectRef;
  shape: Shape;
  /** Undefined when it is missing, or when there is a `problem`. */
  live?: JsonObject;
  problem?: KedgeError;
  /** Why the cluster does not hold what was deployed. `recorded` then only names the object. */
  unknownBody?: string;
  /** Set when the cluster does not serve the recorded API version. `successor` is where it serves the kind now. */
  unserved?: { successor: Resource | undefined };
}

export interface ManifestAt {
  /** The release's namespace. */
  home: string;
  objects: readonly ManifestObject[];
}

/** Reads the live side of many manifests at once, one kind at a time. */
export async function readLiveObjects(
  cluster: Cluster,
  manifests: readonly ManifestAt[],
  clusterWide: boolean = false,
  { byHelm } = { byHelm: true },
): Promise<LiveObject[][]> {
  const options = { clusterWide, labelSelector: byHelm ? 'app.kubernetes.io/managed-by=Helm' : undefined };
  const results: LiveObject[][] = [];
  for (const manifest of manifests) {
    await yieldToEventLoop();
    results.push(unreadObjectsOf(manifest));
  }
  const kinds = groupBy(results.flat(), ({ ref }) => `${ref.apiVersion}/${ref.kind}`);
  await Promise.all(
    [...kinds.values()].map(async (objects) => {
      const problem = await attempt(readKind(cluster, objects, options));
      if (problem) for (const object of objects) object.problem = problem;
    }),
  );
  return results;
}

export async function readLive(
  cluster: Cluster,
  home: string,
  objects: readonly ManifestObject[],
): Promise<LiveObject[]> {
  return (await readLiveObjects(cluster, [{ home, objects }]))[0]!;
}

function unreadObjectsOf({ home, objects }: ManifestAt): LiveObject[] {
  // When a chart renders an object twice, the later one is applied last.
  const distinct = new Map(objects.map((object) => [identityOf(object.ref, home), object]));
  return [...distinct.values()].map((recorded) => ({
    recorded,
    ref: { ...recorded.ref, namespace: recorded.ref.namespace ?? home },
    shape: Shape.unknown,
  }));
}

async function readKind(
  cluster: Cluster,
  objects: [LiveObject, ...LiveObject[]],
  options: Omit<ReadManyOptions<JsonObject>, 'keep'>,
): Promise<void> {
  const { apiVersion, kind } = objects[0].ref;
  const resource = await cluster.discovery.resource(apiVersion, kind);
  if (!resource) return markUnserved(cluster, objects);
  await yieldToEventLoop();
  for (const object of objects) object.ref = placed(object.ref, resource, '');
  const refs = objects.map(({ ref }) => ref);
  const [shape, readings] = await Promise.all([
    cluster.connection.schemas.shapeOf(resource),
    readMany(cluster, resource, refs, { ...options, keep: (live) => live }),
  ]);
  await yieldToEventLoop();
  for (const object of objects) {
    const reading = readings.get(identityOf(object.ref));
    object.shape = shape;
    if (reading instanceof KedgeError) object.problem = reading;
    else object.live = reading;
  }
}

async function markUnserved(cluster: Cluster, objects: [LiveObject, ...LiveObject[]]): Promise<void> {
  const { apiVersion, kind } = objects[0].ref;
  const group = groupOf(apiVersion);
  // The kinds of `extensions` moved to other groups.
  const served = await cluster.discovery.find(kind, group === 'extensions' ? undefined : group);
  const successor = served.find(
    (resource) => group !== 'extensions' || /^(apps|policy|networking\.k8s\.io)\//.test(resource.apiVersion),
  );
  for (const object of objects) {
    object.unserved = { successor };
    if (!successor) continue;
    object.ref = placed(object.ref, successor, '');
    object.problem = new KedgeError(
      'rejected',
      `The record has ${kind} at ${apiVersion}, which the cluster no longer serves.`,
      {
        hint: 'Run explain on the release.',
      },
    );
  }
}
