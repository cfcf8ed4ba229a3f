import { describe, it } from 'vitest';
import { ARGOCD_API } from '../../../lab/gitops/argocd.js';
import {
  applicationSpec,
  argoCdIncidents,
  createApplication,
  deployWithArgoCd,
  hasEnded,
  isSynced,
  push,
  SELF_HEAL,
  untilApplication,
} from '../../../lab/gitops/argocd-incidents.js';
import { IMAGE, webChart } from '../../../lab/gitops/site.js';
import { objectYaml } from '../../../lab/incidents/objects.js';
import { podLab } from '../../support/lab.js';
import { IMAGE_FIELD, openSite } from './support.js';

const isOutOfSync = hasEnded('Succeeded', 'OutOfSync');

describe.concurrent('with real Argo CD', () => {
  it('holds a hotfix with pause, and loses it as unpause shows', async ({ expect }) => {
    const { site, user, name } = await openSite();
    await deployWithArgoCd(site, SELF_HEAL);
    expect((await user.run('pause', '--reason', 'login outage')).json.state).toBe('succeeded');
    await site.hotfix();
    await untilApplication(site, isOutOfSync);
    await site.rolledOut();
    expect(await user.image()).toBe('1.0.1-hotfix');
    expect((await user.findings())[0]).toMatchObject({
      code: 'paused',
      cause: expect.stringContaining('login outage'),
    });

    const { json } = await user.run('unpause');
    expect(json.plan.warnings.join('\n')).toMatch(/Argo CD overwrites this: Deployment\/web .*1\.0\.1-hotfix live/);
    expect(json.result.message).toBe('Applied and verified. Kedge checked the pods of Deployment/web.');
    expect(await user.image()).toBe('1.0.0');
    expect(await user.findings()).toEqual([]);
    expect((await podLab.get('argocd', `application/${name}`)).spec.syncPolicy).toEqual(SELF_HEAL.syncPolicy);
  });

  it('sees no drift in a hotfix that Git has caught up with, though nothing was synced', async ({ expect }) => {
    const { site, user } = await openSite();
    await deployWithArgoCd(site, SELF_HEAL);
    await user.run('pause');
    await site.hotfix();
    await site.rolledOut();
    // Argo CD's times are whole seconds.
    await new Promise((resolve) => setTimeout(resolve, 1000));
    await push(site, webChart('1.0.0', { tag: '1.0.1-hotfix' }));
    const { json } = await user.run('unpause');
    expect(json.plan.warnings).toContain('Kedge found no live edit that Argo CD would overwrite.');
    expect(json.state).toBe('succeeded');
    expect(await user.image()).toBe('1.0.1-hotfix');
    expect(await user.findings()).toEqual([]);
  });

  it('does not take a commit elsewhere in the repository for a change, and knows that it ends a hotfix', async ({
    expect,
  }) => {
    const { site, user } = await openSite();
    await deployWithArgoCd(site);
    await push(site, { 'README.md': 'Another team lives here too.' });
    expect(await user.findings()).toEqual([]);
    await user.run('pause');
    await site.hotfix();
    await untilApplication(site, isOutOfSync);
    expect((await user.findings()).map(({ code }) => code)).toEqual(['paused', 'live-drift']);
    const { json } = await user.run('unpause');
    expect(json.plan.warnings.join('\n')).toContain('Once it is unpaused, Argo CD overwrites this');
    expect(await user.image()).toBe('1.0.0');
  });

  it('syncs with reconcile, and prunes only when asked', async ({ expect }) => {
    const { site, user } = await openSite();
    await argoCdIncidents['argocd-not-synced'](site);
    expect((await user.run('reconcile')).json.state).toBe('succeeded');
    expect(await user.image()).toBe('1.1.0');
    expect(await user.findings()).toMatchObject([
      { code: 'out-of-sync', advice: expect.stringContaining('prune=true') },
    ]);
    expect((await user.run('reconcile', 'prune=true')).json.state).toBe('succeeded');
    expect(await user.findings()).toEqual([]);
  });

  it('does not let a sync of one object pass for a sync of all', async ({ expect }) => {
    const { site, user, name } = await openSite();
    await argoCdIncidents['argocd-sync-failed'](site);
    const operation = { sync: { resources: [{ group: '', kind: 'ConfigMap', name: 'settings' }] } };
    await site.patch('argocd', `application/${name}`, {
      operation,
      status: { operationState: null },
      spec: { syncPolicy: null },
    });
    await untilApplication(site, isOutOfSync);
    const early = await user.run('reconcile');
    expect(early.json).toMatchObject({
      state: 'needs-attention',
      result: { message: expect.stringContaining('field is immutable') },
    });

    await user.kubectl('delete', 'deployment/web');
    expect((await user.run('reconcile')).json.state).toBe('succeeded');
    expect(await user.findings()).toEqual([]);
  });

  it('says that a sync has left pods that do not work', async ({ expect }) => {
    const { site, user } = await openSite();
    await deployWithArgoCd(site);
    await user.run('pause');
    await push(site, webChart('1.1.0', { tag: 'missing' }));
    const { json } = await user.run('unpause');
    expect(json.plan.warnings.join('\n')).toMatch(/Once it is unpaused, Argo CD syncs commit \w{7}/);
    expect(json).toMatchObject({
      state: 'needs-attention',
      result: { message: expect.stringContaining('cannot pull image') },
    });
  });

  it('agrees with Argo CD on jq paths and managers, and gives its verdict where kubectl apply has overwritten the copy', async ({
    expect,
  }) => {
    const { site, user } = await openSite();
    const rule = {
      group: 'apps',
      kind: 'Deployment',
      jqPathExpressions: ['.spec.template.spec.containers[]? | select(.name == "app") | .image'],
    };
    await deployWithArgoCd(site, { ignoreDifferences: [rule, { kind: 'Service', managedFieldsManagers: ['tuner'] }] });
    await site.hotfix();
    await user.kubectl(
      'patch',
      'service/web',
      '--field-manager=tuner',
      '-p',
      '{"spec":{"ports":[{"port":80,"targetPort":8081}]}}',
    );
    await user.lab.kubectl(
      ['-n', user.namespace, 'apply', '-f', '-'],
      objectYaml('v1', 'ConfigMap', { name: 'settings' }, { data: { currency: 'USD' } }),
    );
    const { status } = await untilApplication(site, isOutOfSync);
    expect(status.resources.filter((each) => each.status === 'OutOfSync')).toMatchObject([{ kind: 'ConfigMap' }]);
    const [{ drift, ignored }] = (await user.kedge('drift', user.name, '--show-ignored')).json.releases;
    expect(drift).toMatchObject([
      { object: 'ConfigMap/settings', verdict: expect.stringContaining('has overwritten the copy') },
    ]);
    expect(ignored).toContainEqual(expect.objectContaining({ path: IMAGE_FIELD, live: `${IMAGE}:1.0.1-hotfix` }));
  });

  it('warns that an ApplicationSet takes a pause back, and does not call it done', async ({ expect }) => {
    const { site, user, name } = await openSite();
    await site.git.commit(webChart('1.0.0'));
    const template = { metadata: { name }, spec: applicationSpec(site, SELF_HEAL) };
    await site.create('argocd', ARGOCD_API, 'ApplicationSet', name, {
      generators: [{ list: { elements: [{ a: 'b' }] } }],
      template,
    });
    await untilApplication(site, isSynced);
    const { json } = await user.run('pause');
    expect(json.plan.warnings.join('\n')).toMatch(
      /ApplicationSet\/\S+, reverts spec.syncPolicy.automated.enabled of \S+ within seconds/,
    );
    expect(json.state).not.toBe('succeeded');

    await site.patch('argocd', `applicationset/${name}`, {
      spec: { ignoreApplicationDifferences: [{ jsonPointers: ['/spec/syncPolicy'] }] },
    });
    const again = (await user.run('pause', '--reason', 'login outage')).json;
    expect(again.plan.warnings.join('\n')).not.toContain('reverts spec');
    expect(again.state).toBe('succeeded');
    expect(await user.findings()).toMatchObject([{ code: 'paused', severity: 'warning' }]);
    expect((await user.run('unpause')).json.state).toBe('succeeded');
    expect((await user.run('reconcile')).json.state).toBe('succeeded');

    const annotations = ['kedge/paused-by', 'kedge/paused-at', 'kedge/pause-reason'];
    await site.patch('argocd', `applicationset/${name}`, { spec: { preservedFields: { annotations } } });
    await user.run('pause', '--reason', 'login outage');
    expect(await user.findings()).toMatchObject([{ code: 'paused', cause: expect.stringContaining('login outage') }]);
  });

  it.for([
    ['states enabled', { enabled: true }, 'reverts spec.syncPolicy.automated.enabled', false],
    ['leaves enabled out', {}, 'It leaves this change alone', true],
  ])('says what a parent Application that %s does to a pause', async ([, automated, warning, lasts], { expect }) => {
    const { site, user, name } = await openSite();
    const spec = applicationSpec(site, { syncPolicy: { automated: { selfHeal: true, ...automated } } });
    await site.git.commit({
      ...webChart('1.0.0'),
      'apps/web.yaml': objectYaml(ARGOCD_API, 'Application', { name }, { spec }),
    });
    const parent = {
      ...SELF_HEAL,
      source: { repoURL: site.git.url, path: 'apps', targetRevision: 'main' },
      destination: { name: 'in-cluster', namespace: 'argocd' },
    };
    await createApplication(site, parent, `apps-${name}`);
    await untilApplication(site, isSynced);
    await untilApplication(site, isSynced, `apps-${name}`);
    const { json } = await user.run('pause');
    expect(json.plan.warnings.join('\n')).toContain(warning);
    expect(json.state === 'succeeded').toBe(lasts);
    expect((await user.kedge('explain', `apps-${name}`)).json.findings).toEqual([]);
  });
});
