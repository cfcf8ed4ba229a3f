import { execFile } from 'node:child_process';
import { chown, copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, startDaemon, waitFor } from '../processes.js';
import { tools } from '../tools.js';

export interface GiteaServer {
  url: string;
  /** An administrator's name and password, as `Basic` takes them. */
  admin: { name: string; password: string };
  stop(): Promise<void>;
}

const NOBODY = 65534;

const settings = (user: string, folder: string, port: number): string => `RUN_USER = ${user}
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
`;

/** A real Gitea on loopback, with its data in a temporary folder. It uses the `git` on PATH. */
export async function startGiteaServer(): Promise<GiteaServer> {
  const folder = await mkdtemp(join(tmpdir(), 'kedge-gitea-'));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const [config, log] = [join(folder, 'app.ini'), join(folder, 'gitea.log')];

  // Gitea refuses to run as root. `nobody` gets a copy, since the clone may lie where only root can look.
  const isRoot = userInfo().uid === 0;
  const user = isRoot ? 'nobody' : userInfo().username;
  const program = isRoot ? join(folder, 'gitea') : tools.gitea;
  await writeFile(config, settings(user, folder, port));
  if (isRoot) {
    await copyFile(tools.gitea, program);
    await Promise.all([folder, config, program].map((path) => chown(path, NOBODY, NOBODY)));
  }
  const env = { HOME: folder, TMPDIR: folder, USER: user };
  const as = { cwd: folder, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };

  const daemon = startDaemon(program, ['--config', config, 'web'], log, env, as);
  await waitFor('Gitea', async () => {
    if (daemon.process.exitCode !== null) throw new Error(`Gitea ended:\n${await readFile(log, 'utf8')}`);
    return (await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok;
  });
  const admin = { name: 'acme', password: 'only-for-the-lab' };
  const account = ['--username', admin.name, '--password', admin.password, '--email', 'acme@example.test', '--admin'];
  await promisify(execFile)(program, ['--config', config, 'admin', 'user', 'create', ...account], {
    env: { ...process.env, ...env },
    ...as,
  });
  return {
    url,
    admin,
    async stop() {
      await daemon.stop();
      // A hook that Gitea started may still be writing.
      await rm(folder, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
