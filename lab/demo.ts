import { commandLine } from '../src/base/words.js';
import { labConfig, startBot, writeConfig } from './bot.js';
import { startControlPlane } from './control-plane.js';
import { offerDeploys } from './demo-deploys.js';
import { stageAll } from './incidents/index.js';
import { PodLab } from './pod-lab.js';
import { ids, startSlack } from './slack/index.js';
import { toolsFolder } from './tools.js';
import { startValkey } from './valkey.js';

const starts: Promise<{ stop(): Promise<unknown> }>[] = [];
let stopping = false;

function started<Part extends { stop(): Promise<unknown> }>(start: Promise<Part>): Promise<Part> {
  starts.push(start);
  return start;
}

/** Also waits for what is still starting, so that it leaves no process and no folder. */
async function stop(exitCode: number): Promise<void> {
  if (stopping) return;
  stopping = true;
  for (const start of starts.toReversed()) await start.then((part) => part.stop()).catch(() => {});
  process.exit(exitCode);
}

async function startDemo(): Promise<void> {
  console.log('Starting Kubernetes, with its controllers and a played kubelet, and Valkey');
  const [plane, valkey, slack] = await Promise.all([
    started(startControlPlane({ pods: true })),
    started(startValkey()),
    started(startSlack()),
  ]);
  const lab = new PodLab(plane);
  console.log('Staging the incidents with Helm 3 and 4');
  const [{ incidents, expect }] = await Promise.all([stageAll(lab), offerDeploys(lab, slack)]);
  slack.suggestions = [
    ...incidents.map(({ title, command }) => ({ label: title, command })),
    { label: 'All commands', command: 'help' },
  ];
  slack.postForeign(
    'Deploy to production failed.\n```Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress```',
  );
  const environments = { production: { ...labConfig.environments.production, allowLogs: true } };
  const watches = [{ name: 'deploys', scope: 'lab', channel: ids.ops }];
  const config = await writeConfig(lab, { ...labConfig, environments, expect, watches });
  await started(startBot(lab, { ...slack.socketEnv, REDIS_URL: valkey.url, KEDGE_CONFIG: config }));
  console.log(`
Open ${slack.url}

Press "A version that crashes". Helm calls that deploy a success, and Kedge posts why it is not, unasked.
Or type "/kedge explain gitlab" and press the fix. Then switch to the approver, and approve it.
Or press "Explain with Kedge" under the pipeline's message. A narrow window shows what a phone does.
To look at the same cluster with helm, kubectl or "node dist/main.js" in another terminal:
  export ${commandLine([`KUBECONFIG=${plane.kubeconfig}`])} PATH=${commandLine([toolsFolder])}:"$PATH"

The incidents of Flux and Argo CD are as those controllers left them. Neither runs here, so nothing answers a reconcile.
Ctrl-C stops everything.`);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void stop(0));
await startDemo().catch((error: unknown) => {
  if (!stopping) console.error(error);
  return stop(1);
});
