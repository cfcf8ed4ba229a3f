import { beforeAll, describe, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { podLab } from '../../support/lab.js';
import { newRelease, workload } from '../actions/support.js';
import { inspect } from './support.js';

const PASSWORD = 'hunter2-Zq81x';
const named = (name, object) => ({ ...object, metadata: { name } });
let app, look, crashing;

beforeAll(async () => {
  app = await newRelease(4);
  look = (name, parameters, access) => inspect(podLab.plane.kubeconfig, app.address, name, parameters, access);
  const lines = Array.from({ length: 200 }, (_, index) => `line ${index} ${'of a long log '.repeat(9)}`);
  await podLab.setLog(app.namespace, 'web-', [...lines, `fatal: cannot log in with ${PASSWORD}\n`].join('\n'));
  await app.deploy([
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { key: PASSWORD } },
    named('cache', workload('Deployment', { app: 'cache' })),
    workload('Deployment', { app: 'web' }, { replicas: 2 }, { image: 'web:2-crash' }),
  ]);
  await app.kubectl('run', 'stranger', '--image=other:missing', '--labels=app=web');
  crashing = (await podLab.podWaiting(app.namespace, 'CrashLoopBackOff')).metadata.name;
  await waitFor('the event of the back-off', () =>
    app.kubectl('get', 'events', '--field-selector=reason=BackOff', '-o=name'),
  );
});

describe.concurrent('a release with a crash loop', () => {
  it('has its failing workload first, and no pod that only shares its labels', async ({ expect }) => {
    const text = await look('pods');
    expect(text).toMatch(/^Deployment\/web: 0 of 2 pods ready\nContainer web keeps crashing with exit code 1/);
    expect(text).toContain(crashing);
    expect(text).toContain('Deployment/cache: 1 of 1 pod ready');
    expect(text).not.toContain('stranger');
  });

  it('has its own warnings first', async ({ expect }) => {
    const text = await look('events');
    expect(text).toMatch(/^Warning events, newest first\n {2}- BackOff · Pod\/web-/);
    expect(text).not.toContain('stranger');
    expect(await look('events', { object: 'Deployment/cache' })).toMatch(/^No warning events\.\n[^]*for one hour/);
  });

  it('shows the end of the log that crashed, masked and bounded', async ({ expect }) => {
    const text = await look('logs', { lines: 100 });
    expect(text).toMatch(/That run ended with exit code 1\.[^]*fatal: cannot log in with \(masked\)\n/);
    expect(text.length).toBeLessThan(4000);
    expect(await look('logs', { object: `Pod/${crashing}`, lines: 1 })).not.toContain('line 199');
    expect(await look('logs', { container: 'wbe' })).toContain('Deployment/web has no container wbe. It has web.');
  });

  it.for([
    [{ readsLogs: false }, 'allowLogs is not set'],
    [{ readsLogs: false, readsFreeText: false }, 'hideFreeText is set'],
  ])('shows no log with %j', async ([access, why], { expect }) => {
    const text = (await look('logs', {}, access)) + (await look('findings', {}, access));
    expect(text).toContain(
      `since ${why} for this environment. In a terminal, run:\n  kubectl logs -n ${app.namespace} web-`,
    );
    expect(text).not.toContain('cannot log in');
  });

  it('gives the findings, also to a runbook that runs on one of its pods', async ({ expect }) => {
    const ofPod = inspect(podLab.plane.kubeconfig, `${app.namespace}/Pod/${crashing}`, 'findings');
    for (const text of [await look('findings'), await ofPod]) {
      expect(text).toContain('workload-failing');
      expect(text).not.toContain(PASSWORD);
    }
    expect(await look('findings', { object: 'Secret/login' })).toContain(
      'No finding names Secret/login, but its release has',
    );
    expect(await inspect(podLab.plane.kubeconfig, `${app.namespace}/Pod/stranger`, 'findings')).toMatch(
      /found no release that Pod\/stranger belongs to[^]*cannot pull image/,
    );
  });

  it('names what it may not read, and what is not there', async ({ expect }) => {
    const rules = [
      { apiGroups: ['', 'apps'], resources: ['secrets', 'configmaps', 'deployments'], verbs: ['get', 'list'] },
    ];
    const account = await podLab.account(rules, [app.namespace]);
    const as = (name) => inspect(account, app.address, name);
    expect(await as('pods')).toContain('That is only what its status says. Kedge could not list its pods.');
    expect(await as('logs')).toContain('Kedge could not list the pods of Deployment/web.');
    expect(await as('events')).toMatch(/^Not read: The events in .*Missing permission .* list events/);
    expect(await look('logs', { object: 'Pod/stranger' })).toMatch(/^Not read: No workload of .* owns Pod\/stranger/);
    expect(await look('pods', { object: 'Pod/gone' })).toContain('Pod/gone is not in the cluster');
    expect(await look('pods', { object: 'Secret/login' })).toContain('Secret/login is no Deployment');
  });
});
