import { groupBy, unique } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { identityOf, type ObjectRef, refOf } from '../../model/manifest/object-ref.js';
import { allowsNamespace } from './access.js';
import type { Cluster, ListOptions } from './cluster.js';
import type { Resource } from './discovery.js';

/** The object, undefined if it does not exist, or why it cannot be read. */
export type Reading<T = JsonObject> = T | undefined | KedgeError;

export interface ReadManyOptions<T> extends Pick<ListOptions, 'labelSelector' | 'pageSize'> {
  /** Whether one list across all namespaces is in order. It never is for a single release. */
  clusterWide: boolean;
  /** Turns each object into what is kept of it, as its page arrives. */
  keep(object: JsonObject): T | Promise<T>;
}

/** Up to this many objects, getting each is cheaper than listing their neighbours too. */
const FEW = 4;

/**
 * Reads objects of one kind in a number of requests that follows pages, not objects. Lists narrow
 * from the cluster to namespaces to single gets, as far as permissions require. Keyed by `identityOf`.
 */
export async function readMany<T>(
  cluster: Cluster,
  resource: Resource,
  refs: readonly ObjectRef[],
  options: ReadManyOptions<T>,
): Promise<Map<string, Reading<T>>> {
  const wanted = new Map(refs.map((ref) => [identityOf(ref), ref]));
  const readings = new Map<string, Reading<T>>();
  const unread = (within: string[]): string[] => within.filter((identity) => !readings.has(identity));

  const list = async (within: string[], namespace: string | undefined): Promise<void> => {
    // The selector is only a shortcut: an object may have lost its labels.
    for (const labelSelector of unique([options.labelSelector, undefined])) {
      if (unread(within).length <= FEW) return;
      try {
        for await (const page of cluster.pages(resource, { namespace, labelSelector, pageSize: options.pageSize })) {
          for (const object of page) {
            const identity = identityOf(refOf(object));
            if (wanted.has(identity) && !readings.has(identity)) readings.set(identity, await options.keep(object));
          }
        }
      } catch (error) {
        if (hasCode(error, 'forbidden')) return;
        if (!(error instanceof KedgeError)) throw error;
        for (const identity of unread(within)) readings.set(identity, error);
      }
    }
    for (const identity of unread(within)) readings.set(identity, undefined);
  };

  const permitted = [...wanted]
    .filter(([, { namespace }]) => !namespace || allowsNamespace(cluster.access, namespace))
    .map(([identity]) => identity);
  const namespaces = groupBy(permitted, (identity) => wanted.get(identity)!.namespace);
  const spansCluster = !resource.namespaced || (namespaces.size > 1 && !cluster.access.namespaces);
  if (options.clusterWide && spansCluster) await list(permitted, undefined);
  if (resource.namespaced) await Promise.all([...namespaces].map(([namespace, within]) => list(within, namespace)));
  await Promise.all(
    unread([...wanted.keys()]).map(async (identity) => {
      const object = await attempt(cluster.get(wanted.get(identity)!));
      readings.set(
        identity,
        object === undefined || object instanceof KedgeError ? object : await options.keep(object),
      );
    }),
  );
  return readings;
}
