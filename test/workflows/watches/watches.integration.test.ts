import { afterAll, beforeAll, expect, it } from 'vitest';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { podLab } from '../../support/lab.js';
import { startWatchSite } from './support.js';

const invalid = ['--set', 'invalid=true'];
let site, proxy, bot, shop, quiet;

beforeAll(async () => {
  [shop, quiet, proxy] = await Promise.all([
    podLab.namespace('shop'),
    podLab.namespace('quiet'),
    FaultProxy.start(podLab),
  ]);
  site = await startWatchSite({
    // Each watch ends after the timeout, so the idle test sees several.
    clusters: { lab: { context: 'lab', kubeconfig: proxy.kubeconfig, timeout: '3s', namespaces: [shop, quiet] } },
    environments: { production: { channels: [ids.ops] } },
    watches: [
      { name: 'deploys', scope: 'lab', channel: ids.ops },
      { name: 'again', scope: `lab/${shop}/w*`, channel: ids.ops },
      { name: 'elsewhere', scope: 'lab/kube-system', channel: ids.ops },
    ],
  });
  await Promise.all([site.deploy(3, quiet, 'old', invalid), site.deploy(4, shop, 'web'), site.deploy(3, shop, 'api')]);
  const failed = Date.now();
  await waitFor('the next second', () => Date.now() > failed + 1000);
  bot = await site.addBot();
});

afterAll(async () => {
  await site.stop();
  await proxy.stop();
});

it('explains pods that fail under a deployed record, and a failure that --atomic undid', async () => {
  await Promise.all([
    site.deploy(4, shop, 'web', ['--set', 'tag=missing']),
    site.deploy(3, shop, 'api', [...invalid, '--atomic']),
  ]);
  const [web, api] = await Promise.all([site.announced(shop, 'web'), site.announced(shop, 'api')]);
  expect(textOf(web)).toMatch(/marked revision 2 as deployed[^]*cannot pull image registry.example.com\/app:missing/);
  expect(buttonsOf(web)).toEqual(['Roll back to revision 1', 'Explain']);
  expect(textOf(api)).toMatch(/Revision 2 failed[^]*must be between 1 and 65535/);
});

it('says in its log and metrics which watches do not work', async () => {
  await expect.poll(bot.metrics).toContain('kedge_watch_up{watch="deploys",cluster="lab",driver="secret"} 1');
  const metrics = await bot.metrics();
  expect(metrics).toContain('kedge_watch_up{watch="elsewhere",cluster="lab",driver="secret"} 0');

  expect(metrics).toMatch(/kedge_watch_errors_total{watch="elsewhere",cluster="lab",code="forbidden"} [1-9]/);
  expect(bot.log().match(/"elsewhere".*holds no namespace that Kedge may read/g)).toHaveLength(1);
});

it('posts what failed while it was dead, and nothing twice', async () => {
  await bot.stop('SIGKILL');
  await Promise.all([
    site.deploy(4, shop, 'maps', invalid, { HELM_DRIVER: 'configmap' }),
    site.deploy(3, shop, 'first', [...invalid, '--atomic']),
  ]);
  bot = await site.addBot();
  expect(textOf(await site.announced(shop, 'maps'))).toContain('Revision 1 failed');
  expect(textOf(await site.announced(shop, 'first'))).toContain('Revision 1 was removed while it was pending-install.');
  expect(site.slack.messages.filter(({ threadTs }) => !threadTs).map(({ channel }) => channel)).toEqual(
    Array(4).fill(ids.ops),
  );
  expect(site.slack.rejections).toEqual([]);
});

it('asks for nothing but the next watch where nothing is deployed', async () => {
  const from = proxy.requests.length;
  const since = () => proxy.requests.slice(from).filter(({ namespace }) => namespace === quiet);
  await waitFor('a round of watches', () => since().length >= 2);
  expect(since().filter(({ isWatch }) => !isWatch)).toEqual([]);
  expect(proxy.requests.filter(({ isWatch, namespace }) => isWatch && !namespace)).toEqual([]);
});
