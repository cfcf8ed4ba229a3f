import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { startAlertmanager } from '../../lab/alertmanager.js';
import { labConfig } from '../../lab/bot.js';
import { startControlPlane } from '../../lab/control-plane.js';
import { uniqueNames } from '../../lab/gitops/site.js';
import { prepareForStates, restoreState } from '../../lab/gitops/states.js';
import { PodLab } from '../../lab/pod-lab.js';
import { freePort, waitFor } from '../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../lab/slack/index.js';
import { newRelease, workload } from '../remediation/actions/support.js';
import { startChat } from '../support/chat.js';
import { runbookText } from '../support/files.js';
import { podLab } from '../support/lab.js';
import { firing, postToHook, TOKEN, webhook } from '../workflows/alerts/support.js';

const hotfix = `inputs:
  tag: {type: string, description: The tag that works.}
steps:
  - name: Look at the pods
    inspect: pods
  - name: Stop the pods
    action: scale
    with: {object: Deployment/web, replicas: 0}
  - name: Snapshot
    manual: Take a snapshot of the database.
  - name: Set the image
    action: patch
    with:
      object: Deployment/web
      field: spec.template.spec.containers[name=web].image
      value: web:\${{ inputs.tag }}
  - name: Start the pods
    action: scale
    with: {object: Deployment/web, replicas: 1}
`;

// A control plane of its own, since an Application shows in every scan of its cluster.
let plane;
beforeAll(async () => void (plane = await startControlPlane({ pods: true })));
afterAll(() => plane.stop());

/** Two replicas, each with a port for the hook. */
async function startReplicas(alerts, more = {}) {
  const clusters = { lab: { kubeconfig: podLab.plane.kubeconfig }, gitops: { kubeconfig: plane.kubeconfig } };
  const env = { KEDGE_HOOK_TOKEN: TOKEN, KEDGE_LEASE: '3s' };
  const chat = await startChat({ config: { ...labConfig, clusters, alerts, ...more }, env, bots: [] });
  onTestFinished(() => chat.stop());
  const ports = [await freePort(), await freePort()];
  const start = () => Promise.all(ports.map((port) => chat.addBot([], { PORT: String(port) })));
  await start();
  const posted = (pattern) => chat.slack.messages.filter((each) => !each.threadTs && textOf(each).match(pattern));
  return { ...chat, ports, start, posted };
}

/** Alertmanager with the receiver that the docs give, sending to each port. */
async function startSender(ports) {
  const [, text] = /```yaml\n( +receivers:[^`]+)```/.exec(readFileSync('docs/alerts.md', 'utf8'));
  const [
    {
      name,
      webhook_configs: [hook],
    },
  ] = parse(text).receivers;
  hook.http_config.authorization.credentials_file = join(await podLab.folder({ token: TOKEN }), 'token');
  const urlAt = (port) => `http://127.0.0.1:${port}${new URL(hook.url).pathname}`;
  const alertmanager = await startAlertmanager({
    name,
    webhook_configs: ports.map((port) => ({ ...hook, url: urlAt(port) })),
  });
  onTestFinished(() => alertmanager.stop());
  return alertmanager;
}

async function metric(port, series) {
  const lines = (await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).split('\n');
  return Number(lines.find((line) => line.startsWith(`${series} `))?.split(' ')[1]);
}

it("leads from a real Alertmanager's alert to an approved runbook of two stages, and the resolution", async () => {
  const app = await newRelease(4);
  const web = (image) => workload('Deployment', { app: 'web' }, { strategy: { type: 'Recreate' } }, { image });
  await app.deploy([web('web:1')]);
  await app.kubectl('rollout', 'status', 'deployment/web');
  await app.deploy([web('web:2-crash')]);
  const pod = await podLab.podWaiting(app.namespace, 'CrashLoopBackOff');
  const route = { match: { alertname: 'KubePodCrashLooping' }, cluster: 'lab', channel: ids.ops };
  const runbookFolders = [await podLab.folder({ 'hotfix.yaml': runbookText('hotfix', hotfix) })];
  const chat = await startReplicas([{ ...route, runbook: 'hotfix', inputs: { tag: '2' } }], { runbookFolders });
  const { slack } = chat;
  const alertmanager = await startSender(chat.ports);

  const alert = {
    labels: {
      ...route.match,
      namespace: app.namespace,
      pod: pod.metadata.name,
      container: 'web',
      severity: 'warning',
      job: 'kube-state-metrics',
      service: 'kube-state-metrics',
    },
    annotations: { summary: 'Pod is crash looping.' },
    startsAt: new Date().toISOString(),
  };
  await alertmanager.post(alert);
  const message = await slack.waitForMessage(`Firing: KubePodCrashLooping on lab/${app.address}`);
  for (const part of ['Pod is crash looping.', 'exit code 1', 'from web:1 to web:2-crash'])
    expect(textOf(message)).toContain(part);
  expect(buttonsOf(message)).toContain('Roll back to revision 1');

  const link = await slack.waitForMessage('A plan of hotfix is ready');
  const plan = await slack.waitForMessage(`Run ${/run (r\w{9})/.exec(textOf(link))[1]}`);
  const image = async () => (await app.get('deployment/web')).spec.template.spec.containers[0].image;
  expect(await image()).toBe('web:2-crash');
  await chat.approve(plan);
  await waitFor('the manual step', () => buttonsOf(plan).includes('Done'));
  expect(textOf(plan)).toContain('Take a snapshot of the database.');
  await slack.waitForMessage((each) => each.threadTs === plan.ts && textOf(each).includes(pod.metadata.name));
  expect([(await app.get('deployment/web')).spec.replicas, await image()]).toEqual([0, 'web:2-crash']);
  await slack.click(plan, 'Done', { user: ids.approver });
  expect(await chat.ending(plan)).toMatch(/^\W*Succeeded/);
  expect([(await app.get('deployment/web')).spec.replicas, await image()]).toEqual([1, 'web:2']);
  await app.kubectl('rollout', 'status', 'deployment/web');

  for (const port of chat.ports)
    await waitFor('a repeat', async () => (await metric(port, 'kedge_alerts_received_total{status="firing"}')) > 1);
  await alertmanager.post({ ...alert, endsAt: new Date().toISOString() });
  await slack.waitForMessage((each) => each.threadTs === message.ts && textOf(each).includes('Resolved'));
  expect(slack.messages.filter(({ threadTs }) => threadTs === message.ts).map((each) => textOf(each))).toEqual([
    textOf(link),
    expect.stringContaining('Resolved: KubePodCrashLooping'),
  ]);
  expect(chat.posted(/./)).toEqual([message, plan]);
  expect(textOf(message)).toMatch(/^\W*Resolved/);
  expect(slack.rejections).toEqual([]);
});

it('loses no alert to a kill, to an outage of Slack, or to one of Redis', async () => {
  const chat = await startReplicas([{ cluster: 'lab', channel: ids.ops }]);
  const { slack, valkey, ports } = chat;
  const send = async (alertname) =>
    expect(await postToHook(ports[0], webhook([firing({ alertname })]))).toMatchObject({ status: 200 });

  slack.setDown(true);
  await send('Composed');
  await waitFor('its message', async () => (await metric(ports[0], 'kedge_announcements_waiting')) === 1);
  await send('Accepted');
  await Promise.all(chat.bots.map((bot) => bot.stop('SIGKILL')));
  slack.setDown(false);
  await chat.start();
  await Promise.all(['Composed', 'Accepted'].map((name) => slack.waitForMessage(`Firing: ${name}`)));

  const alertmanager = await startSender([ports[0]]);
  await waitFor(
    'the last post to be recorded',
    async () => (await metric(ports[0], 'kedge_announcements_waiting')) === 0,
  );
  await valkey.kill();
  await alertmanager.post({ labels: { alertname: 'Retried' } });
  await waitFor(
    'a refusal',
    async () => (await metric(ports[0], 'kedge_hook_requests_total{outcome="unavailable"}')) > 0,
  );
  await valkey.restart();
  await slack.waitForMessage('Firing: Retried');
  expect(slack.messages).toHaveLength(3);
});

it('finds the releases of Flux and Argo CD, by a pod that is gone and by their own alerts', async () => {
  const lab = new PodLab(plane);
  await prepareForStates(lab);
  const [flux, argo] = [uniqueNames(), uniqueNames()];
  await Promise.all([flux.namespace, flux.fluxNamespace, argo.namespace].map((name) => lab.createNamespace(name)));
  await Promise.all([restoreState(lab, 'flux-hotfix', flux), restoreState(lab, 'argocd-pods-fail', argo)]);
  const { slack, ports } = await startReplicas([{ cluster: 'gitops', channel: ids.ops }]);
  const alerts = [
    ...[flux, argo].flatMap(({ namespace }) => [
      { namespace, pod: 'web-5d9c7b6f4d-x2b4k' },
      { namespace, service: 'web' },
    ]),
    {
      alertname: 'FluxNotReady',
      exported_namespace: flux.fluxNamespace,
      customresource_kind: 'HelmRelease',
      name: flux.name,
    },
    { alertname: 'ArgoAppDegraded', namespace: 'argocd', dest_namespace: argo.namespace, name: argo.name },
  ];
  await postToHook(ports[0], webhook(alerts.map((labels) => firing(labels))));
  for (const release of [`${flux.fluxNamespace}/${flux.namespace}-${flux.name}`, `${argo.namespace}/${argo.name}`])
    expect(textOf(await slack.waitForMessage(new RegExp(`Firing: 3 alerts .* on gitops/${release}`)))).toContain(
      'Latest changes',
    );
  // Flux's release only has a hotfix, and Argo CD's pods fail.
  const doubted = slack.messages.filter((each) => textOf(each).includes('cannot tell whether that is why'));
  expect(doubted.map((each) => textOf(each))).toEqual([expect.stringContaining('FluxNotReady')]);
  expect(slack.messages).toHaveLength(2);
});
