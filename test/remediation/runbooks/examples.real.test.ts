import { beforeAll, describe, it } from 'vitest';
import { writeConfig } from '../../../lab/bot.js';
import { waitFor } from '../../../lab/processes.js';
import { projectRoot } from '../../../lab/tools.js';
import { podLab } from '../../support/lab.js';
import { openTerminal } from '../../support/terminal.js';
import { cronJob, newRelease, workload } from '../actions/support.js';

const [CONFIRM, MANUAL] = ['[y/N]', 'Type done or abort'];
let env;

beforeAll(async () => {
  const config = { version: 1, runbookFolders: [`${projectRoot}/runbooks/examples`] };
  env = { ...podLab.env, KEDGE_CONFIG: await writeConfig(podLab, config) };
});

async function deployed(major, image, ...others) {
  const app = await newRelease(major);
  await app.deploy([workload('Deployment', { app: 'web' }, { replicas: 2 }, { image }), ...others]);
  if (!image.includes('crash')) await app.kubectl('rollout', 'status', 'deployment/web');
  return { ...app, run: (runbook, ...inputs) => openTerminal(['run', runbook, app.address, ...inputs], env) };
}

describe.concurrent('the example', () => {
  it('maintenance-window stops and starts a workload and its CronJob on one approval', async ({ expect }) => {
    const app = await deployed(4, 'web:1', cronJob('report', 'job:1'));
    const terminal = app.run('maintenance-window', 'deployment=web', 'cronjob=report', 'catchUp=true');
    await terminal.answer(CONFIRM, 'y\n');
    await terminal.prompt(MANUAL);
    expect([await app.pods(), (await app.get('cronjob/report')).spec.suspend]).toEqual([[], true]);
    await terminal.answer(MANUAL, 'done\n');
    await terminal.prompt('Every stage is done');
    const { code, screen } = await terminal.ended;
    expect([code, screen.includes('kedge undo')]).toEqual([0, false]);
    expect((await app.get('deployment/web')).status.readyReplicas).toBe(2);
    expect((await app.get('cronjob/report')).spec.suspend).toBe(false);
    expect((await app.get('jobs')).items).toHaveLength(1);
  });

  it('crash-loop-triage only looks where every pod crashes', async ({ expect }) => {
    const app = await deployed(3, 'web:crash');
    await waitFor(
      'both pods to crash',
      async () =>
        (await app.pods()).filter(({ status }) => status.containerStatuses?.[0].restartCount > 1).length === 2,
    );
    const { code, screen } = await app.run('crash-loop-triage').ended;
    expect(code).toBe(0);
    expect(screen).toMatch(
      /Looked at the pods[^]*Looked at .*logs[^]*Skipped: Replace the one pod[^]*still has 1 finding \(critical\)/,
    );
  });

  it('crash-loop-triage replaces a pod that crashes alone', async ({ expect }) => {
    const app = await deployed(4, 'web:1');
    // One pod gets a crashing image behind its Deployment's back.
    const [{ metadata: good }] = await app.pods();
    const setImage = (image) =>
      app.kubectl('set', 'image', `replicaset/${good.ownerReferences[0].name}`, `web=${image}`);
    await app.kubectl('rollout', 'pause', 'deployment/web');
    await setImage('web:crash');
    await app.kubectl('delete', 'pod', good.name);
    const { metadata } = await waitFor('the pod to crash', async () =>
      (await app.pods()).find(({ status }) => status.containerStatuses?.[0].restartCount > 1),
    );
    await setImage('web:1');
    await app.kubectl('rollout', 'resume', 'deployment/web');
    const terminal = app.run('crash-loop-triage');
    await terminal.answer(CONFIRM, 'y\n');
    const { code, screen } = await terminal.ended;
    expect([code, screen]).toEqual([0, expect.stringContaining(`Done: Delete Pod/${metadata.name}`)]);
    expect((await app.get('deployment/web')).status.readyReplicas).toBe(2);
  });

  it.for([3, 4])('image-hotfix ships a tag and then records it, on Helm %i', async (major, { expect }) => {
    const app = await deployed(major, 'registry.example:5000/web:1');
    const terminal = app.run('image-hotfix', 'deployment=web', 'tag=1.1');
    await terminal.answer(CONFIRM, 'y\n');
    await terminal.answer(MANUAL, 'done\n');
    await terminal.prompt('Every stage is done');
    expect((await terminal.ended).code).toBe(0);
    expect((await app.helm('get', 'manifest', 'app')).stdout).toContain('registry.example:5000/web:1.1');
  });

  it('image-hotfix takes back a tag that does not start, and asks nobody to try it', async ({ expect }) => {
    const app = await deployed(4, 'web:1');
    const { code, screen } = await app.run('image-hotfix', 'deployment=web', 'tag=missing', '--yes').ended;
    expect([code, screen.includes(MANUAL)]).toEqual([1, false]);
    expect((await app.get('deployment/web')).spec.template.spec.containers[0].image).toBe('web:1');
  });
});
