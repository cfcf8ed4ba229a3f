import { afterAll, beforeAll, expect, it } from 'vitest';
import { cloneRelease } from '../../../bench/clone.js';
import { openCluster } from '../../../bench/fleet.js';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { loadFleet } from '../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { resolveScopes } from '../../../src/sources/releases/scope.js';
import { lab } from '../../support/lab.js';
import { scanAll } from './support.js';

const template = ['ConfigMap', 'ServiceAccount']
  .map((kind) => `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: {{ .Release.Name }}\n`)
  .join('---\n');

let proxy, few, many;

beforeAll(async () => {
  [proxy, few, many] = await Promise.all([FaultProxy.start(lab), lab.namespace('few'), lab.namespace('many')]);
  await lab.helm(4, ['install', 'original', await lab.chart(template), '-n', few, '--disable-openapi-validation']);
  const copies = (namespace, length) => Array.from({ length }, (_, index) => ({ namespace, name: `copy-${index}` }));
  const original = { namespace: few, name: 'original' };
  await cloneRelease(await openCluster(lab), original, [...copies(few, 9), ...copies(many, 110)]);
});
afterAll(() => proxy.stop());

/** The requests for objects, discovery and the one listing of each controller aside, that a scan of `count` healthy releases makes on a new connection. */
async function requestsOf(count, release, where) {
  const before = proxy.requests.length;
  const fleet = await loadFleet(noConfig, { env: { KUBECONFIG: proxy.kubeconfig } });
  const [scope] = (await resolveScopes(fleet, release, where)).scopes;
  const releases = scope.releases.filter(({ namespace }) => namespace === few || namespace === many);
  const scans = await scanAll({ ...scope, releases, declared: [] });
  expect(scans.map(({ objects, drift, unreadable }) => [objects.length, drift, unreadable])).toEqual(
    Array(count).fill([2, [], []]),
  );
  const made = proxy.requests.slice(before);
  expect(made.filter(({ path }) => path.endsWith('/helmreleases'))).toHaveLength(1);
  return made.filter(
    ({ path }) => !/^\/(api(s|\/v1)?$|openapi\/|apis\/(helm\.toolkit\.fluxcd|argoproj)\.io)/.test(path),
  );
}

it('makes one more request for one more page, and none for more objects', async () => {
  const summaries = (requests) => requests.map(({ summary }) => summary).sort();
  const forTen = summaries(await requestsOf(10, undefined, { namespace: few }));
  expect(forTen).toEqual(['GET configmaps', 'GET configmaps', 'GET secrets', 'GET secrets', 'GET serviceaccounts']);
  // The first page holds 11 records, which shows that all the rest fit the second.
  expect(summaries(await requestsOf(110, undefined, { namespace: many }))).toEqual([...forTen, 'GET secrets'].sort());
});

it('reads a whole cluster by kind, not by namespace', async () => {
  const paths = (await requestsOf(120, undefined, {})).map(({ path }) => path);
  expect(new Set(paths)).toEqual(new Set(['/api/v1/configmaps', '/api/v1/secrets', '/api/v1/serviceaccounts']));
});

it("stays within a release's namespace to check it", async () => {
  const requests = await requestsOf(1, `${many}/copy-7`, {});
  expect(new Set(requests.map(({ namespace }) => namespace))).toEqual(new Set([many]));
});
