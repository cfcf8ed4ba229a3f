import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, KedgeError, messageOf, refusal } from '../../base/errors.js';
import { Store } from '../../workflows/store.js';

const START_DEADLINE_MS = 60_000;
const RESTART_PAUSE_MS = 1000;
const URL_FILE = 'redis-url';

export const SERVER_PROGRAMS = ['valkey-server', 'redis-server'];

export function dataFolder(env: NodeJS.ProcessEnv): string {
  return resolve(
    env.KEDGE_DATA_DIR || join(env.XDG_DATA_HOME || join(env.HOME ?? homedir(), '.local', 'share'), 'kedge'),
  );
}

/**
 * Starts a Valkey or Redis of Kedge's own on loopback, or takes back the one that a killed Kedge left running.
 * A folder keeps its port, so two servers can never write to its files: the second fails to bind.
 */
export async function openPrivateStore(folder: string): Promise<{ store: Store; stop(): Promise<void> }> {
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new KedgeError('usage', `REDIS_URL is not set, and Kedge cannot make its data folder: ${messageOf(error)}.`, {
      hint: 'Set REDIS_URL, or point KEDGE_DATA_DIR at a writable folder.',
    });
  });
  const store = await openOrStart(folder, await urlOf(folder));
  await claim(store, folder);
  const stopRestarting = restartWhenGone(store, folder);
  return {
    store,
    async stop() {
      await stopRestarting();
      // A connection of its own, since the store's may be between two tries.
      const last = await attempt(Store.open(store.database.url));
      if (last instanceof KedgeError) return;
      // A server that obeys closes the connection instead of answering.
      await last.database.redis.shutdown().catch(() => {});
      last.close();
    },
  };
}

async function urlOf(folder: string): Promise<string> {
  const file = join(folder, URL_FILE);
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const draft = `${file}.${process.pid}`;
  await writeFile(draft, `redis://:${randomBytes(24).toString('hex')}@127.0.0.1:${port}\n`, { mode: 0o600 });
  // Linking fails if the file exists, so the first process to choose does so for all.
  await link(draft, file).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  await rm(draft);
  return (await readFile(file, 'utf8')).trim();
}

async function openOrStart(folder: string, url: string): Promise<Store> {
  const running = await attempt(Store.open(url));
  if (running instanceof Store) return running;
  const { port, password } = new URL(url);
  const settings = [
    'bind 127.0.0.1',
    `port ${port}`,
    `requirepass ${password}`,
    'appendonly yes',
    'appendfsync always',
    'save ""',
    'maxmemory-policy noeviction',
    'logfile server.log',
  ];

  for (const program of SERVER_PROGRAMS) {
    // Detached, so that Ctrl-C reaches Kedge first. The settings go by stdin, to keep the password out of `ps`.
    const server = spawn(program, ['-'], { cwd: folder, detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    if (!(await once(server, 'spawn').catch(() => false))) continue;
    server.stdin.on('error', () => {}).end(settings.join('\n'));
    server.unref();
    for (const deadline = Date.now() + START_DEADLINE_MS; Date.now() < deadline; await sleep(50)) {
      // It also exits when another Kedge's server took the port first, and then that one answers.
      const exited = server.exitCode !== null || server.signalCode !== null;
      const store = await attempt(Store.open(url));
      if (store instanceof Store) return store;
      if (exited) break;
    }
    server.kill();
    throw new KedgeError('unreachable', `${program} did not start. ${join(folder, 'server.log')} says why.`, {
      hint: `If another program has taken port ${port}, delete ${join(folder, URL_FILE)}: no data is lost.`,
    });
  }
  throw new KedgeError('usage', 'REDIS_URL is not set, and neither valkey-server nor redis-server is on PATH.', {
    hint: 'Set REDIS_URL, or install Valkey.',
  });
}

/** The owner is whoever has a named connection. Unlike a process id in a file, that ends with the process. */
async function claim(store: Store, folder: string): Promise<void> {
  const name = `kedge-owner-${process.pid}`;
  const replies = await store.database.call((redis) => redis.multi().client('LIST').client('SETNAME', name).exec());
  const [, owner] = /name=kedge-owner-(\d+)/.exec(String(replies?.[0]?.[1])) ?? [];
  if (owner) {
    store.close();
    throw refusal(
      `Another kedge serve (process ${owner}) is using ${folder}.`,
      'To run several, give them all one REDIS_URL.',
    );
  }
  store.database.redis.options.connectionName = name;
}

/** Nothing else would bring back a server that was killed. It gives the way to end the watch. */
function restartWhenGone({ database: { redis, url } }: Store, folder: string): () => Promise<void> {
  let restarting: Promise<void> | undefined;
  const restart = (): void => {
    restarting ??= attempt(openOrStart(folder, url))
      .then((opened) => (opened instanceof Store ? opened.close() : sleep(RESTART_PAUSE_MS)))
      .finally(() => (restarting = undefined));
  };
  redis.on('reconnecting', restart);
  return async () => {
    redis.off('reconnecting', restart);
    await restarting;
  };
}
