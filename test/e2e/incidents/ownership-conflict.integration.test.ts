import { describe, expect, it } from 'vitest';
import { prepareOwnershipConflict, stageOwnershipConflict } from '../../../lab/incidents/ownership-conflict.js';
import { liveImage } from '../../../lab/incidents/staging.js';
import { configMap, deployment, edit, newNamespace } from '../../analysis/drift/support.js';
import {
  user,
  expectRefusal,
  explain,
  findingOf,
  quickly,
  releaseOf,
  summarise,
} from '../../analysis/preflight/support.js';
import { runCommand } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';
import { service } from '../../support/objects.js';

const CODE = 'ownership-conflict';
const settings = (data) => configMap('settings', data);
const conflictOf = async ({ namespace, release = 'app' }, ...flags) =>
  findingOf(await explain(namespace, release, ...flags), CODE);
const refusalOf = ({ namespace }, inputs) =>
  user.refusalOf('reclaim-fields', `${namespace}/app`, ...Object.entries(inputs).map((input) => input.join('=')));

describe.concurrent('an ownership conflict', () => {
  it('goes from the failed upgrade to one that succeeds, and names the hotfix first', async () => {
    const staged = await stageOwnershipConflict(lab, { namespace: await newNamespace('conflict') });
    const { namespace, release, object, hotfixImage, newImage } = staged;
    const found = await explain(namespace, release);
    expect(found.json.findings).toMatchObject([
      { code: CODE, severity: 'critical', remedy: { runbook: 'reclaim-fields', inputs: { object } } },
    ]);
    expect(found.text).toContain('kubectl-set');

    const { plan } = await user.fix(findingOf(found, CODE));
    expect(plan.warnings.join()).toMatch(new RegExp(`stays ${hotfixImage}.*replaces it.*${newImage}`));
    expect(await liveImage(lab, namespace, release)).toBe(hotfixImage);
    expect(await conflictOf(staged)).toBeUndefined();
    const preflight = await runCommand(['preflight', `${namespace}/${release}`, '--against', staged.pipelineRender]);
    expect(summarise(preflight)).toEqual([`live-drift ${object} ${staged.field}`]);
    expect(await staged.upgrade(quickly)).toMatchObject({ code: 0 });
    expect(await liveImage(lab, namespace, release)).toBe(newImage);
    expect((await explain(namespace, release)).json.findings).toEqual([]);
  });

  it('is foreseen, and comes back with an undo', async () => {
    const staged = await prepareOwnershipConflict(lab, { namespace: await newNamespace('conflict') });
    const finding = await conflictOf(staged);
    expect(finding).toMatchObject({ severity: 'warning', summary: expect.stringContaining(staged.field) });
    await user.undo(await user.fix(finding));
    expect(await conflictOf(staged)).toEqual(finding);
    expect((await staged.upgrade(quickly)).stderr).toContain('conflict with "kubectl-set"');
  });

  it('lingers once the hotfix is copied into the chart', async () => {
    const app = await releaseOf(4, [settings({ mode: 'a' })]);
    await app.edit(settings({}), { data: { mode: 'b' } });
    expect(await app.upgrade([settings({ mode: 'b' })])).toMatchObject({ code: 0 });
    const finding = await conflictOf(app);
    expect(finding.summary).toContain('An upgrade that changes data.mode');
    expect((await app.preflight()).code).toBe(0);
    expect(summarise(await app.preflight([settings({ mode: 'c' })]))).toEqual([`${CODE} ConfigMap/settings`]);
    await user.fix(finding);
    expect(await app.upgrade([settings({ mode: 'c' })])).toMatchObject({ code: 0 });
  });

  it('is settled one field at a time, lists and maps that are owned whole included', async () => {
    const chart = [service({ selector: { app: 'a' }, ports: [{ name: 'http', port: 80, targetPort: 8080 }] })];
    const app = await releaseOf(4, chart);
    await app.edit(chart[0], {
      spec: { selector: { track: 'blue' }, ports: [{ name: 'http', port: 80, targetPort: 9 }] },
    });
    await user.run('reclaim-fields', `${app.namespace}/app`, 'object=Service/web', 'field=spec.selector.track');
    const finding = await conflictOf(app);
    expect(finding.evidence).toEqual([expect.stringMatching(/^spec\.ports\[.*\.targetPort is 9 live/)]);
    await user.fix(finding);
    expect(await app.upgrade(chart)).toMatchObject({ code: 0 });
  });

  it.each(['preflight', 'failure', 'pasted error'])('on a field that is new to the chart: %s', async (source) => {
    const app = await releaseOf(4, [settings({ a: '1' })]);
    await app.edit(settings({}), { data: { b: 'by hand' } });
    expect(await conflictOf(app)).toBeUndefined();
    const next = [settings({ a: '1', b: 'charted' })];
    const { stderr } = source === 'preflight' ? { stderr: '' } : await app.upgrade(next);
    if (source === 'pasted error') await lab.helm(4, ['rollback', 'app', '1', '-n', app.namespace]);
    const finding =
      source === 'preflight'
        ? findingOf(await app.preflight(next), CODE)
        : await conflictOf(app, ...(source === 'failure' ? [] : ['--error', stderr]));
    expect((await user.fix(finding)).plan.warnings.join()).toContain('data.b stays "by hand"');
    expect(await app.upgrade(next)).toMatchObject({ code: 0 });
  });

  it('judges an amount that is spelt another way as the server does', async () => {
    const web = (cpu) => deployment('web', {}, { resources: { limits: { cpu } } });
    const app = await releaseOf(4, [web(1)]);
    await edit(app.namespace, web(1), web('500m'));
    expect(summarise(await app.preflight([web(0.5)]))).toEqual([`${CODE} Deployment/web`]);
    expect((await app.upgrade([web(0.5)])).stderr).toContain('.resources.limits.cpu');
  });

  it('is found on an object that only the failed revision has', async () => {
    const app = await releaseOf(4, [configMap('base', {})]);
    const annotations = { 'meta.helm.sh/release-name': 'app', 'meta.helm.sh/release-namespace': app.namespace };
    const labels = { 'app.kubernetes.io/managed-by': 'Helm' };
    await app.create({ ...settings({ a: '1' }), metadata: { name: 'settings', labels, annotations } });
    const next = [configMap('base', {}), settings({ a: '2' })];
    expect((await app.upgrade(next)).stderr).toContain('conflict with "kubectl-create"');
    await user.fix(await conflictOf(app));
    expect(await app.upgrade(next)).toMatchObject({ code: 0 });
  });

  it("raises no alarm over a controller's claim, and leaves it alone", async () => {
    const web = deployment('web', { replicas: 2 });
    const app = await releaseOf(4, [web]);
    await app.edit(web, { spec: { replicas: 5 } }, 'kube-controller-manager');
    expect(await explain(app.namespace, 'app')).toMatchObject({
      code: 0,
      json: { findings: [{ code: CODE, severity: 'info', remedy: null }] },
    });
    await expectRefusal(refusalOf(app, { object: 'Deployment/web' }), 'would take it back', 'out of the chart');
    expect(await app.upgrade([deployment('web', { replicas: 5 })])).toMatchObject({ code: 0 });
    expect(await conflictOf(app)).toBeUndefined();
  });

  it('does not exist client-side, or where nobody else owns a field', async () => {
    const [clientSide, clean] = await Promise.all([3, 4].map((major) => releaseOf(major, [settings({ a: '1' })])));
    await clientSide.edit(settings({}), { data: { a: '2' } });
    expect(await conflictOf(clientSide)).toBeUndefined();
    const object = 'ConfigMap/settings';
    await expectRefusal(refusalOf(clientSide, { object }), 'client-side', 'Run explain');
    await expectRefusal(refusalOf(clean, { object }), 'No other manager', 'upgrade again');
    await expectRefusal(refusalOf(clean, { object, field: 'data.b' }), 'Did you mean data.a?');
    await clean.create(configMap('stranger', { a: '1' }));
    await expectRefusal(refusalOf(clean, { object: 'ConfigMap/stranger' }), 'adopt-object');
  });
});
