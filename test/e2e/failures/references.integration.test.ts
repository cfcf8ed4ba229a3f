import { describe, it } from 'vitest';
import { newRelease, user, workload } from '../../remediation/actions/support.js';
import { configMap, service } from '../../support/objects.js';

function chart({ selects = 'web', target = 'http', mode = 'old' } = {}) {
  const container = {
    ports: [{ name: 'http', containerPort: 8080 }],
    envFrom: [{ configMapRef: { name: 'settings' } }],
  };
  return [
    configMap({ mode }),
    workload('Deployment', { app: 'web' }, {}, container),
    service({ type: 'ClusterIP', selector: { app: selects }, ports: [{ name: 'http', port: 80, targetPort: target }] }),
    service({ type: 'ClusterIP', selector: { cluster: 'of-an-operator' } }, { name: 'database' }),
  ];
}

async function running(major) {
  const app = await newRelease(major);
  await app.deploy(chart());
  await app.kubectl('rollout', 'status', 'deployment/web');
  const endpoints = async () => {
    const { items } = await app.get('endpointslices');
    const slices = items.filter(({ metadata, ports }) => metadata.name.startsWith('web-') && ports?.length);
    return slices.flatMap((slice) => slice.endpoints ?? []).length;
  };
  const problems = async () => (await user.explain(app.address)).findings.filter(({ severity }) => severity !== 'info');
  return { ...app, endpoints, problems };
}

describe.concurrent('objects that no longer reach their pods', () => {
  it.for([
    [3, { selects: 'shop' }],
    [4, { target: 'https' }],
  ])('finds and mends a Service that an upgrade on Helm %i cut off with %o', async ([major, change], { expect }) => {
    const app = await running(major);
    await app.deploy(chart(change));
    await expect.poll(app.endpoints).toBe(0);
    const findings = await app.problems();
    expect(findings).toMatchObject([
      { code: 'service-unreachable', outage: true, cause: expect.stringContaining('Revision 2 changed') },
    ]);
    await user.fix(findings[0]);
    await expect.poll(app.endpoints).toBe(1);
    expect(await app.problems()).toEqual([]);
  });

  it('says that a Secret is gone from under ready pods', async ({ expect }) => {
    const app = await newRelease(3);
    await app.kubectl('create', 'secret', 'generic', 'login');
    await app.deploy([workload('Deployment', { app: 'web' }, {}, { envFrom: [{ secretRef: { name: 'login' } }] })]);
    await app.kubectl('rollout', 'status', 'deployment/web');
    expect((await user.explain(app.address)).codes).toEqual([]);
    await app.kubectl('delete', 'secret', 'login');
    expect(await user.explain(app.address)).toMatchObject({ codes: ['reference-missing'], exitCode: 0 });
  });

  it('finds a setting that the pods never loaded, until they are restarted', async ({ expect }) => {
    const app = await running(4);
    const [pod] = await app.pods();
    // Kubernetes keeps whole seconds, so the change must fall in a later one than the start.
    const started = Date.parse(pod.status.containerStatuses[0].state.running.startedAt);
    await expect.poll(Date.now).toBeGreaterThan(started + 1000);
    await app.deploy(chart({ mode: 'new' }));
    const findings = await app.problems();
    expect(findings).toMatchObject([{ code: 'config-not-loaded', cause: expect.stringContaining('in revision 2') }]);
    await user.fix(findings[0]);
    expect(await app.problems()).toEqual([]);
  });
});
