import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startControlPlane } from '../../../lab/control-plane.js';
import { installCrds, openCrd } from '../../../lab/incidents/crds.js';
import { stageMovingSource } from '../../../lab/incidents/moving-source.js';
import { chartOf, configMap } from '../../../lab/incidents/objects.js';
import { pipelineFor } from '../../../lab/incidents/staging.js';
import { Lab } from '../../../lab/lab.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { admin, connect, newNamespace } from '../../analysis/drift/support.js';
import {
  chartFrom,
  createAll,
  DIGEST,
  fluxLabels,
  helmRelease,
  kustomization,
  reportArtifact,
  SHA,
  source,
} from '../../support/flux-objects.js';
import { lab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';

const user = terminalUser();
const refIn = async (live, cluster = admin) => (await cluster.get(refOf(live))).spec.ref;

describe.each([
  { helm: 3, fault: 'semver', says: 'but Flux is serving master', ref: { semver: '1.12.0', branch: 'master' } },
  { helm: 4, fault: 'overridden', says: 'looks pinned to tag', ref: { tag: '1.12.0', name: 'refs/heads/master' } },
])('a parent chart that comes from HEAD: $fault, Helm $helm', ({ helm, fault, says, ref }) => {
  let staged, namespace, parent;
  const gitRepository = (name) => source('GitRepository', { name, namespace });

  beforeAll(async () => {
    namespace = await newNamespace('source');
    staged = await stageMovingSource(lab, { helm, namespace, fault });
    parent = `${namespace}/bigbang`;
  });

  it('is one finding, seen from the parent, the child or the namespace', async () => {
    const subject = `${namespace}/GitRepository/bigbang`;
    const fromParent = await user.explain(parent);
    expect(fromParent).toMatchObject({ codes: ['source-mismatch', 'chart-changed-in-place'], unchecked: [] });
    expect(fromParent.findings[0]).toMatchObject({ subject, severity: 'critical' });
    expect(fromParent.findings[0].summary).toContain(says);
    expect(fromParent.findings[1].evidence).toContain('Default values that differ: monitoring.tag.');

    const fromChild = await user.explain(`${namespace}/monitoring`);
    expect(fromChild.findings).toMatchObject([{ code: 'source-mismatch', subject, release: 'monitoring' }]);
    expect(fromChild.findings[0].evidence.at(-1)).toContain(`through the parent ${namespace}/HelmRelease/bigbang`);
    expect((await user.explain('-n', namespace)).findings).toMatchObject([
      { code: 'source-mismatch', release: 'bigbang' },
      { code: 'chart-changed-in-place', release: 'bigbang' },
    ]);
  });

  it('never has its record written', async () => {
    const inputs = ['object=GitRepository/monitoring', 'field=spec.ref.tag'];
    for (const runbook of ['restore-field', 'keep-live'])
      expect(await user.refusalOf(runbook, parent, ...inputs)).toMatch(/Flux, through \S+\/bigbang.*in Git/);
  });

  it('goes from the finding to a source at its tag, and back', async () => {
    const run = await user.fix((await user.explain(parent)).findings[0]);
    expect(await refIn(gitRepository('bigbang'))).toEqual({ tag: '1.12.0' });
    expect(run.warnings).toContain('Going back to tag 1.12.0 is a downgrade');
    expect(run.warnings).toContain('in Git too: spec.ref: {tag: "1.12.0"}');
    expect((await user.explain(parent)).find('source-mismatch')).toMatchObject({
      severity: 'warning',
      cause: expect.stringContaining('not acted'),
      remedy: null,
    });

    await staged.setArtifact(staged.tagRevision);
    await lab.helm(helm, ['rollback', 'bigbang', '1', '-n', namespace]);
    expect(await user.explain(parent)).toMatchObject({ exitCode: 0, findings: [] });

    await user.undo(run);
    expect(await refIn(gitRepository('bigbang'))).toEqual(ref);
  });

  it('pins a source that a chart renders so that the next upgrade can move it', async () => {
    const run = await user.run('pin-source', `${namespace}/GitRepository/monitoring`, 'tag=13.0.0');
    expect(run.warnings).toContain('Going from 14.2.0 to 13.0.0 is a downgrade');
    expect(run.warnings).toContain(`through ${namespace}/HelmRelease/bigbang`);
    const labels = fluxLabels('helm', namespace, 'bigbang');
    const next = source('GitRepository', { name: 'monitoring', labels }, { ref: { tag: '15.0.0' } });
    await pipelineFor(lab, { helm, namespace }, 'bigbang').deploy(
      await chartOf(lab, 'bigbang', '1.13.0', [JSON.stringify(next)]),
    );
    expect(await refIn(gitRepository('monitoring'))).toEqual({ tag: '15.0.0' });
  });

  it("leaves the child unchecked once that upgrade has removed the child's HelmRelease", async () => {
    const { exitCode, unchecked } = await user.explain(`${namespace}/monitoring`);
    expect(exitCode).toBe(1);
    expect(unchecked[0].reason).toContain(`${namespace}/HelmRelease/monitoring, which does not exist`);
  });
});

describe('HelmReleases with no Helm record', () => {
  it('freezes a branch at its commit, and a floating OCI tag at its digest', async () => {
    const namespace = await newNamespace('source');
    const [git, oci] = await createAll(namespace, [
      source('GitRepository', { name: 'git' }),
      source('OCIRepository', { name: 'oci' }, { ref: { tag: 'latest' } }),
      helmRelease({ name: 'a' }, chartFrom('GitRepository', 'git')),
      helmRelease({ name: 'b' }, chartFrom('GitRepository', 'git')),
      helmRelease({ name: 'c' }, { chartRef: { kind: 'OCIRepository', name: 'oci' } }),
    ]);
    await Promise.all([reportArtifact(git, `master@sha1:${SHA}`), reportArtifact(oci, `latest@${DIGEST}`)]);
    const { findings } = await user.explain('-n', namespace);
    expect(findings).toMatchObject([
      { code: 'source-unpinned', release: null, cause: 'It has no spec.ref, so Flux uses branch master.' },
      { code: 'source-unpinned', subject: `${namespace}/OCIRepository/oci` },
    ]);
    const intended = { namespace, object: 'OCIRepository/oci', field: 'spec.ref.tag', equals: 'latest' };
    expect((await terminalUser({ expect: [intended] }).explain('-n', namespace)).findings).toHaveLength(1);

    const runs = [await user.fix(findings[0]), await user.fix(findings[1])];
    expect(runs[0].warnings).not.toContain('downgrade');
    expect([await refIn(git), await refIn(oci)]).toEqual([{ commit: SHA }, { digest: DIGEST }]);
    expect(await user.explain('-n', namespace)).toMatchObject({ exitCode: 0, findings: [] });
    for (const run of runs) await user.undo(run);
    expect([await refIn(git), await refIn(oci)]).toEqual([undefined, { tag: 'latest' }]);
  });

  it('follows Kustomizations, and lets the one that Flux is bootstrapped with follow its branch', async () => {
    const namespace = await newNamespace('source');
    const under = (parent, name) => ({ name, labels: fluxLabels('kustomize', namespace, parent) });
    const [fleet, apps] = await createAll(namespace, [
      source('GitRepository', under('fleet', 'fleet'), { ref: { branch: 'main' } }),
      source('GitRepository', under('fleet', 'apps'), { ref: { tag: 'v2.0.0' } }),
      kustomization(under('fleet', 'fleet'), 'fleet'),
      kustomization(under('fleet', 'apps'), 'apps'),
      source('HelmRepository', { name: 'charts' }),
      helmRelease(under('apps', 'shop'), chartFrom('HelmRepository', 'charts', { version: '1.0.0' })),
    ]);
    await Promise.all([reportArtifact(fleet, `main@sha1:${SHA}`), reportArtifact(apps, `v2.0.0@sha1:${SHA}`)]);
    expect(await user.explain('-n', namespace)).toMatchObject({ exitCode: 0, findings: [] });
    await reportArtifact(apps, `main@sha1:${SHA}`);
    const { findings } = await user.explain('-n', namespace);
    expect(findings).toMatchObject([{ code: 'source-mismatch', subject: `${namespace}/GitRepository/apps` }]);
    expect(findings[0].advice).toContain(`flux reconcile source git apps -n ${namespace}`);
  });

  it('calls a source that is missing, empty or forbidden unchecked', async () => {
    const namespace = await newNamespace('source');
    await createAll(namespace, [
      source('GitRepository', { name: 'empty' }, { ref: { tag: '1.0.0' } }),
      helmRelease({ name: 'a' }, chartFrom('GitRepository', 'empty')),
      helmRelease({ name: 'b' }, chartFrom('GitRepository', 'missing')),
    ]);
    const result = await user.explain('-n', namespace);
    expect(result).toMatchObject({ exitCode: 1, findings: [] });
    expect(result.unchecked.map(({ reason }) => reason).sort()).toEqual([
      expect.stringContaining('GitRepository/empty has no artifact'),
      expect.stringMatching(/GitRepository\/missing, the source of \S+\/b, does not exist/),
    ]);

    const rules = [{ apiGroups: ['', 'helm.toolkit.fluxcd.io'], resources: ['*'], verbs: ['get', 'list'] }];
    const limited = await terminalUser({ kubeconfig: await lab.account(rules) }).explain('-n', namespace);
    expect(limited.exitCode).toBe(1);
    expect(limited.unchecked[0].reason).toContain('get gitrepositories.source.toolkit.fluxcd.io');
  });
});

it('only notes a chart that changes in place under plain Helm, unless its version is expected', async () => {
  const namespace = await newNamespace('in-place');
  for (const mode of ['a', 'b']) {
    const chart = await chartOf(lab, 'app', '0.1.0', [configMap({ name: 'settings' }, { mode })]);
    await pipelineFor(lab, { helm: 3, namespace }, 'app').deploy(chart);
  }
  const code = 'chart-changed-in-place';
  expect(await user.explain('-n', namespace)).toMatchObject({ exitCode: 0, findings: [{ code, severity: 'info' }] });
  const expecting = terminalUser({ expect: [{ release: `${namespace}/app`, chartVersion: '0.1.0' }] });
  expect(await expecting.explain('-n', namespace)).toMatchObject({ exitCode: 2, codes: [code] });
});

describe('pin-source', () => {
  let namespace;
  beforeAll(async () => {
    namespace = await newNamespace('source');
    await createAll(namespace, [
      source('GitRepository', { name: 'git' }, { ref: { tag: '1.0.0' } }),
      source('OCIRepository', { name: 'oci' }),
      source('HelmRepository', { name: 'charts' }),
      helmRelease({ name: 'app' }, chartFrom('GitRepository', 'git')),
    ]);
  });

  it.each([
    ['GitRepository/git', [], 'exactly one of'],
    ['GitRepository/git', ['tag=1.1.0', `commit=${SHA}`], 'exactly one of'],
    ['GitRepository/git', ['tag=1.0.0'], 'already pinned'],
    ['GitRepository/git', ['tag=main'], 'can move, so it does not pin a version'],
    ['GitRepository/git', ['tag=>=1.0.0'], 'not the name of one tag'],
    ['GitRepository/git', ['tag=1.x'], 'not the name of one tag'],
    ['GitRepository/git', ['tag='], 'not the name of one tag'],
    ['GitRepository/git', ['commit=0123456'], 'whole commit hash'],
    ['GitRepository/git', [`digest=${DIGEST}`], 'has no digest'],
    ['OCIRepository/oci', [`commit=${SHA}`], 'has no commit'],
    ['OCIRepository/oci', ['digest=abc'], 'not a whole digest'],
    ['OCIRepository/oci', ['tag=1.0.0+1'], "_ for a version's +"],
    ['HelmRepository/charts', ['tag=1.0.0'], 'run pin-version on the HelmRelease'],
    ['HelmRelease/app', ['tag=1.0.0'], /Its source is \S+\/GitRepository\/git/],
    ['GitRepository/gone', ['tag=1.0.0'], 'is not in the cluster'],
  ])('refuses %s %j', async (object, inputs, reason) => {
    expect(await user.refusalOf('pin-source', `${namespace}/${object}`, ...inputs)).toMatch(reason);
  });
});

describe('a cluster with no Flux, and then with an old one', () => {
  let plane;
  beforeAll(async () => {
    plane = await startControlPlane();
  });
  afterAll(() => plane.stop());

  it('is no error; old APIs and artifacts are read, and the branch that they add is left alone', async () => {
    const old = new Lab(plane);
    const oldDesk = terminalUser({ kubeconfig: plane.kubeconfig });
    const settings = configMap({ name: 'settings', labels: fluxLabels('helm', 'default', 'app') }, { a: 'b' });
    await pipelineFor(old, { helm: 3, namespace: 'default' }, 'app').deploy(
      await chartOf(old, 'app', '1.12.0', [settings]),
    );
    for (const scope of ['app', '-A'])
      expect(await oldDesk.explain(scope)).toMatchObject({ exitCode: 0, findings: [], unchecked: [] });

    const apiVersions = ['source.toolkit.fluxcd.io/v1beta1', 'helm.toolkit.fluxcd.io/v2beta1'];
    const repositories = openCrd(apiVersions[0], 'GitRepository', 'gitrepositories');
    const text = { type: 'string' };
    const ref = { branch: { ...text, default: 'master' }, tag: text, semver: text, commit: text };
    repositories.spec.versions[0].schema.openAPIV3Schema.properties.spec = {
      type: 'object',
      properties: { url: text, interval: text, ref: { type: 'object', properties: ref } },
    };
    await installCrds(old, [repositories, openCrd(apiVersions[1], 'HelmRelease', 'helmreleases')]);
    const cluster = await connect(plane.kubeconfig);
    const objects = [
      source('GitRepository', { name: 'git' }, { ref: { semver: '1.12.0' } }),
      helmRelease({ name: 'app' }, chartFrom('GitRepository', 'git')),
    ].map((body, index) => ({ ...body, apiVersion: apiVersions[index] }));
    const [git] = await createAll('default', objects, cluster);
    await reportArtifact(git, `master/${SHA}`, cluster);

    const withFlux = terminalUser({ kubeconfig: plane.kubeconfig });
    const { findings } = await withFlux.explain('-A');
    expect(findings).toMatchObject([{ code: 'source-mismatch', release: 'app' }]);
    const run = await withFlux.fix(findings[0]);
    expect(run.warnings).toContain('always keeps a branch');
    expect(await refIn(git, cluster)).toEqual({ tag: '1.12.0', branch: 'master' });
    await reportArtifact(git, `1.12.0/${SHA}`, cluster);
    expect(await withFlux.explain('-A')).toMatchObject({ exitCode: 0, findings: [] });
    await withFlux.undo(run);
    expect(await refIn(git, cluster)).toEqual(git.spec.ref);
  });
});
