import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { startSlowLink } from '../../../lab/slow-link.js';
import { explainScope } from '../../../src/analysis/explain/explain-scope.js';
import { observeScope } from '../../../src/analysis/explain/observation/observer.js';
import { withOwnershipMarks } from '../../../src/model/release/marks.js';
import { loadFleet } from '../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { judgeAdoption } from '../../../src/sources/helm/adoption.js';
import { sizeRecordCache } from '../../../src/sources/helm/record-cache.js';
import { Revision } from '../../../src/sources/helm/revision.js';
import { resolveScopes } from '../../../src/sources/releases/scope.js';
import { lab } from '../../support/lab.js';
import { reachableFrom } from '../../support/reachable.js';
import { writeRecords } from '../../support/written-records.js';
import { admin, scanAll } from '../drift/support.js';

const configMap = (name, data = { colour: 'blue' }) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});
const secret = (name) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name } });
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const request = () => ({ config: noConfig, now: new Date() });

/** Helm releases in a new namespace, with the objects of each one's last revision unless `live` says otherwise. */
async function install(releases, live = (objects) => objects) {
  const namespace = await lab.namespace('fleet');
  await writeRecords(namespace, releases);
  for (const [name, revisions] of Object.entries(releases))
    for (const object of live(revisions.at(-1).objects, name)) await create(object, { namespace, name });
  return namespace;
}

function create(object, release) {
  const ref = { ...object, name: object.metadata.name, namespace: release.namespace };
  return admin.create(ref, withOwnershipMarks(object, release), { manager: 'helm' });
}

function repaint(namespace, name, manager) {
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace, name };
  return admin.patch(ref, 'merge', { data: { colour: 'red' } }, { manager });
}

async function scopeOf(namespace, release = undefined, { kubeconfig } = proxy) {
  const fleet = await loadFleet(noConfig, { env: { KUBECONFIG: kubeconfig } });
  return (await resolveScopes(fleet, release, { namespace })).scopes[0];
}

const summaries = ({ findings }) => findings.map(({ release, code, subject }) => `${release} ${code} ${subject}`);

let proxy, downloads, large;
const LARGE = times(8, (index) => `app-${index}`);

beforeAll(async () => {
  proxy = await FaultProxy.start(lab);
  // The objects' names are in the opposite order to their releases', so a list passes those of later batches.
  const objectsOf = (index) => [
    configMap(`dashboard-${index}`, { text: `${index} lorem ipsum\n`.repeat(20_000) }),
    ...times(5, (part) => configMap(`settings-${7 - index}-${part}`)),
  ];
  large = await install(
    Object.fromEntries(LARGE.map((name, index) => [name, times(3, () => ({ objects: objectsOf(index) }))])),
  );
  await Promise.all(['settings-7-0', 'settings-0-4'].map((name) => repaint(large, name, 'kubectl-edit')));
});
beforeEach(() => {
  sizeRecordCache(64 * 2 ** 20);
  downloads = proxy.countRecords();
});
afterAll(() => proxy.stop());

const DRIFTS = [
  'app-0 live-drift ConfigMap/settings-7-0 data.colour',
  'app-7 live-drift ConfigMap/settings-0-4 data.colour',
];

it('judges large releases a few at a time', async () => {
  const batches = [];
  for await (const { observations } of observeScope(await scopeOf(large), request()))
    batches.push(observations.map(({ release }) => release.name));
  expect(batches.flat()).toEqual(LARGE);
  expect(Math.max(...batches.map(({ length }) => length))).toBeLessThanOrEqual(3);
});

it('keeps the conclusions of every batch, and no revision or object', async () => {
  const explained = await explainScope(await scopeOf(large), request());
  expect([summaries(explained), explained.unchecked]).toEqual([DRIFTS, []]);
  const isHeavy = (value) => value instanceof Revision || value?.kind === 'ConfigMap' || value?.length > 10_000;
  expect(reachableFrom(explained).filter(isHeavy)).toEqual([]);
});

it('stops asking a cluster that has gone, and reports every release as unchecked', async () => {
  const scope = await scopeOf(large);
  await explainScope(scope, request());
  const trap = proxy.inject(large, { at: () => true, effect: 'lose-answer', lasts: 'requests' });
  onTestFinished(() => trap.heal());
  const before = proxy.requests.length;
  const { findings, gaps } = await explainScope(scope, request());
  expect(findings).toEqual([]);
  expect(gaps).toEqual(expect.arrayContaining(LARGE.map((name) => ({ release: `${large}/${name}` }))));
  const asked = proxy.requests.slice(before).map(({ summary }) => summary);
  expect(asked).toContain('GET configmaps/dashboard-0');
  expect(asked).not.toContain('GET configmaps/dashboard-7');
});

it('downloads each record once, however often it scans, and then only a new one', async () => {
  const namespace = await install(Object.fromEntries(LARGE.map((name) => [name, times(3, () => ({ objects: [] }))])));
  await explainScope(await scopeOf(namespace), request());
  await writeRecords(namespace, { 'app-3': [{ number: 4, status: 'failed' }] });
  await explainScope(await scopeOf(namespace), request());
  expect([...downloads.values()]).toEqual(Array(25).fill(1));
});

it('downloads no record that it does not read', async () => {
  const releases = Object.fromEntries(LARGE.map((name) => [name, times(2, () => ({ objects: [] }))]));
  const namespace = await install({
    ...releases,
    long: times(14, () => ({ objects: [] })),
    undeployed: [{ objects: [], status: 'superseded' }],
  });
  await scanAll(await scopeOf(namespace));
  expect(downloads.size).toBe(LARGE.length + 2);
  await explainScope(await scopeOf(namespace), request());
  expect([...downloads.values()]).toEqual(Array(2 * LARGE.length + 10 + 1).fill(1));
});

it("finds objects missing, or without Helm's label, and downloads no other release's record for that", async () => {
  const objects = times(7, (index) => secret(`key-${index}`));
  const namespace = await install({ web: [{ objects }], other: [{ objects: [] }] }, (all) => all.slice(0, 2));
  await lab.kubectl(['-n', namespace, 'label', 'secret/key-0', 'app.kubernetes.io/managed-by-']);
  const [{ drift }] = await scanAll(await scopeOf(namespace, 'web'));
  expect(drift.filter(({ change }) => change === 'missing').map(({ object }) => object.ref.name)).toEqual(
    times(5, (index) => `key-${index + 2}`),
  );
  expect([...downloads]).toEqual([[`${namespace}/sh.helm.release.v1.web.v1`, 1]]);
});

it('searches the other releases once for all the objects that they have taken', async () => {
  const objects = times(12, (index) => configMap(`shared-${index}`));
  const releases = { loser: [{ objects }], taker: [{ objects }] };
  const namespace = await install(releases, (all, name) => (name === 'taker' ? all : []));
  // A record too large for the cache must not be fetched for each object either.
  sizeRecordCache(8);
  const { findings } = await explainScope(await scopeOf(namespace, 'loser'), request());
  expect(findings.filter(({ summary }) => summary.includes(`in release ${namespace}/taker too`))).toHaveLength(12);
  expect(downloads.get(`${namespace}/sh.helm.release.v1.taker.v1`)).toBe(1);
});

it('doubts an adoption over a manifest that does not parse only if that names the object', async () => {
  const namespace = await install({ broken: [{ objects: [], manifest: 'name: [named' }] });
  const refusalOf = async (name) => {
    const object = { ref: { apiVersion: 'v1', kind: 'ConfigMap', namespace, name }, live: configMap(name) };
    return (await judgeAdoption(admin, object, { namespace, name: 'web' }, false)).refusal?.message;
  };
  expect(await refusalOf('named')).toContain('cannot tell');
  expect(await refusalOf('other')).toBeUndefined();
});

it('does not take a deploy that lands during a scan for drift', async () => {
  const namespace = await lab.namespace('moving');
  const chart = await lab.chart(JSON.stringify(configMap('web', { colour: '{{ .Values.colour }}' })));
  const deploy = (colour) =>
    lab.helm(4, [
      'upgrade',
      '-i',
      'web',
      chart,
      '-n',
      namespace,
      `--set=colour=${colour}`,
      '--disable-openapi-validation',
    ]);
  await deploy('blue');
  const listed = await scopeOf(namespace);
  await deploy('red');
  expect(await scanAll(listed)).toMatchObject([{ baseline: { number: 2 }, drift: [], unreadable: [] }]);
});

it('reads a release over a slow link, compressed', async () => {
  const text = times(12_000, (index) => `line ${index % 50} of the dashboard\n`).join('');
  const namespace = await install({ web: [{ objects: [configMap(randomBytes(4).toString('hex'), { text })] }] });
  const link = await startSlowLink(lab);
  onTestFinished(link.stop);
  const scope = await scopeOf(namespace, 'web', link);
  await scope.cluster.connection.schemas.shapeOf(await scope.cluster.resourceOf(configMap('any')));
  const before = link.bytesReceived();
  expect(await scanAll(scope)).toMatchObject([{ objects: [{ live: { data: { text } } }], drift: [], unreadable: [] }]);
  expect(link.bytesReceived() - before).toBeLessThan(text.length / 2);
});
