import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { groupOf, type ObjectRef, refOf } from '../../model/manifest/object-ref.js';
import {
  type Access,
  allowsNamespace,
  assertMayRead,
  assertMayReadLogs,
  assertMayWrite,
  fullAccess,
} from './access.js';
import { ApiClient, ApiError, type ApiRequest } from './api-client.js';
import { apiPath, Discovery, type Resource } from './discovery.js';
import type { KubeContext } from './kubeconfig.js';
import { dropLogText } from './log-text.js';
import { readPages } from './paging.js';
import { Schemas } from './schemas.js';
import { type WatchEvent, watchEvents } from './watch-events.js';

export interface ListOptions {
  /** Absent means every namespace; items outside the caller's access are left out. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  metadataOnly?: boolean;
  /** Of the first page. Later ones are fitted to the size of the items. */
  pageSize?: number;
  /** Called with the version from which a watch misses nothing that the list does not show. */
  onVersion?: (resourceVersion: string) => void;
}

export interface WatchOptions extends Pick<ListOptions, 'namespace' | 'labelSelector'> {
  resourceVersion: string;
}

export interface WriteOptions {
  dryRun?: boolean;
  manager?: string;
  /** Has the server reject unknown fields. One older than 1.25 ignores this. */
  strict?: boolean;
  onWarning?: ApiRequest['onWarning'];
}

export interface LogOptions {
  container: string;
  /** The log of the run before the current one. */
  previous: boolean;
  tailLines: number;
  limitBytes: number;
}

/** A log comes from the pod's node, which may be the thing that is down. */
const LOG_DEADLINE_MS = 5000;

/** What becomes of the objects that a deleted one owns: they go after it, go before it, or stay. */
export type Propagation = 'Background' | 'Foreground' | 'Orphan';

export interface Preconditions {
  uid: string;
  resourceVersion?: string;
}

/** One cluster's connections and caches, shared by every view of it. */
export class Connection {
  readonly client: ApiClient;
  readonly discovery: Discovery;
  readonly schemas: Schemas;

  constructor(context: KubeContext, deadlineMs: number = 30_000) {
    this.client = new ApiClient(context, deadlineMs);
    this.discovery = new Discovery(this.client);
    this.schemas = new Schemas(this.client);
  }
}

export interface ClusterView {
  access?: Access;
  /** Refuses any write but a dry run. */
  readOnly?: boolean;
  signal?: AbortSignal;
}

export const secrets: Resource = { apiVersion: 'v1', kind: 'Secret', plural: 'secrets', namespaced: true };
export const configMaps: Resource = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };

const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
/** With no fallback: a watch that sent whole objects would send every Secret's data. */
const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

/** How late the end of a watch may come. */
const WATCH_GRACE_MS = 5000;

/** The only way to a cluster's objects. Every call is checked against the caller's access. */
export class Cluster {
  readonly access: Access;

  constructor(
    readonly name: string,
    readonly connection: Connection,
    private readonly view: ClusterView = {},
  ) {
    this.access = view.access ?? fullAccess;
  }

  with(view: ClusterView): Cluster {
    return new Cluster(this.name, this.connection, { ...this.view, ...view });
  }

  get discovery(): Discovery {
    return this.connection.discovery;
  }

  get signal(): AbortSignal | undefined {
    return this.view.signal;
  }

  get context(): KubeContext {
    return this.connection.client.context;
  }

  async resourceOf({ apiVersion, kind }: Pick<ObjectRef, 'apiVersion' | 'kind'>): Promise<Resource> {
    const resource =
      [secrets, configMaps].find((known) => known.kind === kind && apiVersion === 'v1') ??
      (await this.discovery.resource(apiVersion, kind));
    if (resource) return resource;
    throw new KedgeError('rejected', `Cluster ${this.name} does not serve ${kind} at ${apiVersion}.`, {
      hint: 'Run explain on the release.',
    });
  }

  /** Undefined when the group is not served. It asks past the shared discovery, so that this view's signal can end it. */
  async preferredVersionOf(group: string): Promise<string | undefined> {
    const found = await attempt(this.connection.client.request({ path: `/apis/${group}`, signal: this.view.signal }));
    if (!(found instanceof KedgeError)) return textAt(found, 'preferredVersion', 'groupVersion');
    if (found.code === 'not-found') return undefined;
    throw found;
  }

  /** `ref` where the server keeps it: in `home` unless it names a namespace, and in none if it is cluster-scoped. */
  async place(ref: ObjectRef, home: string): Promise<ObjectRef> {
    return placed(ref, await this.resourceOf(ref), home);
  }

  /** Undefined when there is no such object. */
  async get(ref: ObjectRef): Promise<JsonObject | undefined> {
    return this.call('get', ref, {}).catch((error: unknown) => {
      if (hasCode(error, 'not-found')) return undefined;
      throw error;
    });
  }

  async *pages(resource: Resource, options: ListOptions = {}): AsyncGenerator<JsonObject[]> {
    const { labelSelector, fieldSelector, metadataOnly } = options;
    const namespace = resource.namespaced ? options.namespace : undefined;
    if (namespace !== undefined || !resource.namespaced)
      assertMayRead(await this.accessTo(resource, { namespace }), namespace);
    const mostItems = metadataOnly ? 1000 : 250;
    let isFirst = true;
    const pages = readPages({
      fetch: ({ query, mostBytes }) =>
        this.send('list', resource, namespace, {
          path: collectionPath(resource, namespace),
          query: { labelSelector, fieldSelector, ...query },
          accept: metadataOnly ? METADATA_LIST : undefined,
          mostBytes,
        }),
      parse: (text) => {
        const page = this.parse('list', resource, text);
        // A later page may come from a newer snapshot.
        if (isFirst) options.onVersion?.(textAt(page, 'metadata', 'resourceVersion') ?? '');
        isFirst = false;
        return page;
      },
      firstItems: options.pageSize ?? mostItems,
      mostItems,
    });
    for await (const page of pages) {
      const items = await this.withinAccess(resource, page);
      // List items come without their type.
      yield items.map((item) => Object.assign(item, { apiVersion: resource.apiVersion, kind: resource.kind }));
    }
  }

  async list(resource: Resource, options: ListOptions = {}): Promise<JsonObject[]> {
    const pages: JsonObject[][] = [];
    try {
      for await (const page of this.pages(resource, options)) pages.push(page);
    } catch (error) {
      // Discovery is cached, so the kind's CRD may have been deleted since, and all its objects with it.
      if (hasCode(error, 'not-found') && !(await this.discovery.servesKind(resource))) return [];
      throw error;
    }
    return pages.flat();
  }

  /**
   * Opens one watch of the objects' metadata. The server ends it after the cluster's timeout, so that a connection
   * which has died in silence is found out. A change outside the caller's access comes as a bookmark.
   */
  async watchMetadata(resource: Resource, options: WatchOptions): Promise<AsyncGenerator<WatchEvent>> {
    const { namespace, labelSelector, resourceVersion } = options;
    if (namespace !== undefined || !resource.namespaced)
      assertMayRead(await this.accessTo(resource, { namespace }), namespace);
    const { client } = this.connection;
    const timeoutSeconds = Math.ceil(client.deadlineMs / 1000);
    const request = {
      path: collectionPath(resource, namespace),
      query: { watch: 'true', allowWatchBookmarks: 'true', labelSelector, resourceVersion, timeoutSeconds },
      accept: METADATA,
      signal: this.view.signal,
    };
    const withinMs = timeoutSeconds * 1000 + Math.min(client.deadlineMs, WATCH_GRACE_MS);
    const lines = await this.namingPermission('watch', resource, namespace, client.lines(request, withinMs));
    return watchEvents(lines, resource, {
      parse: (line) => client.parse(line),
      isAllowed: async (object) => (await this.withinAccess(resource, [object])).length > 0,
    });
  }

  /** Not masked. */
  async log({ namespace = '', name }: ObjectRef, { previous, ...options }: LogOptions): Promise<string> {
    assertMayReadLogs(this.access, namespace);
    return this.connection.client.text({
      path: `${apiPath('v1')}/namespaces/${pathSegment(namespace)}/pods/${pathSegment(name)}/log`,
      query: { ...options, previous: previous ? 'true' : undefined },
      once: true,
      signal: AbortSignal.any([AbortSignal.timeout(LOG_DEADLINE_MS), ...(this.view.signal ? [this.view.signal] : [])]),
    });
  }

  create(ref: ObjectRef, body: JsonObject, options: WriteOptions = {}): Promise<JsonObject> {
    return this.write('create', ref, { method: 'POST', body }, options);
  }

  replace(ref: ObjectRef, body: JsonObject, options: WriteOptions = {}): Promise<JsonObject> {
    return this.write('update', ref, { method: 'PUT', body }, options);
  }

  patch(
    ref: ObjectRef,
    type: 'json' | 'merge' | 'strategic-merge',
    body: unknown,
    options: WriteOptions = {},
  ): Promise<JsonObject> {
    return this.write('patch', ref, { method: 'PATCH', body, contentType: `application/${type}-patch+json` }, options);
  }

  /** Server-side apply. */
  apply(ref: ObjectRef, body: JsonObject, options: WriteOptions & { force?: boolean }): Promise<JsonObject> {
    const query = { force: options.force ? 'true' : undefined };
    return this.write(
      'patch',
      ref,
      { method: 'PATCH', body, contentType: 'application/apply-patch+yaml', query },
      options,
    );
  }

  delete(
    ref: ObjectRef,
    preconditions: Preconditions,
    options: WriteOptions & { propagation?: Propagation } = {},
  ): Promise<JsonObject> {
    const body = {
      preconditions,
      propagationPolicy: options.propagation ?? 'Background',
      dryRun: options.dryRun ? ['All'] : undefined,
    };
    return this.write('delete', ref, { method: 'DELETE', body }, options);
  }

  private async accessTo(
    { apiVersion, kind }: Resource,
    { namespace, name }: Partial<ObjectRef>,
    isWrite: boolean = false,
  ): Promise<Access> {
    const { access } = this;
    if (namespace === undefined || allowsNamespace(access, namespace)) return access;
    const isReached = await access.reachesBeyond?.({ group: groupOf(apiVersion), kind, namespace, name }, isWrite);
    return isReached ? { ...access, namespaces: [namespace] } : access;
  }

  private async withinAccess(resource: Resource, items: JsonObject[]): Promise<JsonObject[]> {
    if (!resource.namespaced || !this.access.namespaces) return items;
    const places = items.map(refOf).map(({ namespace = '', name }) => ({ namespace, name }));
    const accesses = await Promise.all(places.map((place) => this.accessTo(resource, place)));
    return items.filter((_, index) => allowsNamespace(accesses[index]!, places[index]!.namespace));
  }

  private async write(
    verb: string,
    ref: ObjectRef,
    request: Partial<ApiRequest>,
    options: WriteOptions,
  ): Promise<JsonObject> {
    if (this.view.readOnly && !options.dryRun) throw new Error(`A read-only view was asked to ${verb} ${ref.kind}`);
    const fieldManager = verb === 'delete' ? undefined : (options.manager ?? 'kedge');
    const fieldValidation = options.strict ? 'Strict' : undefined;
    const query = { ...request.query, fieldManager, fieldValidation, dryRun: options.dryRun ? 'All' : undefined };
    return this.call(verb, ref, { ...request, query, onWarning: options.onWarning });
  }

  private async call(verb: string, ref: ObjectRef, request: Partial<ApiRequest>): Promise<JsonObject> {
    const resource = await this.resourceOf(ref);
    // Scope comes from discovery: a record can claim any namespace for a cluster-scoped object.
    const namespace = resource.namespaced ? (ref.namespace ?? '') : undefined;
    const access = await this.accessTo(resource, { namespace, name: ref.name }, verb !== 'get');
    if (verb === 'get') assertMayRead(access, namespace);
    else assertMayWrite(access, { ...ref, namespace });
    const collection = collectionPath(resource, namespace);
    const path = verb === 'create' ? collection : `${collection}/${pathSegment(ref.name)}`;
    return this.parse(verb, resource, await this.send(verb, resource, namespace, { ...request, path }));
  }

  private parse(verb: string, resource: Resource, text: string): JsonObject {
    const answer = this.connection.client.parse(text);
    if (resource.kind === 'Pod' && !this.access.readsLogs)
      for (const pod of verb === 'list' ? listAt(answer, 'items') : [answer]) dropLogText(pod as JsonObject);
    return answer;
  }

  private send(verb: string, resource: Resource, namespace: string | undefined, request: ApiRequest): Promise<string> {
    const answer = this.connection.client.text({ ...request, signal: this.view.signal });
    return this.namingPermission(verb, resource, namespace, answer);
  }

  private async namingPermission<T>(
    verb: string,
    resource: Resource,
    namespace: string | undefined,
    answer: Promise<T>,
  ): Promise<T> {
    try {
      return await answer;
    } catch (error) {
      // Admission answers 403 too; only the authoriser names the user.
      if (!(error instanceof ApiError && error.status === 403 && / User "[^"]*" cannot /.test(error.message)))
        throw error;
      const what = [resource.plural, groupOf(resource.apiVersion)].filter(Boolean).join('.');
      const where = namespace ? `in namespace ${namespace}` : 'across the cluster';
      const problem = `Missing permission on cluster ${this.name}: ${verb} ${what} ${where}.`;
      throw new ApiError(403, error.details, problem, `Grant it to ${/User "([^"]*)"/.exec(error.message)![1]}.`);
    }
  }
}

export function placed(ref: ObjectRef, resource: Resource, home: string): ObjectRef {
  return { ...ref, namespace: resource.namespaced ? (ref.namespace ?? home) : undefined };
}

function collectionPath({ apiVersion, plural }: Resource, namespace: string | undefined): string {
  return `${apiPath(apiVersion)}${namespace === undefined ? '' : `/namespaces/${pathSegment(namespace)}`}/${plural}`;
}

function pathSegment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new KedgeError('rejected', `"${name}" is not a valid Kubernetes name.`);
  return encodeURIComponent(name);
}
