import { beforeAll, describe, expect, it } from 'vitest';
import { installCrds } from '../../../lab/incidents/crds.js';
import { memcached, memcachedCrd, stageGeneratedName } from '../../../lab/incidents/generated-name.js';
import { stageNameCollision } from '../../../lab/incidents/name-collision.js';
import { chartOf, configMap, objectYaml, service } from '../../../lab/incidents/objects.js';
import { createOwner } from '../../../lab/incidents/operator.js';
import { pipelineFor } from '../../../lab/incidents/staging.js';
import { uidSuffix } from '../../../src/sources/operator/generated-name.js';
import { admin, newNamespace } from '../../analysis/drift/support.js';
import { createAll, reportStatus } from '../../support/flux-objects.js';
import { lab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';

const user = terminalUser();
const serviceIn = (namespace, name) => admin.get({ apiVersion: 'v1', kind: 'Service', namespace, name });

describe.each([
  { helm: 3, ownership: 'reference' },
  { helm: 4, ownership: 'annotations' },
])("a release named after its owner's UID: by $ownership, Helm $helm", ({ helm, ownership }) => {
  let staged, namespace, byOwner;
  beforeAll(async () => {
    namespace = await newNamespace('generated');
    staged = await stageGeneratedName(lab, { helm, namespace, ownership });
    byOwner = `${namespace}/sessions`;
  });

  it("is found, and held to an expectation, by its owner's name", async () => {
    expect((await user.command('drift', byOwner)).releases).toMatchObject([{ name: staged.release, state: 'in-sync' }]);
    expect(JSON.stringify(await user.command('history', 'sessions', '-n', namespace))).toContain(staged.release);
    const expecting = terminalUser({ expect: [{ release: byOwner, chartVersion: '1.6.0' }] });
    expect((await expecting.explain('-n', namespace)).findings).toMatchObject([
      { code: 'version-unexpected', release: staged.release, advice: expect.stringContaining('Memcached/sessions') },
      { code: 'generated-name' },
    ]);
  });

  it('never has its record written', async () => {
    for (const runbook of ['restore-field', 'keep-live']) {
      const refusal = await user.refusalOf(runbook, byOwner, `object=${staged.service}`, 'field=spec.type');
      expect(refusal).toContain(`an operator, through ${namespace}/Memcached/sessions`);
    }
  });

  it('is never renamed', async () => {
    const refusalOf = (...inputs) => user.refusalOf('stable-alias', byOwner, ...inputs);
    expect(await refusalOf(`object=PersistentVolumeClaim/${staged.release}`)).toMatch(/does not rename.*volume claims/);
    expect(await refusalOf(`name=${staged.release}`)).toContain("one of the release's own objects");
    expect(await refusalOf('name=My.Cache')).toContain('cannot be the name of a Service');
  });

  it('gets an alias that outlasts an upgrade and ends the finding, until it is undone', async () => {
    const { findings } = await user.explain(byOwner);
    expect(findings).toMatchObject([{ code: 'generated-name', severity: 'warning', release: staged.release }]);
    expect(findings[0].evidence[0]).toContain(staged.ownerUid);
    const run = await user.fix(findings[0]);
    expect(run.warnings).not.toContain('write these objects again');

    const [alias, original] = [await serviceIn(namespace, 'sessions'), await serviceIn(namespace, staged.release)];
    expect(alias.spec).toMatchObject({ selector: original.spec.selector, ports: original.spec.ports });
    expect(alias.spec.clusterIP).not.toBe(original.spec.clusterIP);
    expect(alias.metadata.ownerReferences).toEqual([{ ...memcached, name: 'sessions', uid: staged.ownerUid }]);
    expect(alias.metadata.labels).toEqual({ 'app.kubernetes.io/managed-by': 'kedge' });
    expect(alias.metadata.annotations).toBeUndefined();
    expect(await user.refusalOf('stable-alias', byOwner)).toContain('already leads to these pods');

    expect((await staged.upgrade(['--disable-openapi-validation'])).code).toBe(0);
    expect(await user.explain(byOwner)).toMatchObject({ exitCode: 0, findings: [] });
    await user.undo(run);
    expect(await serviceIn(namespace, 'sessions')).toBeUndefined();
    expect((await user.explain(byOwner)).codes).toEqual(['generated-name']);
  });
});

describe('other releases of an operator', () => {
  beforeAll(() => installCrds(lab, [memcachedCrd]));

  async function install(nameFor, objectsFor) {
    const namespace = await newNamespace('generated');
    const owner = await createOwner(lab, namespace, { ...memcached, name: 'web' }, {});
    const release = nameFor(owner);
    const metadata = (name) => ({ name, ownerReferences: [owner] });
    const chart = await chartOf(lab, 'web', '1.0.0', objectsFor(metadata, release));
    await pipelineFor(lab, { helm: 3, namespace }, release).deploy(chart);
    return { namespace, release };
  }

  it('guesses nothing from a name that only looks generated', async () => {
    const { namespace, release } = await install(
      () => 'web-eniduuzz7apmkuy4s9kpn37od',
      (metadata, name) => [service(metadata(name))],
    );
    expect((await user.explain(`${namespace}/${release}`)).findings).toEqual([]);
    await expect(user.explain(`${namespace}/web`)).rejects.toThrow('There is no release named web');
    expect(await user.refusalOf('stable-alias', `${namespace}/${release}`)).toContain('Add name=NAME');
  });

  it('asks which Service is meant, refuses a taken name, and makes no second load balancer', async () => {
    const { namespace, release } = await install(
      ({ uid }) => `web-${uidSuffix(uid)}`,
      (metadata, name) => [
        service({ ...metadata(name), annotations: { 'example.com/hostname': 'web' } }, { app: 'web' }, 'LoadBalancer'),
        service(metadata(`${name}-metrics`), { app: 'metrics' }),
        objectYaml('v1', 'Service', metadata(`${name}-db`), { spec: { type: 'ExternalName', externalName: 'db' } }),
      ],
    );
    const ports = [{ port: 1 }];
    await createAll(namespace, [{ apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports } }]);
    const [target, object] = [`${namespace}/web`, `object=Service/${release}`];
    expect((await user.explain(target)).findings).toMatchObject([
      { remedy: { inputs: { name: 'web-metrics' } }, alternatives: [] },
    ]);
    expect(await user.refusalOf('stable-alias', target)).toContain('Choose one with object=');
    expect(await user.refusalOf('stable-alias', target, object)).toMatch(/The name is taken.*Choose another/);
    expect(await user.refusalOf('stable-alias', target, `${object}-db`)).toContain('selects no pods');

    const run = await user.run('stable-alias', target, object, 'name=front');
    expect(run.warnings).toContain('serves only inside the cluster');
    const { spec, metadata } = await serviceIn(namespace, 'front');
    expect(spec.type).toBe('ClusterIP');
    expect(spec.ports).toEqual([{ name: 'http', port: 80, protocol: 'TCP', targetPort: 8080 }]);
    expect(metadata.annotations).toBeUndefined();
  });

  it('reports two kinds that want one release name, as surely as their status allows', async () => {
    const namespace = await newNamespace('collision');
    await stageNameCollision(lab, { helm: 3, namespace });
    const subject = `${namespace}/Redis/cache`;
    for (const scope of [[`${namespace}/cache`], ['-n', namespace]]) {
      expect((await user.explain(...scope)).findings).toMatchObject([
        { code: 'name-collision', severity: 'warning', subject, remedy: null },
      ]);
    }
    const rival = { apiVersion: memcached.apiVersion, kind: 'Redis', metadata: { name: 'cache', namespace } };
    await reportStatus(rival, { phase: 'Running' });
    expect((await user.explain('-n', namespace)).findings).toEqual([]);
    await reportStatus(rival, { conditions: [{ type: 'Irreconcilable', message: 'duplicate release name: found' }] });
    expect((await user.explain('-n', namespace)).findings).toMatchObject([{ severity: 'critical', subject }]);
    await reportStatus(rival, { conditions: null, deployedRelease: { name: 'cache' } });
    expect((await user.explain('-n', namespace)).findings[0].summary).toContain('both claim release cache');
  });
});

it('names Terraform as the driver, also after a repair, and says what to change there', async () => {
  const namespace = await newNamespace('terraform');
  const chart = await chartOf(lab, 'app', '1.0.0', [configMap({ name: 'settings' }, { mode: 'a' })]);
  await pipelineFor(lab, { helm: 3, namespace }, 'app').deploy(chart);
  // A program that embeds Helm writes the record under its own name.
  const record = { apiVersion: 'v1', kind: 'Secret', namespace, name: 'sh.helm.release.v1.app.v1' };
  const value = 'terraform-provider-helm_v2.17.0_x5';
  await admin.patch(record, 'json', [{ op: 'replace', path: '/metadata/managedFields/0/manager', value }]);

  const settings = { apiVersion: 'v1', kind: 'ConfigMap', namespace, name: 'settings' };
  await admin.patch(settings, 'merge', { data: { mode: 'b' } }, { manager: 'kubectl-edit' });
  const run = await user.run('keep-live', `${namespace}/app`, 'object=ConfigMap/settings', 'field=data.mode');
  expect(run.warnings).toContain('Terraform deploys this release');
  const expecting = terminalUser({ expect: [{ release: `${namespace}/app`, chartVersion: '1.1.0' }] });
  expect((await expecting.explain(`${namespace}/app`)).findings).toMatchObject([
    { driver: 'Terraform', advice: expect.stringContaining('version = "1.1.0" on its helm_release') },
    { code: 'fix-not-in-source', sourceChange: { place: expect.stringContaining('helm_release') } },
  ]);
});
