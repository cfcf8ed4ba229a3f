import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { startDaemon } from '../../../lab/processes.js';
import { configMap, readOnly } from '../../analysis/drift/support.js';
import { runbookText } from '../../support/files.js';
import { kedge, kedgeProgram } from '../../support/kedge.js';
import { podLab } from '../../support/lab.js';
import { installShop } from '../../support/shop.js';
import { terminalUser } from '../../support/terminal-user.js';
import { newRelease, user, workload } from '../actions/support.js';

const web = (image, container, kind = 'Deployment') => workload(kind, { app: 'web' }, {}, { image, ...container });
const db = (image) => web(image, {}, 'StatefulSet');

async function releaseWithPods() {
  const app = await newRelease(4);
  const read = (path, ...what) => app.kubectl('get', ...what, `-o=jsonpath={${path}}`);
  return {
    ...app,
    deploy: (...objects) => app.deploy(objects),
    rolledOut: (object = 'deployment/web') => app.kubectl('rollout', 'status', object),
    image: () => read('.spec.template.spec.containers[0].image', 'deployment/web'),
    statuses: async () => (await read('.items[*].metadata.labels.status', 'secrets', '-l', 'owner=helm')).split(' '),
    run: (runbook, ...inputs) => user.command('run', runbook, app.address, ...inputs, '--yes'),
  };
}

describe.concurrent('a fix that changes pods', () => {
  it('rolls back past crashing pods, and says that the new ones are ready', async ({ expect }) => {
    const app = await releaseWithPods();
    await app.deploy(web('web:1'));
    await app.deploy(web('web:2-crash'));
    await podLab.podWaiting(app.namespace, 'CrashLoopBackOff');
    expect(await app.run('rollback', 'to=1')).toMatchObject({
      state: 'succeeded',
      result: {
        message: expect.stringContaining(
          'Applied and verified as revision 3. Kedge checked the pods of Deployment/web',
        ),
        details: expect.arrayContaining(['Checked: Deployment/web: 1 of 1 pod ready.']),
      },
    });
  });

  it('keeps a rollback whose pods cannot start, names the reason, and can still undo it', async ({ expect }) => {
    const app = await releaseWithPods();
    await app.deploy(web('web:1-missing'));
    await app.deploy(web('web:2-crash'));
    await podLab.podWaiting(app.namespace, 'CrashLoopBackOff');
    const run = await app.run('rollback', 'to=1');
    expect([run.state, run.exitCode]).toEqual(['needs-attention', 1]);
    expect(run.result.message).toMatch(/^Applied as revision 3\. .* cannot pull image web:1-missing.* rollback stays/);
    expect(run.result.commands.join()).not.toContain('undo');
    expect([await app.image(), await app.statuses()]).toEqual([
      'web:1-missing',
      ['superseded', 'superseded', 'deployed'],
    ]);
    const undo = await user.command('undo', run.id, '-n', app.namespace, '--dry-run');
    expect(undo.plan.warnings).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^This brings the incident back: .* rolled back from/),
        'Before that run, not all pods of Deployment/web were ready.',
        'The run that this reverses warned: Data and migrations are not rolled back.',
      ]),
    );
    expect(undo.plan.steps.at(-1).title).toBe('Wait up to 300 s for the pods of Deployment/web');
  });

  it('says that a StatefulSet is stuck on its broken old pod, and the command that it gives frees it', async ({
    expect,
  }) => {
    const app = await releaseWithPods();
    await app.deploy(db('db:1'));
    await app.rolledOut('statefulset/web');
    await app.deploy(db('db:2-crash'));
    await podLab.podWaiting(app.namespace, 'CrashLoopBackOff');
    const { state, result } = await app.run('rollback', 'to=1');
    expect([state, result.message]).toEqual(['needs-attention', expect.stringContaining('still has the old template')]);
    const freed = await user.command(...result.commands[0].split(' ').slice(1), '--yes');
    expect(freed.result.details).toContain('Checked: StatefulSet/web: 1 of 1 pod ready.');
  });

  it('does not judge a restored ConfigMap by the failure from before it', async ({ expect }) => {
    const app = await releaseWithPods();
    const env = [{ name: 'MODE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'mode' } } }];
    await app.deploy(configMap('settings', { mode: 'safe' }), web('web:1', { env }));
    await app.deploy(configMap('settings', { other: 'safe' }), web('web:1', { env }));
    await app.kubectl('delete', 'pods', '--all');
    const { metadata } = await podLab.podWaiting(app.namespace, 'CreateContainerConfigError');
    await expect.poll(() => Date.now() - Date.parse(metadata.creationTimestamp)).toBeGreaterThan(1000);
    const { state, plan } = await app.run('rollback', 'to=1');
    expect([state, plan.next.at(-1).remedies[0].runbook]).toEqual(['succeeded', 'restart']);
  });

  it('takes back a reapply that breaks pods which were ready', async ({ expect }) => {
    const app = await releaseWithPods();
    await app.deploy(web('web:1-crash'));
    await app.kubectl('set', 'image', 'deployment/web', 'web=web:hotfix');
    await app.rolledOut();
    const { state, result } = await app.run('reapply', 'object=Deployment/web');
    expect([state, result.message]).toEqual([
      'reverted',
      expect.stringMatching(/exit code 1.*was ready before the run/),
    ]);
    expect(await app.image()).toBe('web:hotfix');
  });

  it('shows progress with no pending revision, and after a kill goes on waiting', async ({ expect }) => {
    const app = await releaseWithPods();
    const gated = web('web:1');
    gated.spec.template.spec.schedulingGates = [{ name: 'example.com/hold' }];
    await app.deploy(gated);
    await app.deploy(web('web:2'));
    const env = { ...podLab.env, KEDGE_CONFIG: '', REDIS_URL: '' };
    const log = join(await podLab.folder({}), 'kedge.log');
    const first = startDaemon(
      process.execPath,
      [kedgeProgram, 'run', 'rollback', app.address, 'to=1', '--yes'],
      log,
      env,
    );
    await expect
      .poll(() => readFile(log, 'utf8'))
      .toContain('Waiting for Deployment/web')
      .finally(() => first.stop('SIGKILL'));
    expect(await app.statuses()).toEqual(['superseded', 'superseded', 'deployed']);

    const [{ id }] = (await user.command('runs', '-n', app.namespace)).runs;
    const resumed = kedge(['resume', id, '-n', app.namespace, '--yes', '-o', 'json'], { env });
    const held = await expect
      .poll(() => heldPods(app.namespace))
      .toHaveLength(1)
      .then(() => heldPods(app.namespace));
    await app.kubectl('patch', 'pod', held[0], '--type=json', '-p', '[{"op":"remove","path":"/spec/schedulingGates"}]');
    const { state, log: lines } = (await resumed).json;
    expect([state, lines.filter(({ text }) => text.startsWith('Marked')).length]).toEqual(['succeeded', 1]);
  });

  it('waits at 0 replicas until the last pod has stopped, and undoes with the same wait', async ({ expect }) => {
    const steps = ['scale, with: {object: Deployment/web, replicas: 0}', 'wait, with: {object: Deployment/web}'];
    const text = runbookText('stop', `steps:\n${steps.map((step) => `  - {action: ${step}}\n`).join('')}`);
    const [app, folder] = await Promise.all([releaseWithPods(), podLab.folder({ 'stop.yaml': text })]);
    const team = terminalUser({ kubeconfig: podLab.plane.kubeconfig, runbookFolders: [folder] });
    await app.deploy(web('web:linger-3'));
    await app.rolledOut();
    const run = await team.run('stop', app.address);
    expect([run.state, await podLab.pods(app.namespace)]).toEqual(['succeeded', []]);
    const undone = await team.undo(run);
    expect(undone.result.details).toContain('Checked: Deployment/web has rolled out.');
  });

  it('says that it did not check pods which it may not list', async ({ expect }) => {
    const app = await releaseWithPods();
    const rules = [
      { apiGroups: ['', 'apps'], resources: ['secrets', 'deployments', 'events'], verbs: ['*'] },
      { ...readOnly[0], apiGroups: ['autoscaling'] },
    ];
    const [kubeconfig] = await Promise.all([podLab.account(rules), app.deploy(web('web:1'))]);
    await app.deploy(web('web:2'));
    const { result } = await terminalUser({ kubeconfig }).run('rollback', app.address, 'to=1');
    expect(result.message).toBe('Applied as revision 3. The pods of Deployment/web were not checked.');
    expect(result.details.at(-1)).toMatch(/^With permission to list pods/);
  });

  it.for(['rollback', 'rollback@1.0.0'])(
    'does not hang or say "verified" in %s without controllers',
    async (runbook, { expect }) => {
      const shop = await installShop();
      await shop.upgrade('image=web:2');
      const { result } = await terminalUser().run(runbook, shop.release, 'to=1');
      expect(result.message).toBe('Applied as revision 3. The pods of Deployment/web were not checked.');
    },
  );
});

async function heldPods(namespace) {
  return (await podLab.pods(namespace)).filter(({ spec }) => spec.schedulingGates).map(({ metadata }) => metadata.name);
}
