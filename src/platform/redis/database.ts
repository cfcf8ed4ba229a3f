import { randomUUID } from 'node:crypto';
import { Redis, type RedisOptions } from 'ioredis';
import { attempt, KedgeError, messageOf } from '../../base/errors.js';

export const COMMAND_DEADLINE_MS = 5000;

const RENEW = `if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('pexpire', KEYS[1], ARGV[2]) end`;
const RELEASE = `if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end`;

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
  // Failures surface where a command is sent; without a listener, each retry would be printed.
  return new Redis(url, { connectTimeout: COMMAND_DEADLINE_MS, lazyConnect: true, retryStrategy, ...options }).on(
    'error',
    () => {},
  );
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
      const reason = /Stream isn't writeable|max retries/.test(messageOf(cause))
        ? 'the connection is down'
        : messageOf(cause);
      throw new KedgeError(
        'unreachable',
        `Redis at ${new URL(this.url).host} is unavailable: ${reason.replace(/\.$/, '')}.`,
        {
          hint: 'Kedge takes no request that it cannot record. Try again when it is back, or use the CLI.',
          cause,
        },
      );
    }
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

  /** Runs `work` unless another process holds the lock. A dead holder's lock lapses after `leaseMs`. */
  async withLock<T>(name: string, leaseMs: number, work: () => Promise<T>): Promise<{ value: T } | undefined> {
    const [key, token] = [`kedge:lock:${name}`, randomUUID()];
    if (!(await this.call((redis) => redis.set(key, token, 'PX', leaseMs, 'NX')))) return undefined;
    const renewal = setInterval(
      () => void attempt(this.call((redis) => redis.eval(RENEW, 1, key, token, leaseMs))),
      leaseMs / 3,
    );
    try {
      return { value: await work() };
    } finally {
      clearInterval(renewal);
      await attempt(this.call((redis) => redis.eval(RELEASE, 1, key, token)));
    }
  }
}
