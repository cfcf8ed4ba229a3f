import pLimit from 'p-limit';
import { attempt, KedgeError } from '../../base/errors.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { Cluster, ListOptions } from './cluster.js';
import type { Resource } from './discovery.js';
import { storageKey, storageKeyOf } from './paging.js';

/** Of objects that were passed, in case their release's turn is still to come. */
const PAGES_KEPT = 2;

/**
 * One paged list, read only as far as its objects are asked for. A scan that asks in the order of the list
 * downloads it once, and holds a page or two of it.
 */
export class ListCursor {
  private readonly pages: AsyncGenerator<JsonObject[]>;
  private readonly inTurn = pLimit(1);
  private held: Map<string, JsonObject>[] = [];
  private position = '';
  private first: Promise<IteratorResult<JsonObject[]>> | undefined;
  private failure: KedgeError | undefined;

  constructor(cluster: Cluster, resource: Resource, options: ListOptions) {
    this.pages = cluster.pages(resource, options);
  }

  /** Asks for the first page now, ahead of `take`. */
  begin(): void {
    this.first = this.pages.next();
    this.first.catch(() => {});
  }

  /** Each object or the list's failure, in the order of `refs`. Undefined proves no absence: only a get does. */
  take(refs: readonly ObjectRef[]): Promise<(JsonObject | KedgeError | undefined)[]> {
    return this.inTurn(async () => {
      const keys = refs.map(storageKey);
      const last = keys.reduce((a, b) => (a > b ? a : b), '');
      const found = new Map<string, JsonObject>();
      const takeFrom = (page: Map<string, JsonObject>): void => {
        for (const key of keys) if (page.has(key)) found.set(key, page.get(key)!);
        for (const key of keys) page.delete(key);
      };
      this.held.forEach(takeFrom);
      while (this.position < last && !this.failure && keys.some((key) => !found.has(key))) {
        const next = await attempt(this.first ?? this.pages.next());
        this.first = undefined;
        if (next instanceof KedgeError) this.failure = next;
        else if (next.done) break;
        else takeFrom(this.hold(next.value));
      }
      return keys.map((key) => found.get(key) ?? this.failure);
    });
  }

  private hold(items: JsonObject[]): Map<string, JsonObject> {
    const page = new Map(items.map((item) => [storageKeyOf(item), item]));
    if (items.length > 0) this.position = storageKeyOf(items.at(-1)!);
    this.held = [...this.held, page].slice(-PAGES_KEPT);
    return page;
  }
}
