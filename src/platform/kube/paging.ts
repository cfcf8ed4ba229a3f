import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { MIB } from '../../base/limits.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { ApiError, type ApiRequest } from './api-client.js';

const PAGE_BYTES = 2 * MIB;
/** Items can be far larger than those before them. Such a page is broken off, and asked for in smaller pieces. */
const MOST_PAGE_BYTES = 16 * MIB;
const MOST_RESTARTS = 2;

export interface PagedList {
  fetch(request: Pick<ApiRequest, 'query' | 'mostBytes'>): Promise<string>;
  parse(text: string): JsonObject;
  firstItems: number;
  mostItems: number;
}

/** A list's items, each once, in pages of about the same number of bytes. */
export async function* readPages(list: PagedList): AsyncGenerator<JsonObject[]> {
  let limit = list.firstItems;
  let token: string | undefined;
  const fetch = (): Promise<string | KedgeError> => {
    const mostBytes = limit > 1 ? MOST_PAGE_BYTES : undefined;
    const coming = attempt(list.fetch({ query: { limit, continue: token }, mostBytes }));
    // The caller may stop before this page's turn.
    coming.catch(() => {});
    return coming;
  };
  const seen = new Set<string>();
  const isNew = (item: JsonObject): boolean => {
    const key = storageKeyOf(item);
    return !seen.has(key) && !!seen.add(key);
  };

  for (let coming: ReturnType<typeof fetch> | undefined = fetch(), restarts = 0; coming;) {
    const text: string | KedgeError = await coming;
    if (text instanceof KedgeError) {
      if (hasCode(text, 'limit') && limit > 1) limit = Math.ceil(limit / 8);
      else if (text instanceof ApiError && text.status === 410 && token) {
        // The list's snapshot has expired. Most servers offer to go on from the same place in a newer one.
        const offered = textAt(text.details, 'metadata', 'continue');
        token = offered && offered !== token ? offered : undefined;
        if (!token && ++restarts > MOST_RESTARTS) throw text;
      } else throw text;
      coming = fetch();
      continue;
    }
    const page = list.parse(text);
    const items = listAt(page, 'items') as JsonObject[];
    if (items.length > 0) limit = Math.min(list.mostItems, Math.ceil((PAGE_BYTES * items.length) / text.length));
    token = textAt(page, 'metadata', 'continue');
    // The server prepares the next page while the caller works on this one.
    coming = token ? fetch() : undefined;
    yield items.filter(isNew);
  }
}

/** The API server lists objects in the order of this. */
export function storageKey({ namespace = '', name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`;
}

export function storageKeyOf(object: JsonObject): string {
  return storageKey({ namespace: textAt(object, 'metadata', 'namespace'), name: textAt(object, 'metadata', 'name')! });
}
