import { describe, expect, it } from 'vitest';
import { stageRemovedApi } from '../../../lab/incidents/removed-api.js';
import { helmMajors } from '../../../lab/lab.js';
import { configMap, deployment, newNamespace } from '../../analysis/drift/support.js';
import { user, expectRefusal, explain, findingOf, quickly, summarise } from '../../analysis/preflight/support.js';
import { runCommand } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';
import { writeRecords } from '../../support/written-records.js';

const object = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: 'old' }, spec });
const budget = (selector, rest = {}) =>
  object('policy/v1beta1', 'PodDisruptionBudget', { minAvailable: 1, selector, ...rest });
const sound = budget({ matchLabels: { app: 'web' } });

async function recorded(revisions, manager = undefined) {
  const namespace = await newNamespace('removed');
  await writeRecords(namespace, { app: revisions }, manager);
  return namespace;
}

describe.concurrent.each(helmMajors)('a removed API on Helm %i', (helm) => {
  const stage = async () => stageRemovedApi(lab, { helm, namespace: await newNamespace('removed') });

  it('goes from the finding to an upgrade that succeeds', async () => {
    const { namespace, release, error, pipelineRender, upgrade } = await stage();
    const found = await explain(namespace, release, '--error', error);
    expect(found).toMatchObject({ code: 2, json: { findings: [{ code: 'removed-api', severity: 'critical' }] } });
    const preflight = () => runCommand(['preflight', `${namespace}/${release}`, '--against', pipelineRender]);
    expect(summarise(await preflight())).toEqual(['removed-api record']);

    const manifest = () => lab.helm(helm, ['get', 'manifest', release, '-n', namespace]);
    const before = await manifest();
    const { plan } = await user.fix(findingOf(found, 'removed-api'));
    expect(plan.warnings.join()).toContain('Do not roll back to revision 1');
    expect(await manifest()).toBe(before.replace('batch/v1beta1', 'batch/v1'));
    expect((await explain(namespace, release)).code).toBe(0);
    expect((await preflight()).code).toBe(0);
    expect(await upgrade(quickly)).toMatchObject({ code: 0 });
  });

  it('recovers from the rollback that wedges the release', async () => {
    const { namespace, release, upgrade } = await stage();
    expect((await lab.tryHelm(helm, ['rollback', release, '1', '-n', namespace])).code).toBe(1);
    expect((await upgrade(quickly)).stderr).toContain('another operation');
    await expectRefusal(user.refusalOf('migrate-api', `${namespace}/${release}`), 'pending-rollback', 'unstick');
    await user.fix(findingOf(await explain(namespace, release), 'stuck-pending'));
    await user.fix(findingOf(await explain(namespace, release), 'removed-api'));
    expect(await upgrade(quickly)).toMatchObject({ code: 0 });
  });
});

describe.concurrent('migrate-api', () => {
  const { selector, ...unselected } = deployment('old').spec;
  const paths = [{ path: '/', backend: { serviceName: 'web', servicePort: 80 } }];

  it.each([
    ['every pod', budget({})],
    ['serviceName', object('networking.k8s.io/v1beta1', 'Ingress', { rules: [{ http: { paths } }] })],
    ['requires spec.selector', object('extensions/v1beta1', 'Deployment', unselected)],
  ])('is neither offered nor run where an object does not carry over: %s', async (reason, stored) => {
    const namespace = await recorded([{ objects: [sound, { ...stored, metadata: { name: 'odd' } }] }]);
    const finding = findingOf(await explain(namespace, 'app'), 'removed-api');
    expect(finding).toMatchObject({ remedy: null, advice: expect.stringContaining('mapkubeapis') });
    expect(finding.evidence.join()).toContain(reason);
    await expectRefusal(user.refusalOf('migrate-api', `${namespace}/app`), reason, 'mapkubeapis');
    expect((await runCommand(['history', `${namespace}/app`])).text).not.toContain('Kedge');
  });

  it("refuses what fits the schema but not the server's validation", async () => {
    const namespace = await recorded([{ objects: [budget(selector, { maxUnavailable: 1 })] }]);
    await expectRefusal(user.refusalOf('migrate-api', `${namespace}/app`), 'cannot be both set');
  });

  it('drops a kind that is gone only when told to, and moves the rest across groups', async () => {
    const daemons = object('extensions/v1beta1', 'DaemonSet', deployment('old').spec);
    const policy = object('policy/v1beta1', 'PodSecurityPolicy', {});
    const namespace = await recorded([{ objects: [policy, daemons, sound] }]);
    const found = await explain(namespace, 'app');
    expect(summarise(found)).toEqual(['removed-api record']);
    await expectRefusal(user.refusalOf('migrate-api', `${namespace}/app`), 'dropUnserved=true');
    const { plan } = await user.fix(findingOf(found, 'removed-api'));
    expect(plan.warnings.join()).toContain('now defaults to RollingUpdate');
    const manifest = await lab.helm(4, ['get', 'manifest', 'app', '-n', namespace]);
    expect(manifest.match(/apiVersion"?: ?"?[\w/]+/g).map((line) => /[\w/]+$/.exec(line)[0])).toEqual([
      'apps/v1',
      'policy/v1',
    ]);
  });

  it.each([
    ['serves every API', [{ objects: [configMap('a', {})] }], 'helm'],
    ['wrongly mark a failed revision', [{ objects: [sound], status: 'failed' }], 'helm'],
    ['Flux', [{ objects: [sound] }], 'helm-controller'],
  ])('refuses, and is not offered: %s', async (reason, revisions, manager) => {
    const namespace = await recorded(revisions, manager);
    expect(findingOf(await explain(namespace, 'app'), 'removed-api')?.remedy ?? null).toBeNull();
    await expectRefusal(user.refusalOf('migrate-api', `${namespace}/app`), reason);
  });

  it('blames the chart when the pasted error is about the new manifest', async () => {
    const namespace = await recorded([{ objects: [] }]);
    const error =
      'Error: UPGRADE FAILED: unable to build kubernetes objects from new release manifest: resource mapping not found for name: "a" namespace: "" from "": no matches for kind "CronJob" in version "batch/v1beta1"';
    expect((await explain(namespace, 'app', '--error', error)).json.findings).toMatchObject([
      { code: 'removed-api', remedy: null, advice: expect.stringContaining('Change the chart to batch/v1') },
    ]);
  });
});
