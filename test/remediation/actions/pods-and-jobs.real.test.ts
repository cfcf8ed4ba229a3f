import { join } from 'node:path';
import { describe, it } from 'vitest';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { helmMajors } from '../../../lab/lab.js';
import { startDaemon, waitFor } from '../../../lab/processes.js';
import { kedge, kedgeProgram } from '../../support/kedge.js';
import { podLab } from '../../support/lab.js';
import { cronJob, newRelease, teamMember, user, workload } from './support.js';

describe.concurrent.each(helmMajors)('suspend on Helm %i', (major) => {
  it('says what the next upgrade does, and breaks none', async ({ expect }) => {
    const app = await newRelease(major);
    const objects = [cronJob('unset', 'job:1'), cronJob('set', 'job:1', {}, { suspend: false })];
    const suspend = (name, ...inputs) => user.run('suspend-cronjob', app.address, `object=CronJob/${name}`, ...inputs);
    const states = () => app.kubectl('get', 'cronjobs', 'unset', 'set', '-o=jsonpath={.items[*].spec.suspend}');
    const drift = async () => (await user.command('drift', app.address)).releases[0].drift.map(({ object }) => object);
    await app.deploy(objects);
    expect((await suspend('unset')).warnings).toContain('no helm upgrade resumes CronJob/unset');
    expect((await suspend('set')).warnings).toContain(
      'this is drift, and the next helm upgrade may resume CronJob/set',
    );
    expect(await drift()).toEqual(['CronJob/set']);
    await app.deploy(objects);
    expect(await states()).toBe('true false');
    await suspend('set');
    for (const name of ['unset', 'set']) await suspend(name, 'suspended=false');
    expect([await states(), await drift()]).toEqual(['false false', []]);
    await app.deploy(['unset', 'set'].map((name) => cronJob(name, 'job:1', {}, { suspend: true })));
    expect(await states()).toBe('true true');
  });
});

describe.concurrent('with real controllers', () => {
  it('a resumed CronJob starts the run that it missed, as the plan said', async ({ expect }) => {
    const app = await newRelease(4);
    await app.deploy([cronJob('often', 'job:1', {}, { schedule: '* * * * *', suspend: true })]);
    const past = new Date(Date.now() - 180_000).toISOString().replace(/\.\d+/, '');
    await app.kubectl(
      'patch',
      'cronjob/often',
      '--subresource=status',
      '--type=merge',
      `-p={"status":{"lastScheduleTime":"${past}"}}`,
    );
    const resumedAt = Date.now();
    const run = await user.run('suspend-cronjob', app.address, 'object=CronJob/often', 'suspended=false');
    expect(run.warnings).toContain('Kubernetes starts the last of them at once');
    const [job] = await waitFor('a Job', async () =>
      (await app.get('jobs')).items.length > 0 ? (await app.get('jobs')).items : undefined,
    );
    expect(Number(job.metadata.name.split('-')[1]) * 60_000).toBeLessThan(resumedAt + 60_000);
  });

  it('a pod that a finalizer holds is named in the result, and is not deleted twice', async ({ expect }) => {
    const app = await newRelease(4);
    await app.deploy([workload('Deployment', { app: 'web' })]);
    await app.kubectl('rollout', 'status', 'deployment/web');
    const pod = `Pod/${(await app.pods())[0].metadata.name}`;
    await app.kubectl('patch', pod, '-p={"metadata":{"finalizers":["example.com/hold"]}}');
    const run = await user.run('delete-pod', app.address, `object=${pod}`);
    expect(run.warnings).toContain('stays in Terminating until its finalizer example.com/hold is removed');
    expect(run.result.details).toContain(`Checked: Deployment/web: 1 of 1 pod ready; ${pod} is still terminating.`);
    expect(await user.refusalOf('delete-pod', app.address, `object=${pod}`)).toContain(
      'It is held by the finalizer example.com/hold',
    );
  });

  it('a pod on a node that does not answer is never forced', async ({ expect }) => {
    const app = await newRelease(4);
    const db = workload('StatefulSet', { app: 'db' });
    Object.assign(db.spec.template.spec, { nodeName: app.namespace, terminationGracePeriodSeconds: 1 });
    // No kubelet plays this node, and the cordon keeps other tests' pods off it.
    const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: app.namespace }, spec: { unschedulable: true } };
    await app.deploy([node, db]);
    try {
      await waitFor('the pod', async () => (await app.pods())[0]);
      const run = await user.command('run', 'delete-pod', app.address, 'object=Pod/web-0', 'timeout=3s', '--yes');
      expect(run.plan.warnings).toContainEqual(
        expect.stringContaining('is not ready, so Pod/web-0 stays in Terminating'),
      );
      expect([run.state, run.result.message]).toEqual([
        'needs-attention',
        expect.stringContaining('Pod/web-0 is still terminating'),
      ]);
      expect(await user.refusalOf('delete-pod', app.address, 'object=Pod/web-0')).toMatch(
        /has not confirmed that it stopped.*never forces.*StatefulSet identity/,
      );
    } finally {
      await app.kubectl('delete', 'node', app.namespace);
    }
  });

  it.for([
    ['job:1', 'succeeded', 'complete'],
    ['job:crash', 'needs-attention', 'failed'],
  ])('a Job of %s that is cleared away at once ends %s', async ([image, state, word], { expect }) => {
    const app = await newRelease(4);
    const name = 'a'.repeat(40).concat('.', 'b'.repeat(11));
    const brief = cronJob(name, image);
    brief.spec.jobTemplate.spec.ttlSecondsAfterFinished = 0;
    await app.deploy([brief]);
    const run = await user.command('run', 'run-job', app.address, `object=CronJob/${name}`, '--yes');
    expect([run.state, JSON.stringify(run.result)]).toEqual([state, expect.stringContaining(word)]);
  });

  it('two Jobs of one CronJob run one after the other', async ({ expect }) => {
    const app = await newRelease(4);
    const once =
      '  - {action: run-job, with: {object: CronJob/task}}\n  - {action: wait-for-pods, with: {object: CronJob/task}}\n';
    const team = await teamMember({ twice: `steps:\n${once}${once}` });
    await app.deploy([cronJob('task', 'job:busy-2')]);
    await team.run('twice', app.address);
    const [first, second] = (await app.get('jobs')).items.map(({ status }) => status);
    expect(second.startTime >= first.completionTime).toBe(true);
  });
});

it.concurrent.for([
  ['stays', undefined, 'succeeded', 'complete'],
  ['is cleared away', 0, 'needs-attention', 'Kedge did not start it again'],
])(
  'a run that is killed as it starts a Job that %s starts no second one',
  async ([, ttl, state, words], { expect, onTestFinished }) => {
    const [app, proxy] = await Promise.all([newRelease(4), FaultProxy.start(podLab)]);
    onTestFinished(() => proxy.stop());
    const task = cronJob('task', 'job:1');
    task.spec.jobTemplate.spec.ttlSecondsAfterFinished = ttl;
    await app.deploy([task]);
    const startsJob = ({ method, path, write }) => method === 'POST' && path.includes('/jobs') && write !== undefined;
    proxy.inject(app.namespace, { at: startsJob, effect: 'hold-after' });
    const env = { ...podLab.env, KUBECONFIG: proxy.kubeconfig, KEDGE_CONFIG: '', REDIS_URL: '' };
    const args = [kedgeProgram, 'run', 'run-job', app.address, 'object=CronJob/task', '--yes'];
    const first = startDaemon(process.execPath, args, join(await podLab.folder({}), 'kedge.log'), env);
    const hasEnded = async () =>
      (await app.kubectl('get', 'events', '--field-selector=reason=Completed', '-o=name')) &&
      (await app.get('jobs')).items.length === (ttl ?? 1);
    await waitFor("the Job's end", hasEnded).finally(() => first.stop('SIGKILL'));

    const [{ id }] = (await user.command('runs', '-n', app.namespace)).runs;
    const { json } = await kedge(['resume', id, '-n', app.namespace, '--yes', '-o', 'json'], { env });
    expect([json.state, JSON.stringify(json.result)]).toEqual([state, expect.stringContaining(words)]);
    expect(proxy.requests.filter(startsJob)).toHaveLength(1);
  },
);
