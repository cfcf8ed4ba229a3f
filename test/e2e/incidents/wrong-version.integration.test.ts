import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { stageDowngrade } from '../../../lab/incidents/downgrade.js';
import { chartOf, configMap } from '../../../lab/incidents/objects.js';
import { pipelineFor } from '../../../lab/incidents/staging.js';
import { stageWrongVersion } from '../../../lab/incidents/wrong-version.js';
import { helmMajors } from '../../../lab/lab.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { admin, newNamespace } from '../../analysis/drift/support.js';
import { chartFrom, createAll, fluxLabels, helmRelease, reportStatus, source } from '../../support/flux-objects.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';

describe("an operator's resource, with no Helm record", () => {
  let staged, namespace, expectation, user, target;
  const live = () => admin.get({ apiVersion: 'apps.gitlab.com/v1beta1', kind: 'GitLab', name: 'gitlab', namespace });

  beforeAll(async () => {
    namespace = await newNamespace('version');
    staged = await stageWrongVersion(lab, { namespace });
    expectation = { namespace, object: staged.object, field: staged.field, equals: staged.intendedVersion };
    user = terminalUser({ expect: [expectation] });
    target = `${namespace}/${staged.object}`;
  });

  it('is found from a terminal, with its children as evidence', async () => {
    const folder = await lab.folder({ 'kedge.yaml': JSON.stringify({ version: 1, expect: [expectation] }) });
    const { code, stdout } = await kedge(['explain', '-n', namespace, '--config', join(folder, 'kedge.yaml')]);
    expect(code).toBe(2);
    expect(stdout).toContain('GitLab/gitlab asks for 4.8.4, but 4.9.1 is expected.');
    expect(stdout).toContain('helm.sh/chart: gitlab-4.8.4');
    expect(stdout).toContain(`run pin-version lab/${namespace}/GitLab.apps.gitlab.com/gitlab version=4.9.1`);
  });

  it('is judged only where the scope covers it, and only against an expectation', async () => {
    const account = await lab.account([{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }], [namespace]);
    const clusters = { lab: { namespaces: [namespace] } };
    const everywhere = await terminalUser({ kubeconfig: account, clusters, expect: [expectation] }).explain('-A');
    expect(everywhere.unchecked).toEqual([]);
    expect(everywhere.findings).toMatchObject([{ code: 'version-unexpected', namespace, release: null }]);
    expect((await user.explain('-n', await newNamespace('other'))).findings).toEqual([]);
    expect((await terminalUser().explain('-n', namespace)).findings).toEqual([]);
    const elsewhere = terminalUser({ expect: [{ ...expectation, cluster: 'prod' }] });
    expect((await elsewhere.explain('-n', namespace)).findings).toEqual([]);
    expect(() => terminalUser({ clusters, expect: [{ ...expectation, cluster: 'prod' }] })).toThrow(
      'none of the clusters',
    );
  });

  it('is unchecked when it cannot be read', async () => {
    const kubeconfig = await lab.account([{ apiGroups: [''], resources: ['*'], verbs: ['get', 'list'] }]);
    const result = await terminalUser({ kubeconfig, expect: [expectation] }).explain('-n', namespace);
    expect(result).toMatchObject({ exitCode: 1, findings: [] });
    expect(JSON.stringify(result.unchecked)).toContain('get gitlabs.apps.gitlab.com');
  });

  it('reports an expected release, object, kind or field that is absent', async () => {
    const absent = [
      { release: `${namespace}/gitlab`, chartVersion: '4.9.1' },
      { release: `${namespace}/gitlab-*`, chartVersion: '4.9.1' },
      { ...expectation, object: 'GitLab/other' },
      { ...expectation, object: 'Nonesuch/gitlab' },
      { ...expectation, field: 'spec.chart.verison' },
    ];
    const { findings } = await terminalUser({ expect: absent }).explain('-n', namespace);
    expect(findings.map(({ summary, remedy }) => [summary, remedy])).toEqual([
      ['GitLab/other is expected at 4.9.1, but does not exist.', null],
      ['Nonesuch/gitlab is expected at 4.9.1, but does not exist.', null],
      ['GitLab/gitlab names no version, but 4.9.1 is expected.', null],
      ['Release gitlab is expected at 4.9.1, but is not installed.', null],
    ]);
  });

  it.each([
    ['GitLab/gitlab', ['version=latest'], '"latest" moves'],
    ['GitLab/gitlab', ['version=4.9'], 'is a range'],
    ['GitLab/gitlab', ['version=>=4.9.1'], 'is a range'],
    ['GitLab/gitlab', ['version='], 'is not a version'],
    ['GitLab/gitlab', ['version=4.8.4'], 'is already 4.8.4'],
    ['GitLab/gitlab', ['version=4.9.1', 'field=spec.chart.verison'], 'Did you mean spec.chart.version?'],
    ['GitLab/gitlab', ['version=4.9.1', 'field=spec.chart.values.hostname'], 'not a field that asks for a version'],
    ['GitLab/other', ['version=4.9.1'], 'is not in the cluster'],
    ['Deployment/gitlab-webservice', ['version=4.9.1'], /is managed by \S+\/GitLab\/gitlab.*Pin the version on/],
  ])('refuses %s %j', async (object, inputs, reason) => {
    expect(await user.refusalOf('pin-version', `${namespace}/${object}`, ...inputs)).toMatch(reason);
    expect((await live()).metadata.generation).toBe(1);
  });

  it('says when a pin is a downgrade, or not what the config expects', async () => {
    const lower = await user.warningsOf('pin-version', target, 'version=4.7.0');
    expect(lower).toContain('from 4.8.4 to 4.7.0 is a downgrade');
    expect(lower).toContain('expects 4.9.1');
    expect(await terminalUser().warningsOf('pin-version', target, 'version=4.10.0')).not.toContain('downgrade');
  });

  it('goes from the finding to the corrected resource, and back', async () => {
    const { spec } = await live();
    const run = await user.fix((await user.explain('-n', namespace)).findings[0]);
    expect((await live()).spec).toEqual({ chart: { ...spec.chart, version: '4.9.1' } });
    expect((await user.explain('-n', namespace)).findings).toMatchObject([
      { severity: 'warning', summary: expect.stringContaining('still at another version'), remedy: null },
    ]);
    await staged.reconcile();
    expect(await user.explain('-n', namespace)).toMatchObject({ exitCode: 0, findings: [] });
    await user.undo(run);
    expect((await live()).spec).toEqual(spec);
  });
});

describe.each(helmMajors)('a downgrade on Helm %i', (helm) => {
  it('is an alarm until it is expected or upgraded, and a rollback is none', async () => {
    const namespace = await newNamespace('downgrade');
    const staged = await stageDowngrade(lab, { helm, namespace });
    const release = `${namespace}/registry`;
    const expecting = (chartVersion) => terminalUser({ expect: [{ release, chartVersion }] }).explain(release);

    const { findings } = await terminalUser().explain(release);
    expect(findings).toMatchObject([{ code: 'version-downgraded', severity: 'warning', remedy: null }]);
    expect(findings[0].summary).toContain('from 4.10.0 to 4.9.1 in revision 2');
    expect(findings[0].advice).toContain('--version 4.10.0');
    expect((await expecting('4.9.1')).codes).toEqual([]);
    expect((await expecting('>=4.9, <5')).codes).toEqual(['version-downgraded']);
    expect((await expecting('4.10.x')).codes).toEqual(['version-unexpected', 'version-downgraded']);

    expect((await staged.upgrade(['--disable-openapi-validation'])).code).toBe(0);
    expect((await expecting('4.10.0')).codes).toEqual([]);
    const run = await terminalUser().run('rollback', release, 'to=2');
    expect((await terminalUser().explain(release)).codes).toEqual(['fix-not-in-source']);
    await terminalUser().undo(run);
    await lab.helm(helm, ['rollback', 'registry', '2', '-n', namespace]);
    expect((await terminalUser().explain(release)).codes).toEqual([]);
  });
});

describe('a chart from a Helm repository, under Flux', () => {
  const user = terminalUser();

  it('is pinned at what runs, wherever the record is kept and whatever it is called', async () => {
    const [namespace, storage] = await Promise.all([newNamespace('flux'), newNamespace('storage')]);
    const metadata = { name: 'shop', labels: fluxLabels('kustomize', 'flux-system', 'apps') };
    const spec = { releaseName: 'store', storageNamespace: storage, ...chartFrom('HelmRepository', 'charts') };
    const [resource] = await createAll(namespace, [
      helmRelease(metadata, spec),
      source('HelmRepository', { name: 'charts' }),
    ]);
    const settings = configMap({ name: 'settings', labels: fluxLabels('helm', namespace, 'shop') }, { a: 'b' });
    const chart = await chartOf(lab, 'app', '2.1.0', [settings]);
    await pipelineFor(lab, { helm: 3, namespace: storage }, 'store').deploy(chart);

    const { findings } = await user.explain(`${storage}/store`);
    expect(findings).toMatchObject([{ code: 'version-unpinned', release: 'store' }]);
    const accepting = terminalUser({ expect: [{ release: 'store', chartVersion: '*' }] });
    expect((await accepting.explain(`${storage}/store`)).codes).toEqual([]);
    expect(await user.refusalOf('pin-version', `${storage}/ConfigMap/settings`, 'version=2.1.0')).toContain(
      `is managed by ${namespace}/HelmRelease/shop`,
    );

    const run = await user.fix(findings[0]);
    expect(run.warnings).toMatch(/Kustomization\/apps .* in Git too: spec.chart.spec.version: 2.1.0/);
    expect((await admin.get(refOf(resource))).spec.chart.spec.version).toBe('2.1.0');
    expect(await user.explain(`${storage}/store`)).toMatchObject({ exitCode: 0, findings: [] });

    const expecting = terminalUser({ expect: [{ release: 'store', chartVersion: '2.2.0' }] });
    expect((await expecting.explain(`${storage}/store`)).findings).toMatchObject([
      { code: 'version-unexpected', remedy: { runbook: 'pin-version', inputs: { version: '2.2.0' } } },
    ]);
    await user.undo(run);
    expect((await admin.get(refOf(resource))).spec).toEqual(resource.spec);
  });

  it('follows a chartRef to its HelmChart, and refuses a version that Flux would ignore', async () => {
    const namespace = await newNamespace('flux');
    const sourceRef = { kind: 'HelmRepository', name: 'charts' };
    const [byRef] = await createAll(namespace, [
      helmRelease({ name: 'by-ref' }, { chartRef: { kind: 'HelmChart', name: 'app' } }),
      helmRelease({ name: 'exact' }, chartFrom('HelmRepository', 'charts', { version: '1.0.0' })),
      source('HelmChart', { name: 'app' }, { chart: 'app', version: '~1.4', sourceRef }),
      source('HelmRepository', { name: 'charts' }),
    ]);
    const snapshot = { chartName: 'app', chartVersion: '1.4.7', name: 'by-ref', namespace, version: 1 };
    const times = { firstDeployed: '2026-01-01T00:00:00Z', lastDeployed: '2026-01-01T00:00:00Z' };
    await reportStatus(byRef, {
      history: [{ ...snapshot, ...times, status: 'deployed', digest: 'a', configDigest: 'a' }],
    });
    const { findings } = await user.explain('-n', namespace);
    expect(findings).toMatchObject([{ subject: `${namespace}/HelmChart/app`, release: null }]);
    await user.fix(findings[0]);
    expect((await user.explain('-n', namespace)).codes).toEqual([]);

    await createAll(namespace, [
      helmRelease({ name: 'from-git' }, chartFrom('GitRepository', 'git')),
      source('GitRepository', { name: 'git' }),
    ]);
    const refusalOn = (object) => user.refusalOf('pin-version', `${namespace}/${object}`, 'version=1.0.0');
    expect(await refusalOn('HelmRelease/by-ref')).toContain(`Run pin-version on ${namespace}/HelmChart/app`);
    expect(await refusalOn('HelmRelease/from-git')).toContain(`Run pin-source on ${namespace}/GitRepository/git`);
    expect(await refusalOn('GitRepository/git')).toContain('Run pin-source');
    expect(await refusalOn('HelmRepository/charts')).toContain('Name it with field=');
  });
});
