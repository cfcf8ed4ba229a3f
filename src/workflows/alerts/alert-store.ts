import type { ChainableCommander } from 'ioredis';
import { parseEach, parseStored } from '../../base/stored-format.js';
import { DAY_MS } from '../../base/words.js';
import { Database } from '../../platform/redis/database.js';
import type { StoredAlert } from './alert.js';

export const ALERT_KEPT_MS = 30 * DAY_MS;
/** By when each was last heard of. */
const INDEX = 'kedge:alerts';
const alertKey = (id: string): string => `kedge:alert:${id}`;
const firingKey = (series: string): string => `kedge:alerts:firing:${series}`;

/** The alerts that Kedge has heard of in the last 30 days. */
export class AlertStore {
  constructor(private readonly database: Database) {}

  /**
   * Those that fired at some time in this span, of every cluster, by their start. The caller leaves out the clusters
   * and namespaces that its reader may not see.
   */
  async between(since: Date, until: Date): Promise<StoredAlert[]> {
    // Alertmanager repeats a firing alert, by default every few hours. One that it has dropped must not fire forever.
    const ids = await this.database.call((redis) => redis.zrangebyscore(INDEX, since.getTime() - DAY_MS, '+inf'));
    return [...(await this.get(ids)).values()]
      .filter(({ startsAt, endsAt }) => new Date(startsAt) <= until && (endsAt === null || new Date(endsAt) >= since))
      .sort((a, b) => a.startsAt.localeCompare(b.startsAt));
  }

  /** Without those that are unknown, or of another format. */
  async get(ids: readonly string[]): Promise<Map<string, StoredAlert>> {
    const texts = ids.length > 0 ? await this.database.call((redis) => redis.mget(ids.map(alertKey))) : [];
    const found = texts.flatMap((text, index): [string, string][] => (text ? [[ids[index]!, text]] : []));
    const { values } = parseEach(found, (text, id) => parseStored<StoredAlert>(text, `Alert ${id}`));
    return new Map(values.map((alert) => [alert.id, alert]));
  }

  /** The alerts of these series that Alertmanager has not called resolved. */
  async firingIn(series: readonly string[]): Promise<StoredAlert[]> {
    const ids = await this.database.call((redis) => Promise.all(series.map((each) => redis.smembers(firingKey(each)))));
    return [...(await this.get(ids.flat())).values()];
  }

  /** Adds them to a transaction. */
  put(writes: ChainableCommander, alerts: readonly StoredAlert[], now: number): void {
    for (const alert of alerts) {
      const { id, series, endsAt } = alert;
      writes.set(alertKey(id), JSON.stringify(alert), 'PX', ALERT_KEPT_MS).zadd(INDEX, now, id);
      if (endsAt === null) writes.sadd(firingKey(series), id).pexpire(firingKey(series), ALERT_KEPT_MS);
      else writes.srem(firingKey(series), id);
    }
    writes.zremrangebyscore(INDEX, '-inf', now - ALERT_KEPT_MS);
  }
}
