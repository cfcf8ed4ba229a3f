import { afterAll, beforeAll, expect, it } from 'vitest';
import { writeConfig } from '../../../lab/bot.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { installShop } from '../../support/shop.js';
import { startSilentCluster } from '../../support/silent-cluster.js';

let silent, shop, env;

beforeAll(async () => {
  silent = await startSilentCluster();
  // Longer than the test may take, so that waiting for it fails the test.
  const clusters = { lab: {}, hung: { kubeconfig: silent.kubeconfig, timeout: '1h' } };
  [shop, env] = [await installShop(), { KEDGE_CONFIG: await writeConfig(lab, { version: 1, clusters }) }];
});
afterAll(() => silent?.stop());

it.concurrent('reads a release without waiting for a cluster that hangs', async () => {
  expect(await kedge(['history', shop.release], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`lab/${shop.release}`),
  });
});

it.concurrent('names that cluster as unchecked in a listing of runs', async () => {
  const { code, json } = await kedge(['runs', '-n', shop.namespace, '-o', 'json'], { env });
  expect([code, json.unchecked]).toEqual([1, [{ cluster: 'hung', reason: expect.stringContaining('slow to answer') }]]);
});

it.concurrent('does not guess which cluster a fix is meant for', async () => {
  expect(await kedge([...shop.repaint.split(' '), '--yes'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('hung is slow'),
  });
});
