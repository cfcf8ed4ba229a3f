import { beforeAll, describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { service } from '../../support/objects.js';
import { admin, configMap, defineKind, deployment } from '../drift/support.js';
import { findingOf, releaseOf, summarise } from './support.js';

const group = `g${Date.now().toString(36)}.preflight.example.com`;
const widget = (spec) => ({ apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' }, spec });
const web = (image = 'web:1', spec = {}) => deployment('web', spec, { image });
const settings = (data) => configMap('settings', data);
const claim = (spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'data', ...metadata },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } }, ...spec },
});
const job = (image) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'migrate' },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image }] } } },
});
const database = (storage, image = 'db:1') => ({
  ...deployment('db', { serviceName: 'db', volumeClaimTemplates: [claimTemplate(storage)] }, { image }),
  kind: 'StatefulSet',
});
const claimTemplate = (storage) => ({
  metadata: { name: 'data' },
  spec: claim({ resources: { requests: { storage } } }).spec,
});
const withVolume = (source, strategy) => {
  const object = deployment('web', { strategy }, { env: [{ name: 'A', value: '1' }] });
  object.spec.template.spec.volumes = [{ name: 'scratch', ...source }];
  return object;
};
const dns = (label) =>
  service({
    type: 'ClusterIP',
    selector: { app: label },
    ports: ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol })),
  });

beforeAll(() => defineKind(group, 'Widget', { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }));

describe.concurrent.each(helmMajors)('preflight against Helm %i', (major) => {
  const force = major === 3 ? ['--force'] : ['--force-replace'];

  /** A release that can be forced. */
  async function clientSide(objects) {
    const app = await releaseOf(major);
    expect(await app.upgrade(objects, ...(major === 4 ? ['--server-side=false'] : []))).toMatchObject({ code: 0 });
    return app;
  }

  it('finds nothing in an ordinary upgrade, and writes nothing', async () => {
    const before = [withVolume({ emptyDir: {} }, { type: 'RollingUpdate' }), dns('a'), job('job:1'), claim()];
    const app = await releaseOf(major, [...before, database('1Gi'), settings({ a: '1' }), widget({ size: 1 })]);
    await app.edit(claim(), { spec: { volumeName: 'pv-1' } }, 'kube-controller-manager');
    await app.edit(web(), { metadata: { annotations: { note: 'stays' } } });
    const next = [
      withVolume({ configMap: { name: 'fresh' } }, { type: 'RollingUpdate' }),
      ...[dns('b'), job('job:1'), claim(), database('1Gi', 'db:2'), configMap('fresh', {}), widget({ size: 2 })],
    ];
    const lives = () => Promise.all(next.map(app.live));
    const untouched = await lives();
    for (const candidate of [next, undefined])
      expect(await app.preflight(candidate)).toMatchObject({ code: 0, json: { findings: [], unchecked: [] } });
    expect(await lives()).toEqual(untouched);
    expect(await app.upgrade(next)).toMatchObject({ code: 0 });
  });

  it('names each immutable field that Helm then fails on', async () => {
    const frozen = (data) => ({ ...settings(data), immutable: true });
    const app = await releaseOf(major, [
      web(),
      job('job:1'),
      database('1Gi'),
      claim(),
      frozen({ a: '1' }),
      service({}),
    ]);
    const labels = { app: 'other' };
    const relabelled = web('web:1', { selector: { matchLabels: labels } });
    relabelled.spec.template.metadata.labels = labels;
    const next = [
      ...[relabelled, job('job:2'), database('2Gi', 'db:2'), claim({ accessModes: ['ReadWriteMany'] })],
      ...[frozen({ a: '2' }), service({ clusterIP: 'None', type: 'ClusterIP' })],
    ];
    const result = await app.preflight(next);
    const immutable = result.json.findings.filter(({ code }) => code === 'immutable-field');
    expect(immutable.map(({ subject }) => subject).sort()).toEqual(
      next.map((o) => `${o.kind}/${o.metadata.name}`).sort(),
    );
    expect(result.code).toBe(2);
    expect(result.text).toContain('spec.selector.matchLabels.app is web live, and other in the new manifest');
    expect(immutable.find(({ subject }) => subject === 'StatefulSet/db').summary).toContain('volumeClaimTemplates');
    const { stderr } = await app.upgrade(next);
    for (const { metadata } of next) expect(stderr).toContain(`"${metadata.name}" is invalid`);
  });

  it('knows which method gets from a rolling update to Recreate', async () => {
    const app = await releaseOf(major, [web()]);
    const next = [web('web:1', { strategy: { type: 'Recreate' } })];
    expect(summarise(await app.preflight(next))).toEqual(major === 4 ? ['field-clash Deployment/web'] : []);
    expect((await app.upgrade(next)).code).toBe(major === 4 ? 1 : 0);
  });

  it('knows which method rejects an unknown field', async () => {
    const next = [web('web:1', { replicaCount: 2 })];
    const install = await (await releaseOf(major)).preflight(next);
    expect(install.json.findings).toMatchObject([{ summary: expect.stringContaining('though not with Helm 3') }]);
    const app = await releaseOf(major, [web()]);
    expect(summarise(await app.preflight(next))).toEqual(major === 4 ? ['object-rejected Deployment/web'] : []);
    expect((await app.upgrade(next)).code).toBe(major === 4 ? 1 : 0);
  });

  it('tells a hotfix that is lost from one that conflicts or stays', async () => {
    const chart = [settings({ mode: 'safe', copied: 'old', removed: 'x' }), widget({ size: 1 })];
    const app = await releaseOf(major, chart);
    await app.edit(chart[0], { data: { mode: 'hot', copied: 'new', added: 'stays', removed: null } });
    await app.edit(chart[1], { spec: { size: 9 } });
    const next = [settings({ mode: 'safe', copied: 'new', removed: 'x' }), widget({ size: 1 })];
    const returns = 'live-drift ConfigMap/settings data.removed';
    expect(summarise(await app.preflight(next))).toEqual(
      major === 3
        ? ['live-drift ConfigMap/settings data.mode', returns]
        : [returns, 'ownership-conflict ConfigMap/settings', 'ownership-conflict Widget/w'],
    );
    if (major === 4) expect((await app.upgrade(next)).stderr).toMatch(/\.data\.mode && .*\.spec\.size/s);
    expect(await app.upgrade(next, ...(major === 4 ? ['--force-conflicts'] : []))).toMatchObject({ code: 0 });
    expect((await app.live(chart[0])).data).toEqual({ mode: 'safe', copied: 'new', added: 'stays', removed: 'x' });
    expect((await app.live(chart[1])).spec.size).toBe(major === 3 ? 9 : 1);
  });

  it("says what a chart's replicas do to an autoscaler's", async () => {
    const chart = [web('web:1', { replicas: 2 })];
    const app = await releaseOf(major, chart);
    await app.edit(web(), { spec: { replicas: 7 } }, 'kube-controller-manager');
    const { findings } = (await app.preflight()).json;
    expect(findings).toMatchObject([
      major === 3 ? { code: 'live-drift', severity: 'info' } : { code: 'ownership-conflict', remedy: null },
    ]);
    expect((await app.upgrade(chart)).code).toBe(major === 3 ? 0 : 1);
    expect((await app.live(web())).spec.replicas).toBe(major === 3 ? 2 : 7);
  });

  it('warns of load-bearing fields and objects that go, and of no others', async () => {
    const kept = claim({}, { name: 'kept', annotations: { 'helm.sh/resource-policy': 'keep' } });
    const app = await releaseOf(major, [service({ loadBalancerIP: '192.0.2.7' }), claim(), kept, settings({ a: '1' })]);
    const result = await app.preflight([service({})]);
    expect(summarise(result)).toEqual([
      'field-dropped PersistentVolumeClaim/data',
      'field-dropped Service/web spec.loadBalancerIP',
    ]);
    expect(await app.upgrade([service({})])).toMatchObject({ code: 0 });
    expect((await app.live(service({}))).spec.loadBalancerIP).toBeUndefined();
    // With no controller to lift its finalizer, a deleted claim lingers.
    expect((await app.live(claim())).metadata.deletionTimestamp).toBeDefined();
    expect((await app.live(kept)).metadata.deletionTimestamp).toBeUndefined();
  });

  it('finds an API that the cluster does not serve, in a hook too', async () => {
    const app = await releaseOf(major, [web()]);
    const annotations = { 'helm.sh/hook': 'pre-upgrade' };
    const old = { apiVersion: 'policy/v1beta1', kind: 'PodDisruptionBudget', metadata: { name: 'web' } };
    for (const object of [old, { ...old, metadata: { name: 'web', annotations } }]) {
      const result = await app.preflight([web(), object]);
      expect(summarise(result)).toEqual(['removed-api policy/v1beta1/PodDisruptionBudget']);
      expect(result.text).toContain('Change the chart to policy/v1');
      expect((await app.upgrade([web(), object])).stderr).toContain('no matches for kind "PodDisruptionBudget"');
    }
  });

  it('says what force silently takes', async () => {
    const app = await clientSide([web(), service({})]);
    await app.edit(web(), { metadata: { finalizers: ['example.com/guard'] }, spec: { replicas: 4 } });
    await app.edit(service({}), { metadata: { annotations: { 'example.com/lb': 'lb-1' } } }, 'lb-controller');
    expect((await app.preflight()).code).toBe(0);
    const result = await app.preflight(undefined, '--force-replace');
    expect(summarise(result)).toEqual(['force-replace Deployment/web', 'force-replace Service/web']);
    expect(result.json.findings.flatMap(({ evidence }) => evidence).sort()).toEqual([
      'metadata.annotations["example.com/lb"] is dropped; it is lb-1.',
      'metadata.finalizers is dropped; it is ["example.com/guard"].',
      'spec.replicas goes from 4 to 1.',
    ]);
    expect(await app.upgrade([web(), service({})], ...force)).toMatchObject({ code: 0 });
    const { metadata, spec } = await app.live(web());
    expect([metadata.finalizers, spec.replicas]).toEqual([undefined, 1]);
    expect((await app.live(service({}))).metadata.annotations).not.toHaveProperty(['example.com/lb']);
  });

  it('blames force only for what fails without a real change', async () => {
    const app = await clientSide([claim(), job('job:1'), database('1Gi'), service({})]);
    await app.edit(claim(), { spec: { volumeName: 'pv-1' } }, 'kube-controller-manager');
    const next = [claim(), job('job:1'), database('2Gi'), service({})];
    expect(summarise(await app.preflight(next, '--force-replace'))).toEqual([
      'force-replace Job/migrate',
      'force-replace PersistentVolumeClaim/data',
      'immutable-field StatefulSet/db',
    ]);
    const { stderr } = await app.upgrade(next, ...force);
    expect(stderr).toMatch(/"data" is invalid.*"db" is invalid.*"migrate" is invalid/s);
    expect(stderr).not.toContain('object: Service');
  });

  it('judges a first install', async () => {
    const app = await releaseOf(major);
    const next = [web(), settings({ a: '1' })];
    expect(await app.preflight(next)).toMatchObject({ code: 0, text: expect.stringContaining('first install') });
    const { metadata } = await app.create(settings({ a: '2' }));
    const blocked = findingOf(await app.preflight(next), 'not-adoptable');
    expect(blocked).toMatchObject({
      release: 'app',
      remedy: null,
      advice: expect.stringContaining('kubectl annotate'),
    });
    expect((await app.upgrade(next)).stderr).toContain('exists and cannot be imported');
    await admin.delete({ ...refOf(settings({})), namespace: app.namespace }, { uid: metadata.uid });
    expect(await app.upgrade(next)).toMatchObject({ code: 0 });
  });

  it('does not blame an object for one that the same upgrade creates first', async ({ expect }) => {
    const app = await releaseOf(major, [settings({})]);
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'runner' } };
    const name = `${app.namespace}-first`;
    const priority = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name }, value: 1 };
    const spec = { serviceAccountName: 'runner', priorityClassName: name, containers: [{ name: 'a', image: 'a:1' }] };
    const next = [priority, account, { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'once' }, spec }];
    const result = await app.preflight(next);
    expect(result).toMatchObject({ code: 0, text: expect.stringContaining('cannot check Pod/once until') });
    // Admission reads priority classes from a cache, which may learn of this one just after the pod is sent.
    await expect.poll(() => app.upgrade(next)).toMatchObject({ code: 0 });
  });
});

it('says that Helm 4 refuses to force a server-side release', async () => {
  const app = await releaseOf(4, [web()]);
  expect(summarise(await app.preflight(undefined, '--force-replace'))).toEqual(['force-replace server-side']);
  expect((await app.upgrade([web()], '--force-replace')).stderr).toContain('server-side apply and force replace');
});
