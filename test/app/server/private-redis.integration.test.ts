import { readFile, stat } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startBot } from '../../../lab/bot.js';
import { waitFor } from '../../../lab/processes.js';
import { startSlack } from '../../../lab/slack/index.js';
import { toolsFolder } from '../../../lab/tools.js';
import { attempt } from '../../../src/base/errors.js';
import { Store } from '../../../src/workflows/store.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';

let slack;
beforeAll(async () => void (slack = await startSlack()));
afterAll(() => slack.stop());

async function privateSetUp({ onTestFinished }) {
  const folder = join(await lab.folder({}), 'data');
  const url = async () => (await readFile(join(folder, 'redis-url'), 'utf8')).trim();
  /** Undefined when no server answers. */
  const ask = async (command) => {
    const store = await attempt(Store.open(await url()));
    return store instanceof Store ? command(store.database.redis).finally(() => store.close()) : undefined;
  };
  onTestFinished(() => ask((redis) => redis.shutdown()).catch(() => {}));
  return {
    folder,
    url,
    ask,
    env: { ...slack.socketEnv, KEDGE_DATA_DIR: folder, PATH: toolsFolder },
    serverPid: () => ask(async (redis) => Number(/process_id:(\d+)/.exec(await redis.info('server'))[1])),
  };
}

it(
  'keeps its data through a kill of either process and a restart, and leaves nothing running',
  { tags: 'slow' },
  async (test) => {
    const { folder, env, ask, serverPid } = await privateSetUp(test);
    const first = await startBot(lab, env);
    expect(first.log()).toContain('This suits one process only');
    expect((await stat(join(folder, 'redis-url'))).mode & 0o077).toBe(0);
    await ask((redis) => redis.set('kept', 'yes'));

    const killed = await serverPid();
    process.kill(killed, 'SIGKILL');
    const revived = await waitFor('a new server', () =>
      serverPid().then(
        (pid) => pid !== killed && pid,
        () => false,
      ),
    );
    await expect.poll(() => ask((redis) => redis.client('LIST'))).toContain(`kedge-owner-${first.process.pid}`);

    await first.stop('SIGKILL');
    const second = await startBot(lab, env);
    expect(await serverPid()).toBe(revived);
    await second.stop('SIGINT');
    expect([second.process.exitCode, await serverPid()]).toEqual([0, undefined]);

    const third = await startBot(lab, env);
    expect(await ask((redis) => redis.get('kept'))).toBe('yes');
    await third.stop('SIGHUP');
    expect(await serverPid()).toBeUndefined();
  },
);

it('lets one of two that start together have the folder', async (test) => {
  const { env, serverPid } = await privateSetUp(test);
  const results = await Promise.allSettled([startBot(lab, env), startBot(lab, env)]);
  expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  const winner = results.find(({ value }) => value).value;
  expect(results.find(({ reason }) => reason).reason.message).toContain(
    `Another kedge serve (process ${winner.process.pid}) is using`,
  );
  expect(await serverPid()).toBeGreaterThan(0);
  await winner.stop('SIGTERM');
  expect(await serverPid()).toBeUndefined();
});

it('says what to do without a server program, or when its port is taken', async (test) => {
  const { folder, env, url } = await privateSetUp(test);
  expect(await kedge(['serve'], { env: { ...env, PATH: folder } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Set REDIS_URL, or install Valkey.'),
  });
  const squatter = createServer((socket) => socket.destroy()).listen(new URL(await url()).port, '127.0.0.1');
  test.onTestFinished(() => void squatter.close());
  expect(await kedge(['serve'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`delete ${folder}/redis-url: no data is lost`),
  });
});
