import { groupBy, remember, unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import { dig } from '../../model/manifest/json.js';
import { groupOf } from '../../model/manifest/object-ref.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';

export interface Permission {
  verb: string;
  group: string;
  /** With its subresource, if any: `pods/log`. */
  plural: string;
  /** Undefined means across the cluster. */
  namespace: string | undefined;
}

export function permissionsOn(resource: Resource, verbs: string[], namespace: string | undefined): Permission[] {
  const { apiVersion, plural, namespaced } = resource;
  return verbs.map((verb) => ({
    verb,
    group: groupOf(apiVersion),
    plural,
    namespace: namespaced ? namespace : undefined,
  }));
}

/** Asks the cluster's own authoriser, so cloud IAM counts as well as RBAC. A review stores nothing. */
export class Permissions {
  private readonly answers = new Map<string, Promise<boolean>>();

  constructor(private readonly cluster: Cluster) {}

  async missing(wanted: readonly Permission[]): Promise<Permission[]> {
    // What holds across the cluster need not be asked for each namespace.
    const held = await Promise.all(
      wanted.map(async (each) => (await this.allows({ ...each, namespace: undefined })) || this.allows(each)),
    );
    return wanted.filter((_, index) => !held[index]);
  }

  private allows({ verb, group, plural, namespace }: Permission): Promise<boolean> {
    return remember(this.answers, [verb, group, plural, namespace].join('/'), async () => {
      const [resource, subresource] = plural.split('/');
      const review = await this.cluster.connection.client.request({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
        body: { spec: { resourceAttributes: { verb, group, resource, subresource, namespace } } },
      });
      return dig(review, 'status', 'allowed') === true;
    });
  }
}

/** Such as "get and list secrets in shop and web; get widgets.example.com across the cluster". */
export function describePermissions(permissions: readonly Permission[]): string {
  const byResource = groupBy(permissions, ({ plural, group }) => [plural, group].filter(Boolean).join('.'));
  return [...byResource]
    .flatMap(([resource, all]) => {
      const places = [...groupBy(all, ({ namespace }) => namespace)];
      const byVerbs = groupBy(places, ([, here]) => listOf(unique(here.map(({ verb }) => verb))));
      return [...byVerbs].map(([verbs, alike]) => {
        const namespaces = alike.flatMap(([namespace]) => namespace ?? []);
        const where = namespaces.length < alike.length ? 'across the cluster' : `in ${listOf(namespaces.sort())}`;
        return `${verbs} ${resource} ${where}`;
      });
    })
    .join('; ');
}
