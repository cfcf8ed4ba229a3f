import { afterAll, beforeAll, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { runProgram, waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { tools } from '../../../lab/tools.js';
import { runIdOf, startChat } from '../../support/chat.js';
import { runbookText } from '../../support/files.js';
import { runConfirmed } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';
import { CONTAINER, quotingPolicy } from './quoting-policy.js';
import { newName } from './site.js';

const namespace = newName('text');
const release = `${namespace}/app`;

/** Plain words under plain keys, which no pattern takes for a credential. */
const MARKER = /wombat/i;
const template = `
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations: {note: ask the {{ .Values.word }} wombat}
data:
  mode: {{ .Values.word }}wombat
  app.conf: |
    listen 80
    greeting the {{ .Values.word }} wombat sleeps all day
  {{- if eq .Values.word "grey" }}
  dropped: a dropped wombat
  {{- end }}
  {{- range until 150 }}
  key{{ . }}: {{ $.Values.word }} wombat
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:{{ .Values.replicas }}
        command: [sh, -c, echo {{ .Values.word }} wombat]
        args: [--animal={{ .Values.word }}wombat]
        env: [{name: GREETING, value: {{ .Values.greeting.name }} }]
`;

const policyText = quotingPolicy(
  namespace,
  `${CONTAINER}.env.map(each, each.value) + ${CONTAINER}.args + ${CONTAINER}.command`,
);

const config = {
  ...labConfig,
  environments: { production: { ...labConfig.environments.production, hideFreeText: true } },
  reports: [{ name: 'daily', cron: '0 0 1 1 *', channel: ids.ops, scope: `lab/${namespace}` }],
};

let chat;
beforeAll(async () => {
  const quote = `steps:
  - manual: Is \${{ objects['ConfigMap/settings'].data['app.conf'].upperAscii() }} right for \${{ release.name }}?
`;
  const runbookFolders = [await lab.folder({ 'quote.yaml': runbookText('quote', quote) })];
  chat = await startChat({ config: { ...config, runbookFolders } });
});
afterAll(async () => {
  await chat.stop();
  await lab.kubectl(['delete', '--ignore-not-found', '-f', '-'], policyText);
});

it('shows Slack where free text changed, and never the text, where hideFreeText is set', async () => {
  const kubectl = (...args) => lab.kubectl(['-n', namespace, ...args]);
  const chart = await lab.chart(template);
  const deploy = (word, replicas) => {
    const values = `--set=word=${word},replicas=${replicas},greeting.name=hello${word}wombat`;
    return lab.tryHelm(3, ['upgrade', '--install', 'app', chart, '-n', namespace, '--create-namespace', values]);
  };
  const say = async (line) => textOf(await chat.say(line));
  const inTerminal = (...words) => runConfirmed(words, { env: { KEDGE_CONFIG: chat.env.KEDGE_CONFIG } });
  const execute = async (line, ending) => {
    const plan = await chat.say(line);
    await chat.approve(plan);
    expect(await chat.ending(plan)).toContain(ending);
    await say(`runs ${runIdOf(plan)} -o json`);
    return plan;
  };
  await lab.kubectl(['create', '-f', '-'], policyText);
  await deploy('grey', 1);
  await deploy('brown', 2);
  await kubectl('patch', 'configmap/settings', '-p', '{"data":{"app.conf":"listen 80\\na wombat edited this\\n"}}');
  await kubectl('set', 'env', 'deployment/web', 'GREETING=handwombat');
  await kubectl('patch', 'deployment/web', '-p', '{"metadata":{"labels":{"refuse":"plans"}},"spec":{"replicas":5}}');

  for (const line of ['diff', 'drift', 'explain']) await say(`${line} ${release} -o json`);
  await say(`diff ${release}`);
  expect(await say(`drift ${release}`)).toContain('data["app.conf"] is (hidden, first changed at line 2) live');
  expect(await say(`explain ${release}`)).toContain('env[name=GREETING].value is (hidden, changed) live');
  for (const object of ['ConfigMap/settings', 'Deployment/web']) await say(`blame ${release} ${object}`);
  await chat.ask('report now daily', (message) => textOf(message).includes('app.conf'));

  await chat.ask(`run quote ${release}`, (message) => buttonsOf(message).includes('Done'));

  const probe = ['-n', namespace, 'annotate', 'deployment/web', 'a=b', '--field-manager=kedge', '--dry-run=server'];
  await waitFor('the policy to quote the text', async () =>
    MARKER.test((await runProgram(tools.kubectl, probe, { env: lab.env })).stderr),
  );
  const scaleBack = `run reapply ${release} object=Deployment/web field=spec.replicas`;
  for (const line of [scaleBack, `preflight ${release}`]) expect(await say(line)).toContain('saw (hidden) and');
  await kubectl('label', 'deployment/web', 'refuse=runs', '--overwrite');
  expect(textOf(await execute(scaleBack, 'Reverted'))).toContain('saw (hidden) and');
  const refused = await inTerminal(...scaleBack.split(' '), '--break-glass', 'test');
  expect(refused.json.result.message).toContain('saw handwombat and');

  const restored = await execute(
    `run restore-field ${release} object=ConfigMap/settings field=data.dropped`,
    'Succeeded',
  );
  await say(`undo ${runIdOf(restored)} --dry-run`);

  const reapply = ['run', 'reapply', release, 'object=ConfigMap/settings', 'field=data[app.conf]'];
  const planInSlack = await say(`${reapply.join(' ')} --dry-run -o json`);
  const { json: direct } = await inTerminal(...reapply, '--break-glass', 'test');
  expect(JSON.stringify(direct.plan)).toContain('the brown wombat sleeps all day');
  expect(planInSlack).toContain(direct.plan.digest);
  expect(await say(`runs ${direct.id}`)).toContain('(hidden, first changed at line 2)');
  for (const line of ['runs -o json', 'audit -o jsonl']) await say(`${line} -n ${namespace}`);
  expect(await say(`undo ${direct.id} --dry-run`)).toContain('You cannot read all that this plan writes');

  expect((await deploy('white', 3)).stderr).toMatch(MARKER);
  for (const line of ['history', 'explain']) expect(await say(`${line} ${release}`)).toContain('saw (hidden) and');
  await kubectl('label', 'deployment/web', 'refuse-');
  expect(await say(`run rollback ${release} to=1`)).toContain('Write revision');

  const sent = chat.slack.traffic.map(({ raw, body }) => `${raw}\n${body}`).join('\n');
  expect(chat.slack.traffic.map(({ method }) => method)).toContain('files.completeUploadExternal');
  for (const shown of [
    '+  app.conf: (hidden, first changed at line 2)',
    'changed from web:1 to web:2',
    'Is (HIDDEN) right for app?',
  ])
    expect(sent.includes(shown), shown).toBe(true);
  expect(sent.match(/.{0,200}wombat.{0,50}/gi)).toBeNull();
});
