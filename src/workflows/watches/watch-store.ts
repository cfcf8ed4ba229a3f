import type { ChainableCommander } from 'ioredis';
import { FORMAT, parseEach, parseStored } from '../../base/stored-format.js';
import { DAY_MS } from '../../base/words.js';
import type { Database } from '../../platform/redis/database.js';
import type { ReleaseProgress } from './release-progress.js';

/** A deploy that is older than this is no news, however long Kedge was down. */
export const NEWS_MS = 7 * DAY_MS;
const KEPT_MS = 30 * DAY_MS;

/** Since when a watch has had one scope and one set of limits. What failed before that is not announced. */
export interface WatchStart {
  format: typeof FORMAT;
  scope: string;
  /** The cluster's list, and the environment's. Null means every namespace. */
  namespaces: (readonly string[] | null)[];
  at: number;
}

export interface StoredWatch {
  starts: WatchStart[];
  /** Where each stream of changes had got to. */
  versions: Record<string, string>;
  /** By `namespace/name`. */
  releases: Map<string, ReleaseProgress>;
  /** Why some of it could not be opened. */
  problems: string[];
}

/** What one watch keeps of one cluster. Only the holder of its lock writes it. */
export class WatchStore {
  private readonly keys: Record<'starts' | 'versions' | 'releases', string>;

  constructor(
    private readonly database: Database,
    name: string,
  ) {
    const key = `kedge:watch:${name}`;
    this.keys = { starts: `${key}:starts`, versions: `${key}:versions`, releases: `${key}:releases` };
  }

  /** `start` is kept unless the watch has had that scope and those limits before. */
  async open(start: WatchStart): Promise<StoredWatch> {
    await this.checkpoint([start], {});
    const { keys } = this;
    const [starts, versions, releases] = await this.database.call((redis) =>
      Promise.all([redis.hgetall(keys.starts), redis.hgetall(keys.versions), redis.hgetall(keys.releases)]),
    );
    const begun = parseEach(Object.entries(starts), (text) => parseStored<WatchStart>(text, 'The start of a watch'));
    const followed = parseEach(
      Object.entries(releases),
      (text, label) => [label, parseStored<ReleaseProgress>(text, `A watch's progress with ${label}`)] as const,
    );
    return {
      starts: [...begun.values, ...(begun.skipped.length > 0 ? [start] : [])],
      versions,
      releases: new Map(followed.values),
      problems: [...begun.skipped, ...followed.skipped].map(({ reason }) => reason),
    };
  }

  /** The starts are written again, in case Redis has lost them. */
  async checkpoint(starts: readonly WatchStart[], versions: Record<string, string>): Promise<void> {
    await this.database.transact((writes) => {
      for (const start of starts)
        writes.hsetnx(this.keys.starts, JSON.stringify([start.scope, start.namespaces]), JSON.stringify(start));
      if (Object.keys(versions).length > 0) writes.hset(this.keys.versions, versions);
      for (const key of Object.values(this.keys)) writes.pexpire(key, KEPT_MS);
    });
  }

  /** Adds it to a transaction. */
  put(writes: ChainableCommander, label: string, progress: ReleaseProgress): void {
    writes.hset(this.keys.releases, label, JSON.stringify(progress));
  }

  async forget(labels: readonly string[]): Promise<void> {
    if (labels.length > 0) await this.database.call((redis) => redis.hdel(this.keys.releases, ...labels));
  }
}
