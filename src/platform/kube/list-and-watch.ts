import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, KedgeError } from '../../base/errors.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { ApiError } from './api-client.js';
import type { Cluster, ListOptions } from './cluster.js';
import type { Resource } from './discovery.js';
import type { WatchEvent } from './watch-events.js';

export interface WatchedObjects extends Pick<ListOptions, 'namespace' | 'labelSelector'> {
  resource: Resource;
  /** Where an earlier process stopped. The changes since then follow the first list, if the server still has them. */
  replayFrom?: string;
}

export interface WatchListener {
  /** One page of a list. Lists come at the start, and whenever changes may have been missed. */
  onListed(objects: JsonObject[]): void;
  onEvent(event: WatchEvent): void;
  onConnected(): void;
  /** The server no longer has the changes that were asked for. A list follows. */
  onExpired(): void;
  /** It will try again. */
  onFailure(error: unknown): void;
}

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [250, 30_000];

/** A watch that ends sooner than this was cut short, and the next one waits. */
const SOUND_WATCH_MS = 900;

/** Lists the objects' metadata and follows its changes, through every failure, until the cluster's signal aborts. */
export async function listAndWatch(cluster: Cluster, watched: WatchedObjects, listener: WatchListener): Promise<void> {
  const { signal } = cluster;
  const { resource, namespace, labelSelector } = watched;
  let { replayFrom } = watched;
  let version: string | undefined;

  const list = async (): Promise<string> => {
    let listed = '';
    const options = { namespace, labelSelector, metadataOnly: true, onVersion: (at: string) => (listed = at) };
    for await (const page of cluster.pages(resource, options)) listener.onListed(page);
    // A version beyond the list's is of another cluster, or of one that was restored. Its watch would wait in silence.
    const from = replayFrom && Number(replayFrom) <= Number(listed) ? replayFrom : listed;
    replayFrom = undefined;
    listener.onEvent({ resourceVersion: from });
    return from;
  };

  for (let failures = 0; !signal?.aborted;) {
    let connectedAt = Infinity;
    try {
      version ??= await list();
      const events = await cluster.watchMetadata(resource, { namespace, labelSelector, resourceVersion: version });
      connectedAt = Date.now();
      listener.onConnected();
      for await (const event of events) {
        listener.onEvent(event);
        version = event.resourceVersion;
      }
    } catch (error) {
      if (signal?.aborted) return;
      // An account that may list and not watch still learns of changes, from a list at each try.
      if (isExpired(error) || hasCode(error, 'forbidden') || !(error instanceof KedgeError)) version = undefined;
      if (isExpired(error)) listener.onExpired();
      else listener.onFailure(error);
    }
    failures = Date.now() - connectedAt >= SOUND_WATCH_MS ? 0 : failures + 1;
    if (failures > 0) await sleep(pauseAfter(failures), undefined, { signal }).catch(() => {});
  }
}

/** The second is how a server says that the version is ahead of its own. */
function isExpired(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 410 || /Too large resource version/i.test(error.message));
}

/** Spread out, so that the watches of many namespaces do not all come back at once. */
function pauseAfter(failures: number): number {
  return Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (failures - 1)) * (0.75 + Math.random() / 4);
}
