import { describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { admin, configMap, deployment, edit, newNamespace } from '../../analysis/drift/support.js';
import { kedge } from '../../support/kedge.js';
import {
  annotated,
  causesOf,
  codesOf,
  deploy,
  findingsOf,
  fix,
  liveOf,
  refTo,
  refusalOf,
  service,
  tryDeploy,
} from './failed-upgrade-support.js';

const env = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));
const secret = (stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keys' }, stringData });
const guarded = (finalizers) => ({ ...configMap('guarded', {}), metadata: { name: 'guarded', finalizers } });
/** The server rejects its key, so the upgrade fails before it writes any object. */
const brokenHook = annotated(configMap('migrate', { 'no good': '' }), { 'helm.sh/hook': 'pre-upgrade' });

const first = [
  deployment(
    'web',
    { replicas: 2 },
    { env: env({ KEPT: '1', GONE: '1' }), args: ['a', 'b'], readinessProbe: { httpGet: { port: 80 } } },
  ),
  service('web', { type: 'NodePort' }),
  secret({ password: 'first-password', dropped: 'x' }),
  guarded(['example.com/old']),
  configMap('dropped', {}),
  annotated(configMap('kept', {}), { 'helm.sh/resource-policy': 'keep' }),
];
const second = (tag = '2', port = 81) => [
  deployment(
    'web',
    { replicas: 2, minReadySeconds: Number(tag) },
    { image: `web:${tag}`, env: env({ NEW: tag, KEPT: '1' }), args: [tag], readinessProbe: { tcpSocket: { port } } },
  ),
  service('web', { type: 'NodePort', ports: [{ name: 'http', port }] }),
  secret({ password: `password-number-${tag}` }),
  guarded(['example.com/new']),
  configMap('added', { tag }),
];

describe.concurrent.each(helmMajors)('finish-upgrade on Helm %i', (major) => {
  it('makes the changes that Helm would, and keeps what others did elsewhere', async () => {
    const [namespace, twin] = await Promise.all([newNamespace('finish'), newNamespace('twin')]);
    const release = `${namespace}/app`;
    for (const home of [namespace, twin]) await deploy(major, home, first);
    await deploy(major, twin, second());
    await tryDeploy(major, namespace, [...second(), brokenHook]);
    expect(await causesOf(release)).toMatchObject([{ code: 'hook-failed', remedy: null }]);

    const hotfix = { containers: [{ name: 'web', image: 'web:hotfix' }] };
    await edit(namespace, first[0], { spec: { replicas: 5, minReadySeconds: 2, template: { spec: hotfix } } });
    await edit(namespace, guarded([]), { metadata: { finalizers: ['example.com/foreign'] } });
    const [{ nodePort }] = (await liveOf(namespace, 'Service/web')).spec.ports;
    expect(await refusalOf('finish-upgrade', release)).toMatch(/ConfigMap\/migrate \(pre-upgrade\) failed.*skipHooks/s);

    const run = await fix('finish-upgrade', release, { skipHooks: true });
    expect(run.plan.steps.filter(({ irreversible }) => irreversible)).toMatchObject([{ object: 'ConfigMap/dropped' }]);
    expect(run.plan.warnings.join('\n')).toMatch(/overwrites .*image \(written by kubectl-edit\)/);
    expect(run.plan.warnings.join('\n')).toContain('keeps its drift in spec.replicas');
    expect(JSON.stringify(run)).not.toMatch(/password-number|first-password|cGFzc3dvcmQtbnVtYmVy/);

    const both = (object) => Promise.all([namespace, twin].map((home) => liveOf(home, object)));
    const [web, helmsWeb] = await both('Deployment/web');
    expect(web.spec).toEqual({ ...helmsWeb.spec, replicas: 5 });
    const [ports, helmsPorts] = (await both('Service/web')).map(({ spec }) => spec.ports);
    expect(ports).toEqual([{ ...helmsPorts[0], nodePort }]);
    expect(Object.keys((await liveOf(namespace, 'Secret/keys')).data)).toEqual(['password']);
    const { finalizers } = (await liveOf(namespace, 'ConfigMap/guarded')).metadata;
    expect(finalizers.toSorted()).toEqual(['example.com/foreign', 'example.com/new']);
    expect(await both('ConfigMap/dropped')).toEqual([undefined, undefined]);
    expect(await both('ConfigMap/kept')).not.toContain(undefined);

    await edit(namespace, first[0], { spec: { replicas: 2 } });
    await deploy(major, namespace, second('3', 82));
    expect((await liveOf(namespace, 'ConfigMap/added')).data).toEqual({ tag: '3' });
  });

  it('finishes a first install that failed', async () => {
    const namespace = await newNamespace('finish');
    const blocker = await newNamespace('finish');
    const objects = (tag) => [configMap('here', { tag }), configMap('there', { tag }, `${blocker}-later`)];
    await tryDeploy(major, namespace, objects('1'));
    const findings = await findingsOf(`${namespace}/app`);
    expect(codesOf(findings)).toEqual(['object-rejected', 'upgrade-failed']);
    expect(findings[0].summary).toContain(`${blocker}-later`);
    expect(findings[0].evidence).toContain('The release has never deployed: its install failed.');
    expect(findings[0].evidence).toContain(`Not applied: ${blocker}-later/ConfigMap/there (not created).`);

    const ref = refTo(undefined, `Namespace/${blocker}-later`);
    await admin.create(ref, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: ref.name } });
    await fix('finish-upgrade', `${namespace}/app`);
    expect(await findingsOf(`${namespace}/app`)).toEqual([]);
    await deploy(major, namespace, objects('2'));
  });
});

it('offers to finish an upgrade once the conflict that stopped it is gone', async () => {
  const namespace = await newNamespace('finish');
  const settings = (a) => configMap('settings', { a });
  await deploy(4, namespace, [settings('1')]);
  await edit(namespace, settings('1'), { data: { a: 'hotfix' } });
  await tryDeploy(4, namespace, [settings('2')]);
  expect(codesOf(await findingsOf(`${namespace}/app`))).toEqual(['ownership-conflict']);
  await edit(namespace, settings('1'), { data: { a: null } });
  expect((await findingsOf(`${namespace}/app`))[0]).toMatchObject({
    code: 'upgrade-failed',
    remedy: { runbook: 'finish-upgrade' },
  });
});

it('leaves replicas to a new autoscaler, and can be undone', async () => {
  const namespace = await newNamespace('finish');
  const autoscaler = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
  };
  await deploy(4, namespace, [deployment('web', { replicas: 4 })]);
  await tryDeploy(4, namespace, [deployment('web', {}, { image: 'web:2' }), autoscaler], '--force-replace');
  const { spec } = await liveOf(namespace, 'Deployment/web');
  const { id } = await fix('finish-upgrade', `${namespace}/app`);
  expect((await liveOf(namespace, 'Deployment/web')).spec).toMatchObject({
    replicas: 4,
    template: { spec: { containers: [{ image: 'web:2' }] } },
  });
  expect(await kedge(['undo', id, '-n', namespace, '--yes'])).toMatchObject({ code: 0 });
  expect((await liveOf(namespace, 'Deployment/web')).spec).toEqual(spec);
});
