import { randomBytes } from 'node:crypto';
import { describe, it } from 'vitest';
import { says } from '../../analysis/explain/diagnoses/table.js';
import { job, newRelease, user, workload } from '../../remediation/actions/support.js';
import { podLab } from '../../support/lab.js';
import { configMap, secret } from '../../support/objects.js';

const PASSWORD = 'tr0ub4dor-and-three';

const settings = configMap({ mode: 'fast' });
const hook = (event, image, policy) => job(image, { 'helm.sh/hook': event, 'helm.sh/hook-delete-policy': policy });
const web = (image) => workload('Deployment', { app: 'web' }, {}, { image });

/** Release `app`, and what Kedge says of it above `info`. */
async function stage(major, expect) {
  const app = await newRelease(major);
  async function explain(error) {
    const { findings, unchecked } = await user.explain(app.address, ...(error ? ['--error', error] : []));
    expect(unchecked).toEqual([]);
    const shown = findings.filter(({ severity }) => severity !== 'info');
    return shown.map((finding) => ({ ...finding, evidence: finding.evidence.join('\n') }));
  }
  async function errorOf(...args) {
    const { code, stderr } = await app.helm(...args);
    expect(code).toBe(1);
    return stderr;
  }
  const failUpgrade = async (objects, flags = [], files = {}) =>
    errorOf('upgrade', 'app', await app.chartOf(objects, files), '--disable-openapi-validation', ...flags);
  return { ...app, explain, errorOf, failUpgrade };
}

describe.concurrent('hooks', () => {
  it.for([3, 4])('says why a hook failed, and clears the Job that it left, on Helm %i', async (major, { expect }) => {
    const app = await stage(major, expect);
    const chart = (image) => [secret({ password: PASSWORD }), hook('pre-upgrade', image, 'hook-succeeded')];
    await podLab.setLog(app.namespace, 'seed', `cannot log in with ${PASSWORD}\n`);
    await app.deploy(chart('seed:1'));

    expect(await app.explain(await app.failUpgrade(chart('seed:crash-3')))).toMatchObject([
      { code: 'hook-failed', cause: says('Job/seed', 'exit code 3'), evidence: says('cannot log in with (masked)') },
    ]);
    const blocked = await app.explain(await app.failUpgrade(chart('seed:2')));
    expect(blocked).toMatchObject([{ code: 'hook-blocked', remedy: { runbook: 'delete-hook' }, alternatives: [] }]);
    await user.fix(blocked[0]);
    await app.deploy(chart('seed:2'));
    expect(await app.explain()).toEqual([]);
  });

  it('finds the hook of an install that was undone and left no record', async ({ expect }) => {
    const app = await stage(4, expect);
    const chart = await app.chartOf([settings, hook('post-install', 'seed:oom')]);
    expect(await app.explain(await app.errorOf('install', 'app', chart, '--rollback-on-failure'))).toMatchObject([
      { code: 'hook-failed', release: null, cause: says('Job/seed', 'OOMKilled'), advice: says('memory limit') },
    ]);
  });
});

describe.concurrent('release states', () => {
  it('cancels an uninstall that stopped at its hook', async ({ expect }) => {
    const app = await stage(3, expect);
    const chart = [settings, hook('pre-delete', 'seed:crash')];
    await app.deploy(chart);
    await app.errorOf('uninstall', 'app');
    const error = await app.failUpgrade(chart, ['--install']);

    const stuck = await app.explain(error);
    expect(stuck).toMatchObject([{ code: 'stuck-uninstalling', cause: says('pre-delete hook Job/seed', 'failed') }]);
    await user.fix(stuck[0]);
    expect(await app.explain(error)).toMatchObject([{ summary: says('does not show this error now') }]);
    await app.deploy(chart);
  });

  it('names the finalizer that an uninstall waited for, and the history that it kept', async ({ expect }) => {
    const app = await stage(4, expect);
    await app.deploy([{ ...settings, metadata: { ...settings.metadata, finalizers: ['example.com/hold'] } }]);
    const error = await app.errorOf('uninstall', 'app', '--keep-history', '--wait', '--timeout=2s');
    expect(await app.explain(error)).toMatchObject([
      { code: 'stuck-uninstalling', evidence: says('ConfigMap/settings', 'example.com/hold') },
    ]);
    expect(await app.explain(await app.failUpgrade([settings]))).toMatchObject([
      { code: 'release-uninstalled', advice: says('upgrade --install') },
    ]);
  });

  it('frees the name of a failed install, and never that of a deployed release', async ({ expect }) => {
    const app = await stage(4, expect);
    const chart = await app.chartOf([settings]);
    await app.failDeploy([settings, hook('post-install', 'seed:crash')]);
    const error = await app.errorOf('install', 'app', chart);

    await user.fix((await app.explain(error)).find(({ code }) => code === 'name-in-use'));
    expect(await app.helm('install', 'app', chart)).toMatchObject({ code: 0 });
    expect(await app.explain(error)).toMatchObject([{ code: 'name-in-use', remedy: null }]);
  });

  it('explains the hook failure that --atomic rolled back', async ({ expect }) => {
    const app = await stage(3, expect);
    await app.deploy([settings]);
    const error = await app.failUpgrade([settings, hook('pre-upgrade', 'seed:oom')], ['--atomic']);
    expect(await app.explain(error)).toMatchObject([
      { code: 'hook-failed', summary: says('rolled back in revision 3'), cause: says('OOMKilled'), remedy: null },
    ]);
    expect(await user.explain(app.address)).toMatchObject({
      exitCode: 0,
      findings: [{ code: 'rolled-back', severity: 'info', cause: says('Job/seed', 'OOMKilled') }],
    });
  });

  it('explains a timeout from its events, once the rollback has removed the pods', async ({ expect }) => {
    const app = await stage(3, expect);
    await app.deploy([web('web:1')]);
    const error = await app.failUpgrade([web('web:missing')], ['--wait', '--timeout=1s']);
    await podLab.podWaiting(app.namespace, 'ImagePullBackOff');
    // The records are those of --atomic, whose rollback would have only that second too.
    expect(await app.helm('rollback', 'app', '1')).toMatchObject({ code: 0 });
    await app.kubectl('rollout', 'status', 'deployment/web');
    await expect
      .poll(() => app.explain(error))
      .toMatchObject([{ code: 'rolled-back', evidence: says('Failed to pull image', 'from web:1 to web:missing') }]);
  });

  it('gets past a rollback that cannot find an object which is there', async ({ expect }) => {
    const app = await stage(3, expect);
    await app.deploy([settings]);
    await app.failDeploy([hook('pre-upgrade', 'seed:crash')]);
    const failed = await app.explain(await app.errorOf('rollback', 'app', '1'));
    expect(failed).toMatchObject([{ code: 'rollback-failed', subject: 'ConfigMap/settings' }]);
    await user.fix(failed[0]);
    expect(await app.explain()).toEqual([]);
  });

  it('names the file that fills a record', async ({ expect }) => {
    const app = await stage(4, expect);
    const noise = (bytes) => randomBytes(bytes).toString('base64');
    await app.deploy([settings], [], { 'dump.txt': noise(200_000) });
    expect(await app.explain(await app.failUpgrade([settings], [], { 'dump.txt': noise(900_000) }))).toMatchObject([
      { code: 'record-too-large', evidence: says('file dump.txt') },
    ]);
  });
});

describe.concurrent('pasted errors', () => {
  it.for([3, 4])('reads what Helm %i says of templates and values', async (major, { expect }) => {
    const app = await stage(major, expect);
    const files = { 'values.yaml': 'metrics: {port: 80}', 'templates/port.yaml': '# {{ .Values.metrics.port }}' };
    expect(await app.explain(await app.failUpgrade([settings]))).toMatchObject([
      { code: 'release-missing', release: null },
    ]);
    await app.deploy([settings], ['--set=old=1']);
    expect(await app.explain(await app.failUpgrade([settings], ['--reuse-values'], files))).toMatchObject([
      { code: 'template-error', cause: says('no metrics'), advice: says('--reset-then-reuse-values') },
    ]);
    const schema = { 'values.schema.json': '{"type": "object", "additionalProperties": false}' };
    expect(await app.explain(await app.failUpgrade([settings], [], schema))).toMatchObject([
      { code: 'values-error', evidence: says('Revision 1 was supplied old') },
    ]);
  });

  it('stops advising to adopt an object once it is adopted', async ({ expect }) => {
    const app = await stage(4, expect);
    await app.deploy([secret({ password: PASSWORD })]);
    await app.kubectl('create', 'configmap', 'settings');
    const error = await app.failUpgrade([settings]);
    await user.fix((await app.explain(error))[0]);
    expect(await app.explain(error)).toMatchObject([
      { code: 'not-adoptable', summary: says('does not show this error now'), remedy: null, advice: 'Deploy again.' },
    ]);
  });
});
