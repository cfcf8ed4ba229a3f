import { describe, it } from 'vitest';
import { podLab } from '../../support/lab.js';
import { secret, service } from '../../support/objects.js';
import { job, newRelease, titlesOf, uidsOf, user, workload } from './support.js';

const database = (storage, claim = {}, labels = { app: 'db' }, spec = {}) =>
  workload('StatefulSet', labels, {
    volumeClaimTemplates: [
      {
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, ...claim },
      },
    ],
    ...spec,
  });
const ready = (app, object) => app.kubectl('rollout', 'status', object);

describe.concurrent('recreate', () => {
  it('gives a Deployment a new selector while its old pods serve, and keeps a count that the chart leaves out', async ({
    expect,
  }) => {
    const app = await newRelease(4);
    const chart = (labels) => [workload('Deployment', labels), service({ type: 'ClusterIP', selector: labels })];
    const next = chart({ app: 'web', controller: 'main' });
    await app.deploy(chart({ app: 'web', component: 'main' }));
    await app.kubectl('scale', 'deployment/web', '--replicas=2');
    await ready(app, 'deployment/web');
    await app.failDeploy(next);

    const run = await user.run('recreate', app.address, 'object=Deployment/web');
    expect(titlesOf(run)).toEqual([
      'Update Pod/web-*',
      'Update Pod/web-*',
      'Recreate Deployment/web',
      expect.stringMatching(/^Wait/),
      'Delete ReplicaSet/web-*',
    ]);
    expect(run.plan.next.at(-1).remedies).toMatchObject([{ runbook: 'finish-upgrade' }]);
    await expect(user.undo(run)).rejects.toThrow('cannot be undone');
    await app.deploy(next);
    expect(await app.get('deployment/web')).toMatchObject({ spec: { replicas: 2 }, status: { availableReplicas: 2 } });
    await expect
      .poll(async () => (await app.pods()).map(({ metadata }) => metadata.labels.component))
      .toEqual([undefined, undefined]);
  });

  it('leaves the old pods serving when the new ones crash, and says why', async ({ expect }) => {
    const app = await newRelease(4);
    await app.deploy([workload('Deployment', { app: 'old' })]);
    await ready(app, 'deployment/web');
    const serving = uidsOf(await app.pods());
    await app.failDeploy([workload('Deployment', { app: 'new' }, {}, { image: 'web:crash' })]);
    const { state, result } = await user.command('run', 'recreate', app.address, 'object=Deployment/web', '--yes');
    expect([state, result.message]).toEqual(['needs-attention', expect.stringContaining('CrashLoopBackOff')]);
    expect(result.details).toContainEqual(expect.stringMatching(/^Not done: Delete ReplicaSet/));
    const old = (await app.pods()).filter(
      ({ metadata }) => metadata.labels.app === 'old' && !metadata.deletionTimestamp,
    );
    expect(uidsOf(old)).toEqual(serving);
    expect(old[0].status.containerStatuses[0].ready).toBe(true);
  });

  it('stops the old pods first where two must not run at once', async ({ expect }) => {
    const app = await newRelease(3);
    const single = (labels) => [workload('Deployment', labels, { strategy: { type: 'Recreate' } })];
    await app.deploy(single({ app: 'old' }));
    await ready(app, 'deployment/web');
    await app.failDeploy(single({ app: 'new' }));
    expect((await user.run('recreate', app.address, 'object=Deployment/web')).warnings).toContain('Downtime');
    expect((await app.pods()).map(({ metadata }) => metadata.labels.app)).toEqual(['new']);
  });

  it.for([3, 4])("grows a StatefulSet's claims and keeps its pods, on Helm %i", async (major, { expect }) => {
    const app = await newRelease(major);
    const spec = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } };
    const [small, large] = ['8Gi', '32Gi'].map((size) => [database(size, {}, undefined, spec)]);
    await app.deploy(small);
    await ready(app, 'statefulset/web');
    const before = uidsOf([...(await app.pods()), await app.get('pvc/data-web-0')]);
    await app.failDeploy(large);
    const run = await user.run('recreate', app.address, 'object=StatefulSet/web');
    expect(run.plan.steps.slice(0, 2)).toMatchObject([
      { object: 'PersistentVolumeClaim/data-web-0', irreversible: true },
      { title: 'Recreate StatefulSet/web', irreversible: true },
    ]);
    await app.deploy(large);
    const claim = await app.get('pvc/data-web-0');
    expect(claim.spec.resources.requests.storage).toBe('32Gi');
    expect(claim.metadata.deletionTimestamp).toBeUndefined();
    expect(uidsOf([...(await app.pods()), claim])).toEqual(before);
  });

  it('has a StatefulSet with a new selector adopt the old pods', async ({ expect }) => {
    const app = await newRelease(4);
    await app.deploy([database('1Gi')]);
    await ready(app, 'statefulset/web');
    await app.failDeploy([database('1Gi', {}, { app: 'ledger' })]);
    const run = await user.run('recreate', app.address, 'object=StatefulSet/web');
    expect(titlesOf(run).slice(0, 2)).toEqual(['Update Pod/web-*', 'Recreate StatefulSet/web']);
    expect((await app.get('statefulset/web')).status).toMatchObject({ readyReplicas: 1, updatedReplicas: 1 });
  });

  it('refuses what would lose data, or needs no deletion', async ({ expect }) => {
    const app = await newRelease(3);
    const fixed = (size) => database(size, { storageClassName: 'fixed' });
    const refusal = (object) => user.refusalOf('recreate', app.address, `object=${object}`);
    const others = [service({ type: 'ClusterIP' }), secret({ key: 'value' })];
    await app.deploy([fixed('8Gi'), ...others]);
    await ready(app, 'statefulset/web');
    expect(await refusal('StatefulSet/web')).toContain('is deployed');
    await app.failDeploy([fixed('4Gi'), service({ type: 'ClusterIP', clusterIP: 'None' }), others[1]]);
    expect(await refusal('StatefulSet/web')).toContain('cannot shrink');
    expect(await refusal('Service/web')).toContain('does not delete Service/web');
    expect(await refusal('Secret/login')).toContain('no need to delete it');
    await app.failDeploy([fixed('16Gi')]);
    expect(await refusal('StatefulSet/web')).toContain('must allow expansion');
    await app.failDeploy([workload('StatefulSet', { app: 'db' })]);
    expect(await refusal('StatefulSet/web')).toContain('would start without their data');
  });

  it('runs a Job again, but stops a running one only when told to', async ({ expect }) => {
    const app = await newRelease(4);
    await app.deploy([job('seed:busy')]);
    await expect.poll(async () => (await app.pods())[0]?.status.phase).toBe('Running');
    await app.failDeploy([job('seed:2')]);
    expect(await user.refusalOf('recreate', app.address, 'object=Job/seed')).toContain('evenIfRunning=true');
    expect((await user.run('recreate', app.address, 'object=Job/seed', 'evenIfRunning=true')).warnings).toContain(
      'runs again',
    );
    await app.deploy([job('seed:2')]);
    await expect.poll(async () => (await app.get('job/seed')).status.succeeded).toBe(1);
  });

  it("changes a Secret's type and a roleRef, and keeps keys that someone else added", async ({ expect }) => {
    const app = await newRelease(4);
    const chart = (type, role) => [
      { ...secret({ username: 'shop', password: 'made-up-password' }), type },
      {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'RoleBinding',
        metadata: { name: 'web' },
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: role },
      },
    ];
    const next = chart('kubernetes.io/basic-auth', 'writer');
    await app.deploy(chart('Opaque', 'reader'));
    await app.kubectl('patch', 'secret/login', '-p', '{"stringData":{"token":"made-up-token"}}');
    await app.failDeploy(next);
    const run = await user.run('recreate', app.address, 'object=Secret/login');
    expect(JSON.stringify(run)).not.toMatch(/made-up|bWFkZS11c/);
    await user.run('recreate', app.address, 'object=RoleBinding/web');
    await app.deploy(next);
    expect(Object.keys((await app.get('secret/login')).data)).toEqual(['password', 'token', 'username']);
  });

  it('puts the old object back if the server refuses the new one after all', async ({ expect }) => {
    const app = await newRelease(3);
    const { namespace } = app;
    await app.deploy([secret({ username: 'shop' })]);
    await app.failDeploy([{ ...secret({ username: 'shop' }), type: 'kubernetes.io/basic-auth' }]);
    // It passes the dry run, which uses another name.
    const policy = {
      matchConstraints: {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
      },
      validations: [{ expression: "!object.metadata.name.startsWith('login') || object.type == 'Opaque'" }],
    };
    const items = Object.entries({
      ValidatingAdmissionPolicy: policy,
      ValidatingAdmissionPolicyBinding: { policyName: namespace, validationActions: ['Deny'] },
    }).map(([kind, spec]) => ({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind,
      metadata: { name: namespace },
      spec,
    }));
    await podLab.kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    const probe = () =>
      app.kubectl('create', 'secret', 'generic', 'login2', '--type=other', '--dry-run=server').catch(String);
    await expect.poll(probe).toContain('denied');

    const run = await user.command('run', 'recreate', app.address, 'object=Secret/login', '--yes');
    expect(run).toMatchObject({
      state: 'reverted',
      result: { details: [expect.stringContaining('created again as it was before')] },
    });
    expect(await app.get('secret/login')).toMatchObject({ type: 'Opaque', data: { username: btoa('shop') } });
  });
});
