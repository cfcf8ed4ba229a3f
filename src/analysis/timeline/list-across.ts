import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Cluster, ListOptions } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { FEW } from '../../platform/kube/object-reader.js';

export interface Listed<Item> {
  items: Item[];
  problems: KedgeError[];
}

/**
 * One kind in these namespaces. With `clusterWide` it is one list of all that the caller may read, where the account
 * may make it. Only what `keep` gives outlives its page.
 */
export async function listAcross<Item>(
  cluster: Cluster,
  resource: Resource,
  { namespaces, clusterWide, ...options }: ListOptions & { namespaces: readonly string[]; clusterWide: boolean },
  keep: (object: JsonObject) => Item[],
): Promise<Listed<Item> & { spansCluster: boolean }> {
  const list = async (namespace: string | undefined): Promise<Item[]> => {
    const items: Item[] = [];
    for await (const page of cluster.pages(resource, { ...options, namespace })) items.push(...page.flatMap(keep));
    return items;
  };
  const listEach = (some: readonly (string | undefined)[]): Promise<(Item[] | KedgeError)[]> =>
    Promise.all(some.map((namespace) => attempt(list(namespace))));
  const isFew = cluster.access.namespaces !== undefined && namespaces.length <= FEW;
  let lists = clusterWide && !isFew ? await listEach([undefined]) : [];
  const spansCluster = lists.length > 0 && !hasCode(lists[0], 'forbidden');
  if (!spansCluster) {
    lists = await listEach(namespaces.slice(0, FEW));
    // An account that is refused a kind everywhere must not be asked for it in each of hundreds of namespaces.
    if (!lists.every((each) => each instanceof KedgeError)) lists.push(...(await listEach(namespaces.slice(FEW))));
  }
  return {
    items: lists.flatMap((each) => (each instanceof KedgeError ? [] : each)),
    problems: lists.filter((each) => each instanceof KedgeError),
    spansCluster,
  };
}
