import { join } from 'node:path';
import { describe, it } from 'vitest';
import { stringify } from 'yaml';
import { fluxProgram } from '../../../lab/gitops/flux.js';
import {
  createHelmRelease,
  createSource,
  deployWithFlux,
  FLUX_HELM_API,
  FLUX_SOURCE_API,
  fluxIncidents,
  hasCondition,
  helmReleaseSpec,
  isReady,
  patchHelmRelease,
  untilHelmRelease,
} from '../../../lab/gitops/flux-incidents.js';
import { GitRepository } from '../../../lab/gitops/git-server.js';
import { webChart } from '../../../lab/gitops/site.js';
import { objectYaml } from '../../../lab/incidents/objects.js';
import { podLab } from '../../support/lab.js';
import { offersOf, openSite, userAt } from './support.js';

/** Has a controller reconcile the object, and returns once it has. */
async function nudge(site, object) {
  const now = new Date().toISOString();
  const { fluxNamespace } = site.names;
  await site.patch(fluxNamespace, object, { metadata: { annotations: { 'reconcile.fluxcd.io/requestedAt': now } } });
  await site.until(fluxNamespace, object, ({ status }) => status.lastHandledReconcileAt === now);
}

function follow(user, { runbook, target, inputs }) {
  return user.kedge('run', runbook, target, ...Object.entries(inputs).map(([key, value]) => `${key}=${value}`));
}

describe.concurrent.skipIf(!fluxProgram('helm'))('with real Flux', () => {
  it('overwrites a hotfix at the next upgrade, as predicted, and does not fail on it', async ({ expect }) => {
    const { site, user } = await openSite();
    await fluxIncidents['flux-hotfix'](site);
    await nudge(site, `helmrelease/${user.name}`);
    expect(await user.image()).toBe('1.0.1-hotfix');
    await patchHelmRelease(site, { spec: { values: { currency: 'USD' } } });
    await untilHelmRelease(site, hasCondition('Ready', 'True', 'UpgradeSucceeded'));
    expect(await user.image()).toBe('1.0.0');
  });

  it('corrects just the drift that Kedge says it will', async ({ expect }) => {
    const { site, user } = await openSite();
    await fluxIncidents['flux-drift-rules'](site);
    const read = async () => (await user.kedge('drift', user.name, '--show-ignored')).json.releases[0];
    const paths = (entries) => entries.map(({ path }) => path);
    const before = await read();
    await nudge(site, `helmrelease/${user.name}`);
    const after = await read();
    expect(paths(after.drift)).toEqual(paths(before.drift.filter(({ controller }) => !controller.selfHeals)));
    expect(after.drift).toHaveLength(1);
    expect(paths(after.ignored)).toEqual(expect.arrayContaining(['spec.replicas', 'data.currency']));
  });

  it('holds a hotfix with pause, and loses it as unpause shows', async ({ expect }) => {
    const { site, user, name, fluxNamespace } = await openSite();
    await deployWithFlux(site, { driftDetection: { mode: 'enabled' } });
    expect((await user.run('pause', '--reason', 'login outage')).json.state).toBe('succeeded');
    await site.hotfix();
    await nudge(site, `helmrelease/${name}`);
    expect(await user.image()).toBe('1.0.1-hotfix');
    expect((await user.findings())[0]).toMatchObject({
      code: 'paused',
      cause: expect.stringContaining('login outage'),
    });

    const { json } = await user.run('unpause');
    expect(json.plan.warnings.join('\n')).toMatch(/Flux overwrites this: Deployment\/web .*1\.0\.1-hotfix live/);
    expect(json.result.message).toBe('Applied and verified. Kedge checked the pods of Deployment/web.');
    expect(await user.image()).toBe('1.0.0');
    expect(await user.findings()).toEqual([]);
    expect(JSON.stringify((await podLab.get(fluxNamespace, `helmrelease/${name}`)).metadata.annotations)).not.toContain(
      'kedge',
    );
  });

  it('deploys at unpause what has changed meanwhile, as its plan says', async ({ expect }) => {
    const { site, user } = await openSite();
    await deployWithFlux(site);
    await user.run('pause');
    await site.hotfix();
    await patchHelmRelease(site, { spec: { values: { tag: '1.0.2' } } });
    const { json } = await user.run('unpause');
    expect(json.plan.warnings).toContain(
      "Once it is unpaused, Flux upgrades to the HelmRelease's values, which differ from the deployed ones.",
    );
    expect(json.state).toBe('succeeded');
    expect(await user.image()).toBe('1.0.2');
  });

  it('retries with reconcile once the cause of a failed upgrade is gone, and says so while it is not', async ({
    expect,
  }) => {
    const { site, user } = await openSite();
    await fluxIncidents['flux-upgrade-failed'](site);
    const early = await user.run('reconcile');
    expect(early.json).toMatchObject({
      state: 'needs-attention',
      result: { message: expect.stringContaining('field is immutable') },
    });

    await untilHelmRelease(site, hasCondition('Stalled', 'True'));
    await user.kubectl('delete', 'deployment/web');
    expect((await user.findings()).flatMap(offersOf)).toContain('reconcile');
    expect((await user.run('reconcile')).json.state).toBe('succeeded');
    expect(await user.findings()).toEqual([]);
  });

  it('installs with reconcile once the source has its tag', async ({ expect }) => {
    const { site, user } = await openSite();
    await fluxIncidents['flux-source-failed'](site);
    await site.git.commit(webChart('9.9.9'), '9.9.9');
    expect((await user.run('reconcile')).json.result.message).toBe(
      'Applied and verified. Kedge checked the pods of Deployment/web.',
    );
    expect(await user.image()).toBe('9.9.9');
  });

  it('upgrades an unchanged release with force=true', async ({ expect }) => {
    const { site, user } = await openSite();
    await fluxIncidents['flux-hotfix'](site);
    expect((await user.run('reconcile', 'force=true')).json.state).toBe('succeeded');
    expect(await user.image()).toBe('1.0.0');
  });

  it.skipIf(!fluxProgram('kustomize')).for([
    ['states suspend', { suspend: false }, 'reverts spec.suspend', false],
    ['leaves suspend out', {}, 'It leaves this change alone', true],
  ])('says what a Kustomization that %s does to a pause', async ([, spec, warning, lasts], { expect }) => {
    const { site, user, name, fluxNamespace } = await openSite();
    const declared = objectYaml(
      FLUX_HELM_API,
      'HelmRelease',
      { name, namespace: fluxNamespace },
      { spec: helmReleaseSpec(site, spec) },
    );
    await site.git.commit({ ...webChart('1.0.0'), 'apps/web.yaml': declared }, '1.0.0');
    await createSource(site);
    await site.create(fluxNamespace, 'kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'apps', {
      interval: '10m',
      path: 'apps',
      prune: true,
      sourceRef: { kind: 'GitRepository', name },
    });
    await untilHelmRelease(site, isReady);
    expect((await user.run('pause')).json.plan.warnings.join('\n')).toContain(warning);
    await nudge(site, 'kustomization/apps');
    expect((await user.findings()).some(({ code }) => code === 'paused')).toBe(lasts);
  });

  it('names as stale the record that Helm left beside the objects', async ({ expect }) => {
    const { site, user, name, namespace } = await openSite();
    await podLab.helm(3, ['install', 'web', join(await podLab.folder(webChart('0.9.0')), 'chart'), '-n', namespace]);
    await deployWithFlux(site, { releaseName: 'web' });
    expect((await user.kedge('explain', `${namespace}/web`)).json.findings).toMatchObject([{ code: 'stale-record' }]);
    expect((await user.kedge('run', 'reapply', `${namespace}/web`, 'object=Deployment/web')).text).toContain(
      'is stale',
    );
    expect((await user.kedge('run', 'pause', `${namespace}/${name}`)).json.state).toBe('succeeded');
  });

  it('takes the wrong chart version to the expected one', async ({ expect }) => {
    const { site, name, fluxNamespace, namespace } = await openSite();
    const folder = join(site.server.folder, 'charts', name);
    const url = `${site.server.url}/charts/${name}`;
    for (const version of ['4.8.4', '4.9.1'])
      await podLab.helm(4, ['package', join(await podLab.folder(webChart(version)), 'chart'), '-d', folder]);
    await podLab.helm(4, ['repo', 'index', folder, '--url', url]);
    await site.create(fluxNamespace, FLUX_SOURCE_API, 'HelmRepository', name, { interval: '10m', url });
    await createHelmRelease(site, {
      chart: { spec: { chart: 'web', version: '4.8.4', sourceRef: { kind: 'HelmRepository', name } } },
    });
    await untilHelmRelease(site, isReady);
    const config = stringify({
      version: 1,
      expect: [{ release: `${fluxNamespace}/${namespace}-${name}`, chartVersion: '4.9.1' }],
    });
    const user = userAt(podLab, site.names, {
      KEDGE_CONFIG: join(await podLab.folder({ 'kedge.yaml': config }), 'kedge.yaml'),
    });

    const [finding] = await user.findings();
    expect(finding).toMatchObject({ code: 'version-unexpected', remedy: { runbook: 'pin-version' } });
    expect((await follow(user, finding.remedy)).json.state).toBe('succeeded');
    await untilHelmRelease(site, hasCondition('Ready', 'True', 'UpgradeSucceeded'));
    expect(await user.image()).toBe('4.9.1');
    expect(await user.findings()).toEqual([]);
  });

  it("takes a parent chart from its branch's head back to its tag, and its child with it", async ({ expect }) => {
    const { site, user, name, fluxNamespace, namespace } = await openSite();
    const child = new GitRepository(site.server, `${name}-child`);
    for (const version of ['14.0.0', '14.2.0']) await child.commit(webChart(version), version);
    const metadata = { name: 'monitoring' };
    const sourceRef = { kind: 'GitRepository', name: 'monitoring' };
    await site.git.commit(
      {
        'chart/Chart.yaml': stringify({ apiVersion: 'v2', name: 'bigbang', version: '1.12.0' }),
        'chart/values.yaml': 'tag: 14.0.0',
        'chart/templates/source.yaml': objectYaml(FLUX_SOURCE_API, 'GitRepository', metadata, {
          spec: { interval: '10m', url: child.url, ref: { tag: '{{ .Values.tag }}' } },
        }),
        'chart/templates/release.yaml': objectYaml(FLUX_HELM_API, 'HelmRelease', metadata, {
          spec: helmReleaseSpec(site, { chart: { spec: { chart: 'chart', sourceRef } } }),
        }),
      },
      '1.12.0',
    );
    await site.git.commit({ 'chart/values.yaml': 'tag: 14.2.0' });
    await createSource(site, { ref: { tag: '1.12.0', name: 'refs/heads/main' } });
    const chart = {
      spec: { chart: 'chart', reconcileStrategy: 'Revision', sourceRef: { kind: 'GitRepository', name } },
    };
    await createHelmRelease(site, { chart, targetNamespace: undefined });
    await site.until(fluxNamespace, 'helmrelease/monitoring', isReady);
    await untilHelmRelease(site, isReady);
    expect(await user.image()).toBe('14.2.0');

    const [finding] = (await user.kedge('explain', `${namespace}/monitoring`)).json.findings;
    expect(finding).toMatchObject({
      code: 'source-mismatch',
      remedy: { runbook: 'pin-source', inputs: { tag: '1.12.0' } },
    });
    expect((await follow(user, finding.remedy)).json.state).toBe('succeeded');
    await expect.poll(user.image).toBe('14.0.0');
    // The way back to the tag was a downgrade, and stays in the child's history as one.
    await expect
      .poll(async () => (await user.kedge('explain', '-n', fluxNamespace)).json.findings.map(({ code }) => code))
      .toEqual(['version-downgraded']);

    const paused = await user.kedge('run', 'pause', `${namespace}/monitoring`);
    expect(paused.json.plan.warnings.join('\n')).toContain(
      `HelmRelease/${name}, applies ${fluxNamespace}/HelmRelease/monitoring. It leaves this change alone`,
    );
    expect((await user.run('reconcile', 'force=true')).json.state).toBe('succeeded');
    expect((await podLab.get(fluxNamespace, 'helmrelease/monitoring')).spec.suspend).toBe(true);
    expect(await user.kedge('drift', name)).toMatchObject({ code: 0 });
  });
});
