import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startControlPlane } from '../../../lab/control-plane.js';
import { stageForcedUpgrade } from '../../../lab/incidents/forced-upgrade.js';
import { helmMajors, Lab } from '../../../lab/lab.js';
import { configMap, newNamespace } from '../../analysis/drift/support.js';
import { runCommand } from '../../support/in-process.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { codesOf, deploy, findingsOf, follow, liveOf, refusalOf, tryDeploy } from './failed-upgrade-support.js';

async function identities(where, namespace) {
  const { items } = await where.get(namespace, 'services,persistentvolumeclaims,deployments');
  return items.map(({ metadata, spec }) => [metadata.uid, spec.clusterIP, spec.ports, spec.volumeName]);
}

describe.concurrent.each(helmMajors)('a forced upgrade on Helm %i', (helm) => {
  it('is explained, finished, and upgraded again', async () => {
    const namespace = await newNamespace('forced');
    const staged = await stageForcedUpgrade(lab, { helm, namespace });
    const release = `${namespace}/agones`;
    const before = await identities(lab, namespace);

    const findings = await findingsOf(release);
    expect(codesOf(findings)).toEqual(['force-replace', 'partly-applied']);
    expect(findings[0]).toMatchObject({
      summary: expect.stringContaining('PersistentVolumeClaim/agones-logs'),
      remedy: { runbook: 'finish-upgrade' },
      alternatives: [{ runbook: 'rollback', inputs: { to: 1 } }],
      advice: expect.stringContaining('turn force off'),
    });
    expect(findings[1].evidence).toEqual([
      expect.stringMatching(/^Updated to revision 2: .*Deployment\/agones-controller/),
      'Still as in revision 1: PersistentVolumeClaim/agones-logs.',
    ]);
    expect(await findingsOf(release, '--error', staged.error)).toEqual(findings);
    expect(await findingsOf('-n', namespace, '--error', staged.error)).toEqual(findings);

    await follow(findings[0]);
    const claim = await liveOf(namespace, 'PersistentVolumeClaim/agones-logs');
    expect(claim.metadata.labels['helm.sh/chart']).toBe('agones-1.9.0');
    expect(await identities(lab, namespace)).toEqual(before);
    expect(await findingsOf(release)).toEqual([]);
    expect(await findingsOf('-n', namespace, '--error', staged.error)).toMatchObject([
      { code: 'force-replace', release: 'agones', remedy: null },
    ]);
    expect(await refusalOf('finish-upgrade', release)).toContain('no failed upgrade to finish');
    expect(await staged.upgrade()).toMatchObject({ code: 0 });
  });
});

describe.concurrent('force in other settings', () => {
  it('finishes what Helm 4 refused to force on a server-side release', async () => {
    const namespace = await newNamespace('forced');
    await deploy(4, namespace, [configMap('settings', { a: '1' })]);
    await tryDeploy(4, namespace, [configMap('settings', { a: '2' })], '--force-replace');
    const findings = await findingsOf(`${namespace}/app`);
    expect(codesOf(findings)).toEqual(['force-replace']);
    await follow(findings[0]);
    expect((await liveOf(namespace, 'ConfigMap/settings')).data).toEqual({ a: '2' });
    await deploy(4, namespace, [configMap('settings', { a: '3' })]);
  });

  it('points to Flux, and leaves its record alone', async () => {
    const namespace = await newNamespace('forced');
    const labels = { 'helm.toolkit.fluxcd.io/name': 'app', 'helm.toolkit.fluxcd.io/namespace': namespace };
    const settings = (a) => [{ ...configMap('settings', { a }), metadata: { name: 'settings', labels } }];
    await deploy(4, namespace, settings('1'));
    await tryDeploy(4, namespace, settings('2'), '--force-replace');
    const { json } = await runCommand(['explain', `${namespace}/app`]);
    expect(json.findings.find(({ code }) => code === 'force-replace')).toMatchObject({
      remedy: null,
      advice: expect.stringContaining('spec.upgrade.force'),
    });
    expect(await refusalOf('finish-upgrade', `${namespace}/app`)).toContain('Change the HelmRelease');
    expect(await refusalOf('rollback', `${namespace}/app`, 'to=1')).toContain('Change the HelmRelease');
  });

  it('explains an error that names nothing in the cluster, and admits to one that it does not know', async () => {
    const error =
      'Error: failed to replace object: Service "nowhere" is invalid: spec.clusterIP: Invalid value: "": field is immutable && dial postgres://app:hunter2secret@db failed';
    const { json, text, code } = await runCommand(['explain', '-n', await newNamespace('forced'), '--error', error]);
    expect(json.findings).toMatchObject([
      { code: 'force-replace', release: null, remedy: null, advice: expect.stringContaining('force_update') },
      { code: 'unrecognised-error', release: null },
    ]);
    expect(text).not.toContain('hunter2secret');
    expect(code).toBe(2);
    await expect(runCommand(['explain', '--error', ' '])).rejects.toThrow('--error is empty');
  });
});

describe('on Kubernetes 1.18', () => {
  let plane;
  beforeAll(async () => void (plane = await startControlPlane({ kubernetes: '1.18' })), 120_000);
  afterAll(() => plane?.stop());

  it.each(helmMajors)('meets the clusterIP error on Helm %i, and finishes the upgrade', async (helm) => {
    const old = new Lab(plane);
    const namespace = await old.namespace('forced');
    const staged = await stageForcedUpgrade(old, { helm, namespace });
    const refused = ['allocator', 'controller', 'ping'].map(
      (name) =>
        `failed to replace object: Service "agones-${name}" is invalid: spec.clusterIP: Invalid value: "": field is immutable`,
    );
    expect(staged.error).toBe(`Error: UPGRADE FAILED: ${refused.join(' && ')}`);
    const before = await identities(old, namespace);
    const explain = async (...words) => (await kedge(['explain', '-A', ...words, '-o', 'json'], { env: old.env })).json;

    const { findings } = await explain('--error', staged.error);
    expect(findings).toMatchObject([
      { code: 'force-replace', namespace, release: 'agones', cause: expect.stringContaining('spec.clusterIP') },
      { code: 'partly-applied' },
    ]);
    const { plan } = await follow(findings[0], { env: old.env });
    expect(plan.steps.slice(1).flatMap(({ object }) => object ?? [])).toEqual(staged.blocked);
    expect(await identities(old, namespace)).toEqual(before);
    expect(await explain()).toEqual({ findings: [], unchecked: [] });
    expect(await staged.upgrade()).toMatchObject({ code: 0 });
  });
});
