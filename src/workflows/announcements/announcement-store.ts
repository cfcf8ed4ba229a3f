import type { ChainableCommander } from 'ioredis';
import { FORMAT, parseStored } from '../../base/stored-format.js';
import type { Block } from '../../model/view/view.js';
import { Database } from '../../platform/redis/database.js';

export interface Announcement {
  /** Names the event, such as `watch:CHANNEL:ADDRESS:REVISION`. One key is one message. */
  key: string;
  channel: string;
  /** The key of the message in whose thread it goes. */
  replyTo?: string;
  view: Block[];
}

/** How far one announcement has got. */
export interface AnnouncementProgress {
  version: number;
  replyTo: string | undefined;
  /** Once Slack has confirmed the post. */
  ts: string | undefined;
  /** A post was sent, and Slack may have taken it. */
  isInDoubt: boolean;
  /** What did not fit is in the thread. */
  hasFile: boolean;
  failures: number;
  retryAt: number;
}

const KEPT_SECONDS = 30 * 86_400;
const CHANNELS = 'kedge:announcements:channels';
const SEQUENCE = 'kedge:announcements:sequence';
const dueKey = (channel: string): string => `kedge:announcements:due:${channel}`;
const messageKey = (key: string): string => `kedge:announcement:${key}`;

const PUT = `
if ARGV[6] == 'once' and redis.call('exists', KEYS[1]) == 1 then return 0 end
redis.call('hset', KEYS[1], 'content', ARGV[3], 'replyTo', ARGV[4])
redis.call('hincrby', KEYS[1], 'version', 1)
redis.call('expire', KEYS[1], ARGV[5])
redis.call('zadd', KEYS[2], 'NX', redis.call('incr', KEYS[4]), ARGV[1])
redis.call('sadd', KEYS[3], ARGV[2])
return 1`;

// A version that came during the delivery stays due.
const SETTLE = `
redis.call('hdel', KEYS[1], 'failures', 'retryAt')
if (redis.call('hget', KEYS[1], 'version') or '0') ~= ARGV[3] then return end
redis.call('hdel', KEYS[1], 'content')
redis.call('zrem', KEYS[2], ARGV[1])
if redis.call('zcard', KEYS[2]) == 0 then redis.call('srem', KEYS[3], ARGV[2]) end`;

/** The messages that nobody asked for. A key is remembered for 30 days, and its text only until it is posted. */
export class AnnouncementStore {
  constructor(private readonly database: Database) {}

  /** Adds it to a transaction. With `replace`, a message that has this key is edited. */
  put(writes: ChainableCommander, { key, channel, replyTo = '', view }: Announcement, mode: 'once' | 'replace'): void {
    const keys = [messageKey(key), dueKey(channel), CHANNELS, SEQUENCE];
    const content = JSON.stringify({ format: FORMAT, view });
    writes.eval(PUT, keys.length, ...keys, key, channel, content, replyTo, KEPT_SECONDS, mode);
  }

  channels(): Promise<string[]> {
    return this.database.call((redis) => redis.smembers(CHANNELS));
  }

  /** Oldest first. */
  due(channel: string): Promise<string[]> {
    return this.database.call((redis) => redis.zrange(dueKey(channel), 0, '-1'));
  }

  /** False once it is posted or given up. */
  async awaitsPosting(channel: string, key: string): Promise<boolean> {
    if ((await this.progressOf(key)).ts) return false;
    return (await this.database.call((redis) => redis.zscore(dueKey(channel), key))) !== null;
  }

  async countDue(): Promise<number> {
    const channels = await this.channels();
    const sizes = await this.database.call((redis) => Promise.all(channels.map((each) => redis.zcard(dueKey(each)))));
    return sizes.reduce((sum, size) => sum + size, 0);
  }

  /** Its version is 0 if the key is unknown. */
  async progressOf(key: string): Promise<AnnouncementProgress> {
    const [version, replyTo, ts, inDoubt, file, failures, retryAt] = await this.database.call((redis) =>
      redis.hmget(messageKey(key), 'version', 'replyTo', 'ts', 'inDoubt', 'file', 'failures', 'retryAt'),
    );
    return {
      version: Number(version),
      replyTo: replyTo || undefined,
      ts: ts || undefined,
      isInDoubt: !!inDoubt,
      hasFile: !!file,
      failures: Number(failures),
      retryAt: Number(retryAt),
    };
  }

  async view(key: string): Promise<Block[] | undefined> {
    const text = await this.database.call((redis) => redis.hget(messageKey(key), 'content'));
    return text === null ? undefined : parseStored<{ format: number; view: Block[] }>(text, `Message ${key}`).view;
  }

  async record(
    key: string,
    facts: { ts?: string; inDoubt?: '1' | ''; file?: '1'; failures?: number; retryAt?: number },
  ): Promise<void> {
    await this.database.call((redis) => redis.hset(messageKey(key), facts));
  }

  /** This version is posted, or given up. */
  async settle(channel: string, key: string, version: number): Promise<void> {
    const keys = [messageKey(key), dueKey(channel), CHANNELS];
    await this.database.call((redis) => redis.eval(SETTLE, keys.length, ...keys, key, channel, version));
  }
}
