import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, it } from 'vitest';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { waitFor } from '../../../lab/processes.js';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { Cluster, Connection, secrets } from '../../../src/platform/kube/cluster.js';
import { loadContext } from '../../../src/platform/kube/kubeconfig.js';
import { listAndWatch } from '../../../src/platform/kube/list-and-watch.js';
import { lab } from '../../support/lab.js';
import { kubeconfigOf } from './support.js';

let proxy, admin;
const open = async (path, deadlineMs?) =>
  new Cluster('lab', new Connection(await loadContext({ path, env: {} }), deadlineMs));

beforeAll(async () => ([proxy, admin] = await Promise.all([FaultProxy.start(lab), open(lab.plane.kubeconfig)])));
afterAll(() => proxy.stop());

const create = (namespace, name) =>
  admin.create(
    { ...secrets, namespace, name },
    { apiVersion: 'v1', kind: 'Secret', metadata: { name, labels: { test: 'watch' } }, stringData: { key: 'hidden' } },
  );

function watch(cluster, watched, { onTestFinished }) {
  const seen = { listed: [], changed: [], failures: [], connected: 0, expired: 0 };
  const stop = new AbortController();
  const ended = listAndWatch(
    cluster.with({ signal: stop.signal }),
    { resource: secrets, labelSelector: 'test=watch', ...watched },
    {
      onListed: (objects) => seen.listed.push(...objects),
      onEvent: ({ change }) => change && seen.changed.push(change.object),
      onConnected: () => seen.connected++,
      onExpired: () => seen.expired++,
      onFailure: (error) => seen.failures.push(error.message),
    },
  );
  onTestFinished(() => (stop.abort(), ended));
  return seen;
}

const names = (objects) => objects.map(({ metadata }) => metadata.name);
const has = (objects, name) => waitFor(name, () => names(objects).includes(name));
const listsIn = (namespace) => proxy.requests.filter((each) => each.namespace === namespace && !each.isWatch).length;

describe.concurrent('a watch', () => {
  it.for(['cut', 'silence'])('gets only metadata, and goes on without a list after a %s', async (fault, context) => {
    const namespace = await lab.namespace('watch');
    await create(namespace, 'before');
    const seen = watch(await open(proxy.kubeconfig, fault === 'cut' ? 60_000 : 2000), { namespace }, context);
    await waitFor('the watch', () => seen.connected);
    // A watch that has just ended by itself cannot be broken.
    for (let index = 0; seen.failures.length === 0; index++) {
      const { connected } = seen;
      proxy.breakWatches(namespace, fault);
      await create(namespace, `during-${index}`);
      await has(seen.changed, `during-${index}`);
      await waitFor('the next watch', () => seen.connected > connected);
    }
    context.expect(seen.failures[0]).toMatch(fault === 'cut' ? /^Cannot reach/ : /no answer within 4 s/);
    context.expect(names(seen.listed)).toEqual(['before']);
    context.expect(new Set(names(seen.changed)).size).toBe(seen.changed.length);
    context.expect(listsIn(namespace)).toBe(1);
    context.expect([...seen.listed, ...seen.changed].filter((object) => 'data' in object)).toEqual([]);
  });

  it.for(['event', 'status'])('lists again after a 410 that comes as the %s', async (form, context) => {
    const namespace = await lab.namespace('watch');
    const seen = watch(await open(proxy.kubeconfig), { namespace }, context);
    await waitFor('the watch', () => seen.connected);
    if (form === 'status') proxy.inject(namespace, { at: ({ isWatch }) => isWatch, effect: 410 });
    const held = proxy.inject(namespace, { at: ({ isWatch }) => !isWatch, effect: 'hold-before' });
    proxy.breakWatches(namespace, form === 'event' ? 'expire' : 'cut');
    await waitFor('the second list', () => held.sprung);
    await create(namespace, 'missed');
    await held.release();
    await has(seen.listed, 'missed');
    await create(namespace, 'after');
    await has(seen.changed, 'after');
    context.expect(seen.expired).toBe(1);
  });

  it('replays what an earlier process missed, and nothing outside its access', async (context) => {
    const [namespace, other] = await Promise.all([lab.namespace('watch'), lab.namespace('watch')]);
    const replayFrom = (await create(namespace, 'known')).metadata.resourceVersion;
    await create(other, 'foreign');
    const { uid } = (await create(namespace, 'brief')).metadata;
    await admin.delete({ ...secrets, namespace, name: 'brief' }, { uid });
    const seen = watch(admin.with({ access: { ...fullAccess, namespaces: [namespace] } }), { replayFrom }, context);
    await waitFor('the replay', () => seen.changed.length >= 2);
    context.expect([names(seen.listed), names(seen.changed)]).toEqual([['known'], ['brief', 'brief']]);
  });

  it('names a missing permission, and lists meanwhile', async (context) => {
    const namespace = await lab.namespace('watch');
    const account = await lab.account([{ apiGroups: [''], resources: ['secrets'], verbs: ['list'] }], [namespace]);
    const seen = watch(await open(account), { namespace }, context);
    const missing = `Missing permission on cluster lab: watch secrets in namespace ${namespace}.`;
    await waitFor('the refusal', () => seen.failures.includes(missing));
    await create(namespace, 'later');
    await has(seen.listed, 'later');
    context.expect(seen.connected).toBe(0);
  });

  it('takes up a token that was rotated', async ({ expect }) => {
    const namespace = await lab.namespace('watch');
    const { server, certificateAuthority, token } = lab.plane;
    const kubeconfig = kubeconfigOf({ server, 'certificate-authority': certificateAuthority }, { tokenFile: 'token' });
    const folder = await lab.folder({ kubeconfig, token: 'expired' });
    const cluster = await open(join(folder, 'kubeconfig'));
    const { resourceVersion } = (await create(namespace, 'before')).metadata;
    const connect = () => cluster.watchMetadata(secrets, { namespace, resourceVersion });
    await expect(connect()).rejects.toThrow('does not accept the credentials');
    await writeFile(join(folder, 'token'), token);
    const events = await connect();
    await create(namespace, 'seen');
    for await (const { change } of events) if (change) return expect(names([change.object])).toEqual(['seen']);
    expect.fail('The watch ended without a change');
  });
});
