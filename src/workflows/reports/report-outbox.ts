import { FORMAT, parseStored } from '../../base/stored-format.js';
import type { Database } from '../../platform/redis/database.js';
import type { OutgoingReport } from './compose.js';

const KEPT_SECONDS = 7 * 86_400;
const partsKey = (tick: string): string => `kedge:report:outbox:${tick}`;
const claimsKey = (tick: string): string => `kedge:report:sent:${tick}`;

/** The reports that are being posted, so that another worker can finish one without repeating any of it. */
export class ReportOutbox {
  constructor(private readonly database: Database) {}

  async open(delivery: OutgoingReport): Promise<void> {
    const text = JSON.stringify({ format: FORMAT, ...delivery });
    await this.database.call((redis) => redis.set(partsKey(delivery.tick), text, 'EX', KEPT_SECONDS));
  }

  async get(tick: string): Promise<OutgoingReport | undefined> {
    const text = await this.database.call((redis) => redis.get(partsKey(tick)));
    return text === null ? undefined : parseStored<OutgoingReport & { format: number }>(text, `Report ${tick}`);
  }

  /** The claims stay, for a job that runs again. */
  async close(tick: string): Promise<void> {
    await this.database.call((redis) => redis.del(partsKey(tick)));
  }

  /** By part: its message's `ts`, or empty if Slack has given none. */
  claims(tick: string): Promise<Record<number, string>> {
    return this.database.call((redis) => redis.hgetall(claimsKey(tick)));
  }

  /** True for the one caller that may send the part. */
  async claim(tick: string, part: number): Promise<boolean> {
    const key = claimsKey(tick);
    const replies = await this.database.call((redis) =>
      redis.multi().hsetnx(key, String(part), '').expire(key, KEPT_SECONDS).exec(),
    );
    return replies?.[0]?.[1] === 1;
  }

  async confirm(tick: string, part: number, ts: string): Promise<void> {
    await this.database.call((redis) => redis.hset(claimsKey(tick), part, ts));
  }

  async release(tick: string, part: number): Promise<void> {
    await this.database.call((redis) => redis.hdel(claimsKey(tick), String(part)));
  }
}
