import { remember } from '../../base/collections.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { groupOf, identityOf, type ObjectRef, refOf } from '../../model/manifest/object-ref.js';
import type { Resource } from '../../platform/kube/discovery.js';
import type { Deploy } from './deploy.js';

export type KindRef = Pick<ObjectRef, 'apiVersion' | 'kind'>;

/**
 * What lies around a release, read once. Every read is optional: undefined means that it is forbidden.
 * `benefit` completes "Kedge could also …".
 */
export class ClusterFacts {
  private readonly lists = new Map<string, Promise<JsonObject[]>>();
  private readonly objects = new Map<string, Promise<JsonObject | undefined>>();

  constructor(private readonly deploy: Deploy) {}

  async list(kind: KindRef, namespace: string | undefined, benefit: string): Promise<JsonObject[] | undefined> {
    const { cluster, optional } = this.deploy;
    const resource = await cluster.discovery.resource(kind.apiVersion, kind.kind);
    if (!resource) return [];
    const work = remember(this.lists, `${kind.kind}/${namespace}`, () => cluster.list(resource, { namespace }));
    return optional.read(work, permissionTo('list', resource), benefit);
  }

  /** As `list`, once Helm has written the manifest. An object keeps the status that it has now. */
  async listAfter(kind: KindRef, namespace: string | undefined, benefit: string): Promise<JsonObject[] | undefined> {
    const now = await this.list(kind, namespace, benefit);
    const { targets, leaving } = this.deploy;
    const isHere = ({ ref }: { ref: ObjectRef }): boolean =>
      ref.kind === kind.kind && groupOf(ref.apiVersion) === groupOf(kind.apiVersion) && ref.namespace === namespace;
    const written = targets.filter(isHere);
    const replaced = [...written, ...leaving.filter(isHere)].map(({ ref }) => ref.name);
    if (!now && written.length === 0) return undefined;
    return [
      ...(now ?? []).filter((object) => !replaced.includes(refOf(object).name)),
      ...written.map(({ sent, live }) => ({ ...sent, status: live?.status })),
    ];
  }

  async get(ref: ObjectRef, benefit: string): Promise<{ live: JsonObject | undefined } | undefined> {
    const { cluster, optional } = this.deploy;
    const resource = await cluster.discovery.resource(ref.apiVersion, ref.kind);
    if (!resource) return undefined;
    const work = remember(this.objects, identityOf(ref), () => cluster.get(ref));
    return optional.read(
      work.then((live) => ({ live })),
      permissionTo('get', resource),
      benefit,
    );
  }
}

function permissionTo(verb: string, { plural, apiVersion }: Resource): string {
  return `${verb} ${[plural, groupOf(apiVersion)].filter(Boolean).join('.')}`;
}
