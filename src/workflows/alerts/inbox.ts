import type { ChainableCommander } from 'ioredis';
import { unique } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import { parseEach, parseStored, type Opened } from '../../base/stored-format.js';
import { Database } from '../../platform/redis/database.js';
import type { ReceivedAlert } from './alert.js';

/** Of one cluster. Past this, Alertmanager keeps the rest and tries again. */
const MOST_WAITING = 10_000;
const BATCH = 2000;
/** A storm is gathered until it pauses for the first, and for no longer than the second. */
const [QUIET_MS, GATHER_MS] = [1500, 10_000];

const CLUSTERS = 'kedge:alerts:clusters';
const inboxKey = (cluster: string): string => `kedge:alerts:inbox:${cluster}`;

export interface WaitingAlert extends ReceivedAlert {
  /** Its place in the inbox. */
  entry: string;
}

/** The alerts that are accepted, and not dealt with yet. Each cluster has its own, so that one that is down delays no other. */
export class AlertInbox {
  constructor(private readonly database: Database) {}

  /** All or none. */
  async add(alerts: readonly ReceivedAlert[]): Promise<void> {
    const clusters = unique(alerts.map(({ route }) => route.cluster));
    if (clusters.length === 0) return;
    const sizes = await this.sizes(clusters);
    if (sizes.some((size) => size >= MOST_WAITING))
      throw new KedgeError('limit', 'Too many alerts are waiting for a worker.');
    await this.database.transact((writes) => {
      for (const alert of alerts) writes.xadd(inboxKey(alert.route.cluster), '*', 'alert', JSON.stringify(alert));
      writes.sadd(CLUSTERS, clusters);
    });
  }

  /** How many wait, for each cluster that has ever had one. */
  async waiting(): Promise<Map<string, number>> {
    const clusters = await this.database.call((redis) => redis.smembers(CLUSTERS));
    const sizes = await this.sizes(clusters);
    return new Map(clusters.map((cluster, index) => [cluster, sizes[index]!]));
  }

  /** Oldest first, and none while more are still arriving. They stay until they are removed. */
  async gathered(cluster: string): Promise<Opened<WaitingAlert>> {
    const [[seconds, micros], entries] = await this.database.call((redis) =>
      Promise.all([redis.time(), redis.xrange(inboxKey(cluster), '-', '+', 'COUNT', BATCH)]),
    );
    // An entry's id starts with Redis's time, so the replicas' clocks do not matter.
    const ageOf = (index: number): number =>
      Number(seconds) * 1000 + Number(micros) / 1000 - parseInt(entries.at(index)?.[0] ?? '0');
    const isArriving = Math.abs(ageOf(-1)) < QUIET_MS && ageOf(0) < GATHER_MS;
    return parseEach(
      isArriving ? [] : entries.map(([entry, [, text = '']]): [string, string] => [entry, text]),
      (text, entry) => ({ ...parseStored<ReceivedAlert>(text, `Alert ${entry}`), entry }),
    );
  }

  /** Adds it to a transaction. */
  remove(writes: ChainableCommander, cluster: string, entries: readonly string[]): void {
    writes.xdel(inboxKey(cluster), ...entries);
  }

  private sizes(clusters: readonly string[]): Promise<number[]> {
    return this.database.call((redis) => Promise.all(clusters.map((cluster) => redis.xlen(inboxKey(cluster)))));
  }
}
