import { afterAll, beforeAll, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { waitFor } from '../../../lab/processes.js';
import { reportQueues } from '../../../src/workflows/reports/queues.js';
import { Store } from '../../../src/workflows/store.js';
import { startChat } from '../../support/chat.js';
import { lab } from '../../support/lab.js';
import { startSilentCluster } from '../../support/silent-cluster.js';
import { stageDrift } from './support.js';

let silent, chat, store;
beforeAll(async () => {
  silent = await startSilentCluster();
  // Longer than the test may take, and more of them than a worker scans at once.
  const hung = { kubeconfig: silent.kubeconfig, timeout: '1h', scanTimeout: '1h' };
  const clusters = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`hung-${index}`, hung]));
  chat = await startChat({ config: { ...labConfig, clusters: { ...labConfig.clusters, ...clusters } } });
  store = await Store.open(chat.valkey.url);
});
afterAll(async () => {
  store?.close();
  await chat?.stop();
  silent?.stop();
});

it('executes an approved fix while every scan slot is taken', async () => {
  const { namespace } = await stageDrift(['app']);
  await chat.ask('report add stuck cron=@yearly scope=hung-*', 'Report added');
  await chat.slack.command('report now stuck');
  const { scans } = reportQueues(store.database);
  const counts = () => scans.getJobCounts('active', 'waiting');
  const full = { active: 8, waiting: 4 };
  await waitFor('the scans to queue up', async () => {
    const { active, waiting } = await counts();
    return active === full.active && waiting === full.waiting;
  });

  const plan = await chat.ask(`run reapply lab/${namespace}/app object=ConfigMap/app`, `lab/${namespace}/app`);
  await chat.approve(plan);
  expect(await chat.ending(plan)).toContain('Succeeded');
  expect((await lab.get(namespace, 'configmap/app')).data).toEqual({ mode: 'safe' });
  expect(await counts()).toMatchObject(full);
});
