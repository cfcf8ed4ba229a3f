import { expect, it, onTestFinished } from 'vitest';
import { openCluster } from '../../../bench/fleet.js';
import { startControlPlane } from '../../../lab/control-plane.js';
import { Lab } from '../../../lab/lab.js';
import { waitFor } from '../../../lab/processes.js';
import { attempt } from '../../../src/base/errors.js';
import { configMaps } from '../../../src/platform/kube/cluster.js';
import { listAndWatch } from '../../../src/platform/kube/list-and-watch.js';

it.each(['1.18', '1.34'])('goes on after etcd has compacted its version away, on Kubernetes %s', async (kubernetes) => {
  const apiserverFlags = ['--etcd-compaction-interval=1s', '--watch-cache=false'];
  const plane = await startControlPlane({ kubernetes, apiserverFlags });
  onTestFinished(plane.stop);
  const cluster = await openCluster(new Lab(plane));
  const namespace = 'default';
  const create = (name) => cluster.create({ ...configMaps, namespace, name }, { metadata: { name }, data: { a: 'b' } });
  const replayFrom = (await create('a')).metadata.resourceVersion;
  await create('b');
  await create('c');
  const query = { resourceVersion: replayFrom, resourceVersionMatch: 'Exact', limit: 1 };
  const ask = () => attempt(cluster.connection.client.text({ path: '/api/v1/namespaces/default/configmaps', query }));
  await waitFor('the compaction', async () => (await ask()).status === 410);
  // The watch begins with the change after its version, which must be gone too.
  query.resourceVersion = String(Number(replayFrom) + 1);
  await waitFor('the next compaction', async () => (await ask()).status === 410);

  const [steps, changed, stop] = [[], [], new AbortController()];
  const ended = listAndWatch(
    cluster.with({ signal: stop.signal }),
    { resource: configMaps, namespace, replayFrom },
    {
      onListed: ({ length }) => steps.push(`${length} listed`),
      onEvent: ({ change }) => change && changed.push(change.object),
      onConnected: () => steps.push('connected'),
      onExpired: () => steps.push('expired'),
      onFailure: (error) => steps.push(error.message),
    },
  );
  await expect.poll(() => steps).toEqual(['3 listed', 'connected', 'expired', '3 listed', 'connected']);
  await create('d');
  await expect.poll(() => changed).toMatchObject([{ kind: 'ConfigMap', metadata: { name: 'd' } }]);
  expect(changed[0].data).toBeUndefined();
  stop.abort();
  await ended;
});
