import { describe, it } from 'vitest';
import { podLab } from '../../support/lab.js';
import { configMap, secret } from '../../support/objects.js';
import { job, newRelease, titlesOf, uidsOf, user, workload } from './support.js';

const web = (container) => workload('Deployment', { app: 'web' }, {}, container);

describe.concurrent('the fixes that let a deploy through', () => {
  it.for([3, 4])("apply-field swaps a hand-set variable for the chart's, on Helm %i", async (major, { expect }) => {
    const app = await newRelease(major);
    const env = [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'login', key: 'key' } } }];
    const next = [secret({ key: 'made-up-key' }), web({ env })];
    await app.deploy([web()]);
    await app.kubectl('set', 'env', 'deployment/web', 'KEY=by-hand');
    await app.failDeploy(next);
    const field = 'field=spec.template.spec.containers[name=web].env[name=KEY]';
    expect((await user.run('apply-field', app.address, 'object=Deployment/web', field)).warnings).toContain(
      'kubectl-set',
    );
    expect((await app.get('deployment/web')).spec.template.spec.containers[0].env).toEqual(env);
    await app.deploy(next);
  });

  it("update-crd applies the stored chart's CRD, and refuses an older one", async ({ expect }) => {
    const app = await newRelease(3);
    const group = `${app.namespace}.example.com`;
    const crds = (...fields) => {
      const spec = {
        type: 'object',
        properties: Object.fromEntries(fields.map((field) => [field, { type: 'string' }])),
      };
      const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
      const crd = {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `scrapers.${group}` },
        spec: {
          group,
          scope: 'Namespaced',
          names: { kind: 'Scraper', plural: 'scrapers' },
          versions: [{ name: 'v1', served: true, storage: true, schema }],
        },
      };
      return { 'crds/scraper.yaml': JSON.stringify(crd) };
    };
    const scraper = (spec) => [{ apiVersion: `${group}/v1`, kind: 'Scraper', metadata: { name: 'shop' }, spec }];
    await app.installCrds(crds('port'));
    await app.deploy(scraper({ port: 'http' }), [], crds('port'));
    await app.deploy(scraper({ port: 'http', filter: 'team' }), [], crds('port', 'filter'));
    const run = await user.run('update-crd', app.address, `crd=scrapers.${group}`);
    expect(run.plan).toMatchObject({
      privileged: true,
      next: [{ remedies: [{ runbook: 'reapply', inputs: { object: 'Scraper/shop' } }] }],
    });
    const patch = ['patch', `scrapers.${group}/shop`, '--type=merge', '-p', '{"spec":{"filter":"team"}}', '-o=json'];
    await expect.poll(async () => JSON.parse(await app.kubectl(...patch)).spec.filter).toBe('team');

    await app.deploy(scraper({ port: 'http' }), [], crds('port'));
    expect(await user.refusalOf('update-crd', app.address, `crd=scrapers.${group}`)).toContain('lacks v1 spec.filter');
  });

  it('bypass-webhook lets writes past one dead webhook, until it is undone', async ({ expect }) => {
    const app = await newRelease(4);
    await app.deploy([configMap({ mode: 'old' })]);
    const webhook = {
      name: 'check.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { url: 'https://127.0.0.1:1/check' },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': app.namespace } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['configmaps'] }],
    };
    const kind = 'ValidatingWebhookConfiguration';
    const configuration = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind,
      metadata: { name: app.namespace },
      webhooks: [webhook],
    };
    await podLab.kubectl(['create', '-f', '-'], JSON.stringify(configuration));
    const write = () => app.kubectl('label', 'configmap/settings', 'a=b', '--dry-run=server').catch(String);
    await expect.poll(write).toContain('failed calling webhook');

    const object = `object=${kind}/${app.namespace}`;
    expect(await user.refusalOf('bypass-webhook', app.address, object, 'webhook=chek.example.com')).toContain(
      'Did you mean',
    );
    const run = await user.run('bypass-webhook', app.address, object, 'webhook=check.example.com');
    await expect.poll(write).toContain('labeled');
    await user.undo(run);
    await expect.poll(write).toContain('failed calling webhook');
  });

  it("delete-hook deletes a failed hook's Job, and nothing but a hook", async ({ expect }) => {
    const app = await newRelease(3);
    const hook = { 'helm.sh/hook': 'pre-upgrade', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
    const chart = (image) => [configMap({}), job(image, hook)];
    await app.deploy(chart('seed:1'));
    await app.failDeploy(chart('seed:crash'));
    await app.failDeploy(chart('seed:2'));
    expect(await user.refusalOf('delete-hook', app.address, 'object=ConfigMap/settings')).toContain(
      'has no ConfigMap/settings',
    );
    expect(titlesOf(await user.run('delete-hook', app.address, 'object=Job/seed'))).toEqual(['Delete Job/seed']);
    await app.deploy(chart('seed:2'));
  });

  it('cancel-uninstall keeps the release, stops its hook, and says what is gone', async ({ expect }) => {
    const app = await newRelease(4);
    const chart = [configMap({}), secret({}), job('drain:busy', { 'helm.sh/hook': 'pre-delete' })];
    await app.deploy(chart);
    expect(await user.refusalOf('cancel-uninstall', app.address)).toContain('no uninstall to cancel');
    expect(await app.helm('uninstall', 'app', '--timeout=1s')).toMatchObject({ code: 1 });
    await app.kubectl('delete', 'secret/login');
    await app.failDeploy(chart);
    const run = await user.run('cancel-uninstall', app.address);
    expect(titlesOf(run)).toEqual(['Mark revision 1 as deployed', 'Delete Job/seed']);
    expect(run.warnings).toContain('already deleted Secret/login');
    await app.deploy(chart);
  });

  it('clear-failed-install frees the name and keeps the objects, but never for a release that deployed', async ({
    expect,
  }) => {
    const app = await newRelease(4);
    const invalid = configMap({}, 'Not_Valid');
    await app.failDeploy([configMap({}), invalid]);
    await app.failDeploy([configMap({}), invalid]);
    const before = uidsOf([await app.get('configmap/settings')]);
    const install = async () => app.helm('install', 'app', await app.chartOf([configMap({})]));
    expect((await install()).stderr).toContain('still in use');
    await user.run('clear-failed-install', app.address);
    expect(await install()).toMatchObject({ code: 0 });
    expect(uidsOf([await app.get('configmap/settings')])).toEqual(before);
    await app.failDeploy([invalid]);
    expect(await user.refusalOf('clear-failed-install', app.address)).toContain('Revision 1');
  });

  it('restart ends when only new pods are left', async ({ expect }) => {
    const app = await newRelease(3);
    await app.deploy([web()]);
    await app.kubectl('rollout', 'status', 'deployment/web');
    const [old] = uidsOf(await app.pods());
    await user.run('restart', app.address, 'object=Deployment/web');
    const serving = (await app.pods()).filter(({ metadata }) => !metadata.deletionTimestamp);
    expect(uidsOf(serving)).toEqual([expect.not.stringMatching(old)]);
  });

  it('frees a StatefulSet from the broken pod that a rollback cannot replace', async ({ expect }) => {
    const app = await newRelease(4);
    const chart = (image) => [workload('StatefulSet', { app: 'db' }, { replicas: 2 }, { image })];
    const words = ['replace-stuck-pods', app.address, 'object=StatefulSet/web'];
    await app.deploy(chart('db:1'));
    await app.kubectl('rollout', 'status', 'statefulset/web');
    await app.deploy(chart('db:missing'));
    await podLab.podWaiting(app.namespace, 'ImagePullBackOff');
    expect(await user.refusalOf(...words)).toContain('re-created with the same problem');

    await app.deploy(chart('db:1'));
    await app.kubectl('wait', 'statefulset/web', '--for=jsonpath={.status.observedGeneration}=3');
    const [serving] = await app.pods();
    expect(titlesOf(await user.run(...words))).toEqual(['Delete Pod/web-*', expect.stringMatching(/^Wait/)]);
    expect(await app.pods()).toMatchObject([
      { metadata: { uid: serving.metadata.uid } },
      { spec: { containers: [{ image: 'db:1' }] }, status: { phase: 'Running' } },
    ]);
  });
});
