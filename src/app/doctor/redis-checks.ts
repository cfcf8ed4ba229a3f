import { access, constants } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type { Redis } from 'ioredis';
import { attempt, hasCode, KedgeError, messageOf } from '../../base/errors.js';
import { Store } from '../../workflows/store.js';
import { dataFolder, SERVER_PROGRAMS } from '../server/private-redis.js';
import { type SetupCheck, failed, ok, unchecked, warning } from './check.js';

/** Stream searches with an exclusive start need it, and BullMQ recommends it. */
const OLDEST_VERSION = '6.2';

export async function checkRedis(env: NodeJS.ProcessEnv): Promise<SetupCheck[]> {
  if (!env.REDIS_URL) return [await checkPrivateServer(env)];
  const store = await attempt(Store.open(env.REDIS_URL));
  if (store instanceof KedgeError) {
    const fix = "Check that it runs, and REDIS_URL's host, port and password. For TLS, write rediss://.";
    return [failed('connection', store.message, hasCode(store, 'usage') ? store.hint! : fix)];
  }
  const { redis } = store.database;
  try {
    // Managed services forbid CONFIG, and INFO says the same.
    const info = await redis.info().catch(() => '');
    const setting = await redis.config('GET', 'appendonly').catch(() => []);
    const isManaged = Object.keys(setting as object).length === 0;
    return [await checkWrites(redis, new URL(env.REDIS_URL).host), ...checkInfo(info, isManaged)];
  } finally {
    store.close();
  }
}

async function checkWrites(redis: Redis, host: string): Promise<SetupCheck> {
  try {
    await redis.eval(`return redis.call('set', KEYS[1], '', 'PX', 1000)`, 1, 'kedge:doctor');
    return ok('connection', `${host} answers, runs scripts and takes writes.`);
  } catch (error) {
    return failed(
      'connection',
      `${host} refuses a write from a script: ${messageOf(error).replace(/\.?$/, '.')}`,
      'Name a primary that has memory to spare, and a user who may run scripts and write kedge:* keys.',
    );
  }
}

/** Judges the text of `INFO`. A managed server, which hides its settings from `CONFIG`, may not offer them all. */
export function checkInfo(info: string, isManaged: boolean = false): SetupCheck[] {
  const field = (key: string): string | undefined => new RegExp(`^${key}:(.*)$`, 'm').exec(info)?.[1];
  const hidden = (name: string, wanted: string): SetupCheck =>
    unchecked(name, 'The server does not say.', `Confirm in its provider's settings that ${wanted}.`);
  const [version, valkey, aof, policy] = ['redis_version', 'valkey_version', 'aof_enabled', 'maxmemory_policy'].map(
    field,
  );
  const checkVersion = (): SetupCheck => {
    if (!version) return hidden('version', `it is Valkey, or Redis ${OLDEST_VERSION} or later`);
    if (version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) < 0)
      return failed('version', `Redis ${version} is too old.`, `Use Valkey, or Redis ${OLDEST_VERSION} or later.`);
    return ok('version', valkey ? `Valkey ${valkey}.` : `Redis ${version}.`);
  };
  const checkPersistence = (): SetupCheck => {
    if (!aof) return hidden('persistence', 'writes survive a restart');
    if (aof === '1') return ok('persistence', 'The append-only file is on.');
    const problem = 'The append-only file is off, so a crash loses recent approvals and audit entries.';
    if (!isManaged) return failed('persistence', problem, 'Set appendonly yes.');
    const instead = 'Turn it on if the provider offers it. If not, use a replica with failover, and snapshots.';
    return warning('persistence', problem, instead);
  };
  const checkEviction = (): SetupCheck => {
    if (!policy) return hidden('eviction', 'maxmemory-policy is noeviction');
    if (policy === 'noeviction') return ok('eviction', 'maxmemory-policy is noeviction.');
    // It spares the audit trail, open runs and schedules, which never expire. Some services offer no other policy.
    if (isManaged && policy.startsWith('volatile-'))
      return warning(
        'eviction',
        `maxmemory-policy is ${policy}, so a full server drops locks, buttons and runs that have ended.`,
        'Set maxmemory-policy noeviction if the provider offers it. If not, alert before its memory is full.',
      );
    const problem = `maxmemory-policy is ${policy}, so a full server drops runs and locks.`;
    return failed('eviction', problem, 'Set maxmemory-policy noeviction.');
  };
  const sharded = failed('mode', 'It is in cluster mode, which Kedge does not speak.', 'Use an unsharded server.');
  return [checkVersion(), checkPersistence(), checkEviction(), ...(field('cluster_enabled') === '1' ? [sharded] : [])];
}

async function checkPrivateServer(env: NodeJS.ProcessEnv): Promise<SetupCheck> {
  const folders = env.PATH?.split(delimiter) ?? [];
  const paths = SERVER_PROGRAMS.flatMap((program) => folders.map((folder) => join(folder, program)));
  const found = await Promise.any(paths.map((path) => access(path, constants.X_OK))).then(
    () => true,
    () => false,
  );
  return found
    ? warning(
        'connection',
        `REDIS_URL is not set, so serve starts a private server in ${dataFolder(env)}. That suits one process.`,
        'Set REDIS_URL to run more than one.',
      )
    : failed(
        'connection',
        `REDIS_URL is not set, and neither ${SERVER_PROGRAMS.join(' nor ')} is on PATH.`,
        'Set REDIS_URL, or install Valkey.',
      );
}
