import { type ChainableCommander, Redis, type RedisOptions } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import { attempt, KedgeError, messageOf } from '../../base/errors.js';

export const COMMAND_DEADLINE_MS = 5000;

// A lock that lapsed while Redis was down, and that nobody holds, is taken again.
const RENEW = `
if (redis.call('get', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('set', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`;
const RELEASE = `if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end`;

export class LockLost extends Error {
  constructor(name: string) {
    super(`Another process has taken the lock ${name}.`);
  }
}

/** While Redis is down a command fails at once. None is kept to run later, when nobody expects it. */
const failFast: RedisOptions = {
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  commandTimeout: COMMAND_DEADLINE_MS,
};

export function connectRedis(url: string, options: RedisOptions = failFast): Redis {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
    throw new KedgeError('usage', 'REDIS_URL is not a Redis URL.', {
      hint: 'Write redis://[user:password@]host:6379[/db], or rediss:// for TLS.',
    });
  }
  const retryStrategy = (attempts: number): number => Math.min(100 * attempts, 1000);
  const { protocol, hostname } = new URL(url);
  // Node sends no server name by itself, and a shared endpoint routes by it. An address may not be one.
  const isNamed = protocol === 'rediss:' && !hostname.startsWith('[') && isIP(hostname) === 0;
  const redis = new Redis(url, {
    connectTimeout: COMMAND_DEADLINE_MS,
    lazyConnect: true,
    retryStrategy,
    // A failover can leave the connection open to the old primary. A new one reaches the new primary.
    reconnectOnError: isFromReplica,
    ...(isNamed && { tls: { servername: hostname } }),
    ...options,
  });
  // Failures surface where a command is sent; without a listener, each retry would be printed.
  return redis.on('error', () => {});
}

export function isFromReplica(error: unknown): boolean {
  return /\b(READONLY|MASTERDOWN)\b/.test(messageOf(error));
}

function reasonOf(error: unknown): string {
  if (isFromReplica(error)) return 'it is a replica, which takes no writes';
  const message = messageOf(error);
  return /Stream isn't writeable|max retries/.test(message) ? 'the connection is down' : message.replace(/\.$/, '');
}

/** The one place where a failure of Redis becomes an error that a person can act on. */
export class Database {
  constructor(
    readonly redis: Redis,
    readonly url: string,
  ) {}

  async call<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    try {
      return await command(this.redis);
    } catch (cause) {
      if (cause instanceof KedgeError) throw cause;
      throw new KedgeError('unreachable', `Redis at ${new URL(this.url).host} is unavailable: ${reasonOf(cause)}.`, {
        hint: 'Kedge takes no request that it cannot record. Try again when it is back, or use the CLI.',
        cause,
      });
    }
  }

  /** Makes all the writes that `queue` adds, or none. It gives their replies. */
  transact(queue: (writes: ChainableCommander) => void): Promise<unknown[]> {
    return this.call(async (redis) => {
      const writes = redis.multi();
      queue(writes);
      return ((await writes.exec()) ?? []).map(([error, reply]) => {
        if (error) throw error;
        return reply;
      });
    });
  }

  /** A replica answers a ping, so only a write shows that Redis can be used. */
  async assertWritable(): Promise<void> {
    await this.call((redis) => redis.set('kedge:probe', '', 'EX', 60));
  }

  /** True for the first caller within `seconds`, across all processes. */
  async isFirst(what: string, seconds: number): Promise<boolean> {
    return (await this.call((redis) => redis.set(`kedge:seen:${what}`, '', 'EX', seconds, 'NX'))) !== null;
  }

  /** How often `what` has happened in the minute since it first did, this time included. */
  async countInMinute(what: string): Promise<number> {
    const key = `kedge:rate:${what}`;
    const replies = await this.call((redis) => redis.multi().set(key, 0, 'EX', 60, 'NX').incr(key).exec());
    return Number(replies?.[1]?.[1]);
  }

  /**
   * Runs `work` unless another process holds the lock. A dead holder's lock lapses after `leaseMs`. The signal aborts
   * once another process has the lock, and `work` must then stop. It does not abort while Redis is down.
   */
  async withLock<T>(
    name: string,
    leaseMs: number,
    work: (lost: AbortSignal) => Promise<T>,
  ): Promise<{ value: T } | undefined> {
    const [key, token] = [`kedge:lock:${name}`, randomUUID()];
    if (!(await this.call((redis) => redis.set(key, token, 'PX', leaseMs, 'NX')))) return undefined;
    const lost = new AbortController();
    const renew = async (): Promise<void> => {
      if ((await attempt(this.call((redis) => redis.eval(RENEW, 1, key, token, leaseMs)))) !== 0) return;
      clearInterval(renewal);
      lost.abort(new LockLost(name));
    };
    const renewal = setInterval(() => void renew(), leaseMs / 3);
    try {
      return { value: await work(lost.signal) };
    } finally {
      clearInterval(renewal);
      await attempt(this.call((redis) => redis.eval(RELEASE, 1, key, token)));
    }
  }
}
