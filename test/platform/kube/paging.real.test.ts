import { expect, it, onTestFinished } from 'vitest';
import { openCluster } from '../../../bench/fleet.js';
import { startControlPlane } from '../../../lab/control-plane.js';
import { Lab } from '../../../lab/lab.js';
import { waitFor } from '../../../lab/processes.js';
import { attempt } from '../../../src/base/errors.js';
import { readPages } from '../../../src/platform/kube/paging.js';

it("finishes a list after etcd has compacted the list's snapshot away", async () => {
  const plane = await startControlPlane({ apiserverFlags: ['--etcd-compaction-interval=1s', '--watch-cache=false'] });
  onTestFinished(plane.stop);
  const cluster = await openCluster(new Lab(plane));
  const create = (name) =>
    cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name }, { metadata: { name } });
  for (const name of ['a', 'b', 'c']) await create(name);

  const ask = (query) => cluster.connection.client.text({ path: '/api/v1/namespaces/default/configmaps', query });
  let requests = 0;
  const fetch = async ({ query }) => {
    if (++requests === 2) {
      await create('d');
      await waitFor('the compaction', async () => (await attempt(ask(query))).status === 410);
    }
    return ask(query);
  };
  const names = [];
  for await (const page of readPages({ fetch, parse: JSON.parse, firstItems: 2, mostItems: 2 }))
    names.push(...page.map(({ metadata }) => metadata.name));
  expect([names, requests]).toEqual([['a', 'b', 'c', 'd'], 3]);
});
