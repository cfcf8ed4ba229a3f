import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { runProgram, waitFor } from '../../../lab/processes.js';
import { textOf } from '../../../lab/slack/index.js';
import { tools } from '../../../lab/tools.js';
import { runIdOf } from '../../support/chat.js';
import { lab } from '../../support/lab.js';
import { tally } from './matrix.js';
import { CONTAINER, quotingPolicy } from './quoting-policy.js';
import { startRig } from './rig.js';
import { newName } from './site.js';

const namespace = newName('planted');
const release = `${namespace}/app`;
const places = ['data', 'oldData', 'handData', 'value', 'env', 'oldEnv', 'handEnv'];
const planted = Object.fromEntries(places.map((place) => [place, newName(`Zq9${place}`)]));

const template = (data, env) => `
apiVersion: v1
kind: Secret
metadata: {name: keys}
data: {signing: ${btoa(data)}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  mode: fast
  {{- with .Values.password }}
  connection: "user=app {{ . }}"
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web, env: [{name: DB_PASSWORD, value: ${env}}]}]
`;

const policyText = quotingPolicy(namespace, `${CONTAINER}.env.map(each, each.value)`);

/** Plain, and in base64 at each of the three offsets at which it can stand in a longer text. */
const spellingsOf = (secret) => [secret, ...['', 'x', 'xx'].map((before) => btoa(before + secret).slice(4, -4))];

let rig;
beforeAll(async () => void (rig = await startRig({ bots: [[]] })));
afterAll(async () => {
  await rig.stop();
  await lab.kubectl(['delete', '--ignore-not-found', '-f', '-'], policyText);
});

it('keeps planted secrets out of Slack, the logs, Redis and the audit export', async () => {
  const kubectl = (...args) => lab.kubectl(['-n', namespace, ...args]);
  const deploy = async (data, env, ...rest) =>
    lab.helm(4, ['upgrade', '--install', 'app', await lab.chart(template(data, env)), '-n', namespace, ...rest]);
  const say = async (line) => textOf(await rig.say(line));
  const execute = async (line, state) => {
    const plan = await rig.say(line);
    await rig.approve(plan);
    expect(await rig.stateOf(plan), textOf(plan)).toBe(state);
    await say(`runs ${runIdOf(plan)} -o json`);
    return plan;
  };
  await lab.kubectl(['create', '-f', '-'], policyText);
  await deploy(planted.oldData, planted.oldEnv, '--create-namespace', `--set=password=${planted.value}`);
  await deploy(planted.data, planted.env, '--reset-values');
  await kubectl('patch', 'secret/keys', '-p', JSON.stringify({ stringData: { signing: planted.handData } }));
  await kubectl('set', 'env', 'deployment/web', `API_TOKEN=${planted.handEnv}`);
  await kubectl('patch', 'deployment/web', '-p', '{"metadata":{"labels":{"refuse":"plans"}},"spec":{"replicas":5}}');

  for (const line of ['diff', 'drift', 'explain']) {
    expect(await say(`${line} ${release}`)).toContain(line === 'explain' ? 'Secret/keys' : '(masked');
    await say(`${line} ${release} -o json`);
  }
  for (const object of ['Secret/keys', 'ConfigMap/settings', 'Deployment/web'])
    expect(await say(`blame ${release} ${object}`)).toContain(object);

  const probe = ['-n', namespace, 'annotate', 'deployment/web', 'a=b', '--field-manager=kedge', '--dry-run=server'];
  await waitFor('the policy to quote the secrets', async () =>
    (await runProgram(tools.kubectl, probe, { env: lab.env })).stderr.includes(`${planted.env} and ${planted.handEnv}`),
  );
  const scaleBack = `run reapply ${release} object=Deployment/web field=spec.replicas`;
  expect(await say(scaleBack)).toContain('saw (masked) and (masked)');
  await kubectl('label', 'deployment/web', 'refuse=runs', '--overwrite');
  expect(textOf(await execute(scaleBack, 'reverted'))).toContain('saw (masked) and (masked)');
  await kubectl('label', 'deployment/web', 'refuse-');

  for (const request of [
    `reapply ${release} object=Secret/keys`,
    `reapply ${release} object=Deployment/web`,
    `restore-field ${release} object=ConfigMap/settings field=data.connection`,
  ])
    await execute(`undo ${runIdOf(await execute(`run ${request}`, 'succeeded'))}`, 'succeeded');
  for (const line of ['runs', 'audit']) expect(await say(`${line} -n ${namespace}`)).toContain('reverted');
  await say(`audit -n ${namespace} -o jsonl`);

  const data = join(rig.valkey.folder, 'appendonlydir');
  const outlets = {
    'Slack traffic': rig.slack.traffic.map(({ raw, body }) => `${raw}\n${body}`).join('\n'),
    logs: rig.bots[0].log(),
    Redis: (await Promise.all((await readdir(data)).map((file) => readFile(join(data, file), 'latin1')))).join(),
    'audit export': (await rig.cli(['audit', '-n', namespace, '-o', 'jsonl'], { REDIS_URL: rig.valkey.url })).stdout,
    'Kubernetes Events': await kubectl('get', 'events', '-o', 'json'),
  };
  for (const [outlet, content] of Object.entries(outlets)) {
    expect(content, outlet).toContain('reverted');
    const spellings = Object.values(planted).flatMap(spellingsOf);
    const found = content.split('\n').filter((line) => spellings.some((text) => line.includes(text)));
    expect(found, outlet).toEqual([]);
    tally('Planted secrets', `absent from ${outlet}`, places.length);
  }
});
