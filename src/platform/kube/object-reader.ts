import { groupBy, remember } from '../../base/collections.js';
import { attempt, hasCode, type KedgeError } from '../../base/errors.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import { allowsNamespace } from './access.js';
import type { Cluster } from './cluster.js';
import type { Resource } from './discovery.js';
import { ListCursor } from './list-cursor.js';

/** The object, undefined if it does not exist, or why it cannot be read. */
export type Reading = JsonObject | undefined | KedgeError;

export interface ObjectToRead {
  ref: ObjectRef;
  /** Whether a list is likely to reach it with little waste. */
  isListed: boolean;
}

export interface ObjectReaderOptions {
  /** Whether one list across all namespaces is in order. It never is for a single release. */
  clusterWide: boolean;
  /** Only a shortcut: an object may have lost its labels. */
  labelSelector: string;
}

/** Up to this many objects, getting each is cheaper than listing their neighbours too. */
export const FEW = 4;

/**
 * Reads the objects of one kind in a number of requests that follows pages, not objects. Lists narrow from the
 * cluster to namespaces, as far as permissions require. What no list has shown is asked for by name.
 */
export class ObjectReader {
  private readonly cursors = new Map<string | undefined, ListCursor>();

  constructor(
    private readonly cluster: Cluster,
    private readonly resource: Resource,
    private readonly options: ObjectReaderOptions,
  ) {}

  /** Begins the list across namespaces, if there is to be one. */
  begin(): void {
    if (this.spansCluster && !this.cursors.has(undefined)) this.cursorIn(undefined).begin();
  }

  /** In the order of `wanted`. Later calls should ask for later namespaces. */
  async read(wanted: readonly ObjectToRead[]): Promise<Reading[]> {
    const { cluster } = this;
    const readings = new Map<ObjectRef, Reading>();
    const listIn = async (namespace: string | undefined, refs: ObjectRef[]): Promise<void> => {
      if (refs.length === 0 || (refs.length <= FEW && !this.cursors.has(namespace))) return;
      for (const [index, found] of (await this.cursorIn(namespace).take(refs)).entries())
        if (found && !hasCode(found, 'forbidden')) readings.set(refs[index]!, found);
    };

    const listed = wanted
      .filter(
        ({ ref: { namespace }, isListed }) => isListed && (!namespace || allowsNamespace(cluster.access, namespace)),
      )
      .map(({ ref }) => ref);
    if (this.spansCluster) await listIn(undefined, listed);
    const unlisted = listed.filter((ref) => ref.namespace && !readings.has(ref));
    const namespaces = groupBy(unlisted, ({ namespace }) => namespace);
    for (const place of this.cursors.keys()) if (place && !namespaces.has(place)) this.cursors.delete(place);

    const lists = new Map([...namespaces].map(([namespace, refs]) => [namespace, listIn(namespace, refs)]));
    return Promise.all(
      wanted.map(async ({ ref, isListed }) => {
        if (isListed) await lists.get(ref.namespace);
        return readings.get(ref) ?? attempt(cluster.get(ref));
      }),
    );
  }

  private get spansCluster(): boolean {
    return this.options.clusterWide && !(this.resource.namespaced && this.cluster.access.namespaces);
  }

  private cursorIn(namespace: string | undefined): ListCursor {
    const { cluster, resource, options } = this;
    const open = (): ListCursor =>
      new ListCursor(cluster, resource, { namespace, labelSelector: options.labelSelector });
    return remember(this.cursors, namespace, open);
  }
}
