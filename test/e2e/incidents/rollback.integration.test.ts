import { describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { readRelease } from '../../../src/sources/helm/list-releases.js';
import { rewriteRecord } from '../../../src/sources/helm/record-writes.js';
import { admin, configMap, deployment, edit, newNamespace } from '../../analysis/drift/support.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { annotated, deploy, findingsOf, fix, liveOf, refusalOf, tryDeploy } from './failed-upgrade-support.js';

const web = (tag) => deployment('web', {}, { image: `web:${tag}` });

describe.concurrent.each(helmMajors)('rollback on Helm %i', (major) => {
  it('previews deletions, honours keep, and leaves Helm working', async () => {
    const namespace = await newNamespace('rollback');
    const release = `${namespace}/app`;
    const kept = annotated(configMap('kept', {}), { 'helm.sh/resource-policy': 'keep' });
    await deploy(major, namespace, [web(1), configMap('old', { a: '1' })], '--set', 'tag=1');
    await deploy(major, namespace, [web(2), configMap('new', {}), configMap('taken', {}), kept], '--set', 'tag=2');
    await edit(namespace, web(2), { metadata: { labels: { team: 'shop' } } });
    await edit(namespace, configMap('taken', {}), { metadata: { annotations: { 'meta.helm.sh/release-name': 'b' } } });

    const { stdout } = await kedge(['run', 'rollback', release, 'to=1', '--dry-run']);
    expect(stdout.match(/(?<=\d\. )Delete \S+/g)).toEqual(['Delete ConfigMap/new']);
    expect(stdout).toContain('ConfigMap/kept stays');
    expect(await liveOf(namespace, 'ConfigMap/new')).toBeDefined();

    await fix('rollback', release, { to: 1 });
    const present = await Promise.all(
      ['old', 'new', 'kept', 'taken'].map((name) => liveOf(namespace, `ConfigMap/${name}`)),
    );
    expect(present.map(Boolean)).toEqual([true, false, true, true]);
    expect(await liveOf(namespace, 'Deployment/web')).toMatchObject({
      metadata: { labels: { team: 'shop' } },
      spec: { template: { spec: { containers: [{ image: 'web:1' }] } } },
    });
    expect(await lab.helm(major, ['get', 'values', 'app', '-n', namespace, '-o', 'json'])).toBe('{"tag":1}\n');
    await deploy(major, namespace, [web(3), configMap('old', { a: '3' })]);
  });

  it('creates a namespace with its contents, and never deletes one around a kept object', async () => {
    const namespace = await newNamespace('rollback');
    const [release, name] = [`${namespace}/app`, `${namespace}-jobs`];
    const inner = (annotations) => ({
      ...configMap('inner', {}),
      metadata: { name: 'inner', namespace: name, annotations },
    });
    const objects = [web(1), { apiVersion: 'v1', kind: 'Namespace', metadata: { name } }];
    const hook = annotated(deployment('hook', { replicas: -1 }), { 'helm.sh/hook': 'pre-upgrade' });
    await deploy(major, namespace, [web(1)]);
    await tryDeploy(major, namespace, [...objects, inner({ a: '1' }), hook]);
    await fix('finish-upgrade', release, { skipHooks: true });
    expect((await liveOf(name, 'ConfigMap/inner')).metadata.annotations.a).toBe('1');
    await deploy(major, namespace, [...objects, inner({ a: '2', 'helm.sh/resource-policy': 'keep' })]);
    const { plan } = await fix('rollback', release, { to: 1 });
    expect(plan.warnings).toContain(`Namespace/${name} stays, because it holds ${name}/ConfigMap/inner.`);
    expect(plan.steps.filter(({ verb }) => verb === 'delete')).toEqual([]);
  });

  it('takes back what several failed upgrades left', async () => {
    const namespace = await newNamespace('rollback');
    const invalid = deployment('web', { replicas: -1 });
    await deploy(major, namespace, [configMap('settings', { a: '1' }), web(1)]);
    await tryDeploy(major, namespace, [configMap('settings', { a: '2', b: '2' }), configMap('stray', {}), invalid]);
    await tryDeploy(major, namespace, [configMap('settings', { a: '3' }), invalid]);
    expect(await findingsOf(`${namespace}/app`)).toMatchObject([
      { code: 'object-rejected', subject: 'Deployment/web', remedy: { inputs: { to: 1 } } },
      { code: 'upgrade-failed' },
      { code: 'partly-applied' },
    ]);
    await fix('rollback', `${namespace}/app`, { to: 1 });
    expect((await liveOf(namespace, 'ConfigMap/settings')).data).toEqual({ a: '1' });
    expect(await liveOf(namespace, 'ConfigMap/stray')).toBeUndefined();
    expect(await findingsOf(`${namespace}/app`)).toMatchObject([{ code: 'fix-not-in-source' }]);
  });
});

describe.concurrent('rollback refuses', () => {
  it('rollback hooks without skipHooks, and a revision that is no way back', async () => {
    const namespace = await newNamespace('rollback');
    const release = `${namespace}/app`;
    const hook = annotated(configMap('restore', {}), { 'helm.sh/hook': 'pre-rollback' });
    for (const tag of [1, 2]) await deploy(3, namespace, [web(tag), hook]);
    expect(await refusalOf('rollback', release, 'to=2')).toContain('nothing to roll back');
    expect(await refusalOf('rollback', release, 'to=9')).toContain('Stored revisions: 1 and 2');
    expect(await refusalOf('rollback', release, 'to=1')).toMatch(/ConfigMap\/restore.*skipHooks=true/s);
    const { plan } = await fix('rollback', release, { to: 1, skipHooks: true });
    expect(plan.warnings).toContain('These rollback hooks will not run: ConfigMap/restore.');
    expect(await liveOf(namespace, 'ConfigMap/restore')).toBeUndefined();
  });

  it('a revision with an API that is no longer served', async () => {
    const namespace = await newNamespace('rollback');
    for (const tag of [1, 2]) await deploy(3, namespace, [web(tag)]);
    const first = await (await readRelease(admin, namespace, 'app')).revision(1);
    await rewriteRecord(admin, first.ref, first.json().replaceAll('apps/v1', 'apps/v1beta2'), { status: 'superseded' });
    expect(await refusalOf('rollback', `${namespace}/app`, 'to=1')).toContain(
      'Deployment/web at apps/v1beta2, which the cluster no longer serves',
    );
  });
});
