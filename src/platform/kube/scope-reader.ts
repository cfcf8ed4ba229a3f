import { remember } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { type Link, linkAddress } from '../../model/manifest/link.js';
import type { Cluster } from './cluster.js';
import type { Resource } from './discovery.js';
import { namespacesWithin } from './namespaces.js';

/** Where in one cluster a command looks. */
export interface ClusterScope {
  cluster: Cluster;
  /** Undefined means every namespace. */
  namespace: string | undefined;
  /** Whether a release was named, so that nothing around it is in scope. */
  single: boolean;
}

/**
 * Reads the objects around a scope's releases, each once, at the version that the cluster prefers.
 * A wide scope costs one list per kind; a single release is never the cause of one.
 */
export class ScopeReader {
  readonly cluster: Cluster;
  private readonly resources = new Map<string, Promise<Resource | undefined>>();
  private readonly listings = new Map<string, Promise<Map<string, JsonObject>>>();
  private readonly objects = new Map<string, Promise<JsonObject | undefined>>();

  constructor(private readonly scope: ClusterScope) {
    this.cluster = scope.cluster;
  }

  /** Undefined when the cluster does not serve the kind. */
  resource({ group, kind }: Pick<Link, 'group' | 'kind'>): Promise<Resource | undefined> {
    return remember(
      this.resources,
      `${kind}.${group}`,
      async () => (await this.cluster.discovery.find(kind, group))[0],
    );
  }

  /** All of a kind in the scope's namespaces. */
  async list(kind: Pick<Link, 'group' | 'kind'>): Promise<JsonObject[]> {
    const resource = await this.resource(kind);
    return resource ? [...(await this.listing(resource, this.scope.namespace)).values()] : [];
  }

  /** All of a kind in one of the scope's namespaces. */
  async listIn(resource: Resource, namespace: string): Promise<JsonObject[]> {
    return [...(await this.listing(resource, namespace)).values()];
  }

  /** Undefined when there is no such object, or no such kind. */
  get(link: Link): Promise<JsonObject | undefined> {
    return remember(this.objects, linkAddress(link), async () => {
      const resource = await this.resource(link);
      if (!resource) return undefined;
      const { single, namespace } = this.scope;
      const isListed = !single && resource.namespaced && (namespace ?? link.namespace) === link.namespace;
      const listing = isListed && (await attempt(this.listing(resource, namespace)));
      // A listing leaves out what the caller may not read, so only a get can show that something is absent.
      const listed = listing instanceof Map ? listing.get(`${link.namespace}/${link.name}`) : undefined;
      return listed ?? this.cluster.get({ ...resource, namespace: link.namespace, name: link.name });
    });
  }

  private listing(resource: Resource, namespace: string | undefined): Promise<Map<string, JsonObject>> {
    return remember(this.listings, `${resource.apiVersion}/${resource.kind}/${namespace ?? ''}`, async () => {
      let objects = await attempt(this.cluster.list(resource, { namespace }));
      if (hasCode(objects, 'forbidden') && namespace === undefined && this.cluster.access.namespaces) {
        const namespaces = await namespacesWithin(this.cluster);
        objects = (await Promise.all(namespaces.map((each) => this.listIn(resource, each)))).flat();
      }
      if (objects instanceof KedgeError) throw objects;
      const keyOf = (object: JsonObject): string =>
        `${textAt(object, 'metadata', 'namespace')}/${textAt(object, 'metadata', 'name')}`;
      return new Map(objects.map((object) => [keyOf(object), object]));
    });
  }
}
