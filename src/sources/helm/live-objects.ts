import { groupBy, remember } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { groupOf, identityOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { Shape } from '../../model/schema/shape.js';
import { isUnanswered } from '../../platform/kube/api-client.js';
import { type Cluster, placed } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { FEW, ObjectReader } from '../../platform/kube/object-reader.js';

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

export interface LiveReaderOptions {
  clusterWide?: boolean;
  /** False for objects that need not bear Helm's label. */
  byHelm?: boolean;
}

/** A request costs little beside a larger object, so that is asked for by name. */
function isSmall({ document }: ManifestObject): boolean {
  return document.text.length < 20_000;
}

/** Reads the live side of many manifests at once, one kind at a time. */
export class LiveReader {
  private readonly kinds = new Map<string, ObjectReader>();
  /** Of the latest reads in a row to which the cluster answered nothing. */
  private silences: KedgeError[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly options: LiveReaderOptions = {},
  ) {}

  /** Has the server begin on the kinds that these first manifests have many of, while the rest are parsed. */
  async anticipate(objects: readonly ManifestObject[]): Promise<void> {
    const kinds = groupBy(objects.filter(isSmall), ({ ref }) => `${ref.apiVersion}/${ref.kind}`);
    const begin = async ({ apiVersion, kind }: ObjectRef): Promise<void> => {
      const resource = await this.cluster.discovery.resource(apiVersion, kind);
      if (!resource?.namespaced) return;
      this.readerOf(resource).begin();
      await this.cluster.connection.schemas.shapeOf(resource);
    };
    // A failure comes again when the objects are read.
    await Promise.allSettled([...kinds.values()].filter(({ length }) => length > FEW).map(([{ ref }]) => begin(ref)));
  }

  /** Manifests must come in the order of their homes. `isPart` says that other calls read the rest of a scope. */
  async read(manifests: readonly ManifestAt[], isPart: boolean = false): Promise<LiveObject[][]> {
    const results: LiveObject[][] = [];
    for (const manifest of manifests) {
      await yieldToEventLoop();
      results.push(unreadObjectsOf(manifest));
    }
    // A list that went ahead to another namespace would pass the objects of later releases.
    const homes = new Set<string | undefined>(manifests.map(({ home }) => home));
    const isListed = ({ ref, recorded }: LiveObject): boolean =>
      isSmall(recorded) && (!isPart || homes.has(ref.namespace));
    const kinds = groupBy(results.flat(), ({ ref }) => `${ref.apiVersion}/${ref.kind}`);
    await Promise.all(
      [...kinds.values()].map(async (objects) => {
        // Each of many batches must not wait out the deadline of a cluster that is gone.
        const problem = this.silences[1] ?? (await attempt(this.readKind(objects, isListed)));
        if (problem) for (const object of objects) object.problem = problem;
      }),
    );
    const problems = results.flat().map(({ problem }) => problem);
    this.silences = problems.every(isUnanswered) ? [...this.silences, ...problems.slice(0, 1)] : [];
    return results;
  }

  private readerOf(resource: Resource): ObjectReader {
    const { clusterWide = false, byHelm = true } = this.options;
    // Neither selects Helm's records, which are large.
    const labelSelector = byHelm ? 'app.kubernetes.io/managed-by=Helm,owner!=helm' : 'owner!=helm';
    const open = (): ObjectReader => new ObjectReader(this.cluster, resource, { clusterWide, labelSelector });
    return remember(this.kinds, `${resource.apiVersion}/${resource.kind}`, open);
  }

  private async readKind(
    objects: [LiveObject, ...LiveObject[]],
    isListed: (object: LiveObject) => boolean,
  ): Promise<void> {
    const { cluster } = this;
    const { apiVersion, kind } = objects[0].ref;
    const resource = await cluster.discovery.resource(apiVersion, kind);
    if (!resource) return markUnserved(cluster, objects);
    await yieldToEventLoop();
    for (const object of objects) object.ref = placed(object.ref, resource, '');
    const [shape, readings] = await Promise.all([
      cluster.connection.schemas.shapeOf(resource),
      this.readerOf(resource).read(objects.map((object) => ({ ref: object.ref, isListed: isListed(object) }))),
    ]);
    await yieldToEventLoop();
    for (const [index, object] of objects.entries()) {
      const reading = readings[index];
      object.shape = shape;
      if (reading instanceof KedgeError) object.problem = reading;
      else object.live = reading;
    }
  }
}

export async function readLive(
  cluster: Cluster,
  home: string,
  objects: readonly ManifestObject[],
): Promise<LiveObject[]> {
  return (await new LiveReader(cluster).read([{ home, objects }]))[0]!;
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
