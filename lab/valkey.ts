import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { type Daemon, freePort, startDaemon, waitFor } from './processes.js';
import { tools } from './tools.js';

export interface Valkey {
  url: string;
  /** Holds the append-only file: everything that was ever stored. */
  folder: string;
  kill(): Promise<void>;
  /** Starts it again after `kill`, on the same port and data. */
  restart(): Promise<void>;
  /** Runs one command. */
  call(command: string, ...args: (string | number)[]): Promise<unknown>;
  /** Gives the way back to this moment: every key is replaced at once, and connections stay open. */
  snapshot(): Promise<() => Promise<void>>;
  stop(): Promise<void>;
}

/** Makes one database a copy of another. */
const COPY = `
redis.call('select', ARGV[2])
redis.call('flushdb')
redis.call('select', ARGV[1])
for _, key in ipairs(redis.call('keys', '*')) do redis.call('copy', key, key, 'db', ARGV[2]) end`;

export async function startValkey(flags: string[] = []): Promise<Valkey> {
  const folder = await mkdtemp(join(tmpdir(), 'kedge-valkey-'));
  const port = await freePort();
  const start = async (): Promise<Daemon> => {
    const log = join(folder, 'valkey.log');
    await rm(log, { force: true });
    const durable = ['--appendonly', 'yes', '--appendfsync', 'always', '--save', ''];
    const args = ['--bind', '127.0.0.1', '--port', String(port), '--dir', folder, ...durable, ...flags];
    const started = startDaemon(tools.valkey, args, log);
    await waitFor('Valkey', async () => (await readFile(log, 'utf8')).includes('Ready to accept connections'));
    return started;
  };
  let daemon = await start();
  const call: Valkey['call'] = async (command, ...args) => {
    const redis = new Redis(port, '127.0.0.1');
    return redis.call(command, ...args).finally(() => redis.disconnect());
  };
  return {
    url: `redis://127.0.0.1:${port}`,
    folder,
    call,
    async snapshot() {
      await call('EVAL', COPY, 0, 0, 1);
      return async () => void (await call('EVAL', COPY, 0, 1, 0));
    },
    kill: () => daemon.stop(),
    async restart() {
      daemon = await start();
    },
    async stop() {
      await daemon.stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
