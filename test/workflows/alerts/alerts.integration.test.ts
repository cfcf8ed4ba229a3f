import { afterAll, beforeAll, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { freePort, waitFor } from '../../../lab/processes.js';
import { activeMarkup, buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { Store } from '../../../src/workflows/store.js';
import { job, newRelease, workload } from '../../remediation/actions/support.js';
import { startChat } from '../../support/chat.js';
import { podLab } from '../../support/lab.js';
import { secret, service } from '../../support/objects.js';
import { firing, postToHook, resolved, TOKEN, webhook } from './support.js';

const PASSWORD = 'heron-pebble-4410';
const web = (image) => workload('Deployment', { app: 'web' }, { strategy: { type: 'Recreate' } }, { image });
let chat, port, broken, working, outside;

beforeAll(async () => {
  [broken, working, outside, port] = await Promise.all([newRelease(4), newRelease(3), newRelease(4), freePort()]);
  const { production } = labConfig.environments;
  const route = { cluster: 'lab', channel: ids.ops };
  const config = {
    ...labConfig,
    clusters: { lab: { kubeconfig: podLab.plane.kubeconfig }, gone: { kubeconfig: 'no-such-file' } },
    environments: { production: { ...production, namespaces: [broken.namespace, working.namespace] } },
    alerts: [
      { ...route, match: { alertname: 'Elsewhere' }, cluster: 'gone' },
      { ...route, match: { alertname: 'Slow' }, runbook: 'restart', inputs: { object: 'Deployment/web' } },
      { ...route, match: { alertname: 'Stuck' }, runbook: 'unstick' },
      { ...route, match: { team: '' } },
    ],
  };
  const breakIt = async () => {
    await broken.deploy([web('web:1')]);
    await broken.kubectl('rollout', 'status', 'deployment/web');
    await broken.deploy([web('web:2-missing')]);
    await podLab.podWaiting(broken.namespace, 'ImagePullBackOff');
  };
  const hook = job('seed:1', { 'helm.sh/hook': 'pre-delete' });
  [chat] = await Promise.all([
    startChat({ config, env: { KEDGE_HOOK_TOKEN: TOKEN, PORT: String(port) } }),
    breakIt(),
    working
      .deploy([web('web:1'), service({ selector: { app: 'web' } }), secret({ password: PASSWORD }, 'login'), hook])
      .then(() => working.kubectl('rollout', 'status', 'deployment/web')),
    outside.deploy([service({})]),
  ]);
});
afterAll(() => chat.stop());

const send = async (alerts, more) =>
  expect(await postToHook(port, webhook(alerts, more))).toMatchObject({ status: 200 });
const posted = (pattern) =>
  chat.slack.messages.filter((message) => !message.threadTs && textOf(message).match(pattern));
const messageWith = (pattern) => waitFor(`a message with ${pattern}`, () => posted(pattern)[0]);
const replyTo = ({ ts }, text) =>
  chat.slack.waitForMessage((message) => message.threadTs === ts && textOf(message).includes(text));

it.concurrent(
  'makes one message of a storm, with the cause and the fix, and puts the resolution in its thread',
  async ({ onTestFinished }) => {
    const { namespace } = broken;
    const [pod] = await broken.pods();
    const exporter = { job: 'kube-state-metrics', service: 'kube-state-metrics', severity: 'warning', namespace };
    const alerts = [
      firing(
        { ...exporter, alertname: 'KubeContainerWaiting', pod: pod.metadata.name },
        { annotations: { summary: 'Pod container waiting.' } },
      ),
      firing({ ...exporter, alertname: 'KubeDeploymentRolloutStuck', deployment: 'web', pod: 'kube-state-metrics-0' }),
      ...Array.from({ length: 20 }, (_, index) => firing({ ...exporter, pod: `web-5d9c7b6f4d-b${1000 + index}` })),
    ];
    await Promise.all([...alerts, alerts[0]].map((alert) => send([alert], { truncatedAlerts: 3 })));
    const message = await messageWith(`Firing: 22 alerts .* on lab/${namespace}/app`);
    for (const part of ['web:2-missing', 'Latest changes', 'left out 3 more alerts'])
      expect(textOf(message)).toContain(part);
    expect(buttonsOf(message)).toContain('Roll back to revision 1');

    await send([...alerts, ...alerts.map(resolved)], { truncatedAlerts: 7 });
    expect(textOf(await replyTo(message, 'Resolved: 22 alerts'))).toContain(
      `Kedge still finds in lab/${namespace}/app`,
    );
    expect(posted(`alerts .* on lab/${namespace}/app`).map((each) => textOf(each))).toEqual([
      expect.stringMatching(/^\W*Resolved.*\nAfter the resolution, Kedge still found[^]*Outage[^]*left out 7 more/),
    ]);

    const store = await Store.open(chat.valkey.url);
    onTestFinished(() => store.close());
    const kept = await store.alerts.between(new Date(alerts[0].startsAt), new Date());
    expect(
      kept.filter((alert) => alert.namespace === namespace && alert.release === 'app' && alert.endsAt),
    ).toHaveLength(22);
    expect(await store.alerts.between(new Date(0), new Date(1))).toEqual([]);
  },
);

it.concurrent(
  'does not reassure, masks what the alert quotes, and links or refuses the plan of its route',
  async () => {
    const { namespace } = working;
    const summary = `<!channel> *no* login as ${PASSWORD}, see <https://example.com|this>`;
    const alerts = [
      firing({ alertname: 'Slow', namespace, service: 'web', cluster: 'gone' }, { annotations: { summary } }),
      firing({ alertname: 'Stuck', namespace, job_name: 'seed' }),
    ];
    await send(alerts);
    const message = await messageWith(`Firing: 2 alerts .* on lab/${namespace}/app`);
    for (const part of ['found no cause', '1 workload with ready pods', 'still firing', 'login as (masked)'])
      expect(textOf(message)).toContain(part);
    expect(activeMarkup(message)).toEqual([]);
    await replyTo(message, 'Kedge prepared no plan of unstick');
    const [, run] = /run (r\w{9})/.exec(textOf(await replyTo(message, 'A plan of restart is ready')));
    expect(buttonsOf(await messageWith(`Run ${run}`))).toContain('Approve');

    // As after a return within group_interval, which Alertmanager does not report.
    await send(alerts.map((alert) => resolved({ ...alert, startsAt: new Date().toISOString() })));
    const resolution = textOf(await replyTo(message, 'Resolved'));
    expect(resolution).toContain(`does not show that lab/${namespace}/app works`);
    expect(resolution).toContain(`Run ${run} still waits`);
  },
);

it.concurrent(
  'posts an alert whose release is not found, may not be read, or is in a cluster that is down',
  async () => {
    await send([
      firing({ alertname: 'Stray', namespace: working.namespace, pod: 'other-0' }),
      firing(
        { alertname: 'Outside', namespace: outside.namespace, service: 'web' },
        { annotations: { summary: 'Not for here' } },
      ),
      firing({ alertname: 'Odd', namespace: `gone/${outside.namespace}`, pod: '../*' }),
      firing({ alertname: 'Elsewhere', namespace: working.namespace, pod: 'web-0' }),
      firing({ alertname: 'Unrouted', team: 'other' }),
    ]);
    const [stray, refused, odd, down] = await Promise.all(
      ['Stray', 'Outside', 'Odd', 'Elsewhere'].map((name) => messageWith(`Firing: ${name}`).then(textOf)),
    );
    expect(stray).toContain('No release that Kedge can see has Pod/other-0');
    expect(refused).toContain('is outside what this environment allows');
    expect(refused).not.toMatch(/Not for here|\/app|Service/);
    expect(odd).toContain('name nothing in a namespace');
    expect(down).toContain('could not look for the release');
    expect(posted('Unrouted')).toEqual([]);
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    expect(metrics).toContain('kedge_alerts_received_total{status="unrouted"} 1');
  },
);

it('has sent nothing that Slack refuses, and answers 503 without Redis', async () => {
  expect(chat.slack.rejections).toEqual([]);
  await chat.valkey.kill();
  expect(await postToHook(port, webhook([firing({})]))).toMatchObject({ status: 503 });
});
