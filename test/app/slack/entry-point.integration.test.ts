import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { freePort, waitFor } from '../../../lab/processes.js';
import { activeMarkup, buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { startChat } from '../../support/chat.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { installShop } from '../../support/shop.js';

const many = Array.from(
  { length: 400 },
  (_, index) => `  key${index}: {{ .Values.colour }} of a value long enough to fill a message`,
);
const extra = `---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: large\ndata:\n${many.join('\n')}\n`;
const setPassword = `schemaVersion: 1
name: set-password
version: 1.0.0
summary: Sets a password
whenToUse: Never from Slack.
risks: It is a secret.
byHand: kubectl edit
inputs:
  to: {type: string, description: In base64.}
steps:
  - action: patch
    with:
      object: Secret/login
      field: data.password
      value: \${{ inputs.to }}
`;

let chat, shop, port;
beforeAll(async () => {
  const config = { ...labConfig, runbookFolders: [await lab.folder({ 'set-password.yaml': setPassword })] };
  [chat, shop] = await Promise.all([startChat({ config, bots: [] }), installShop({ extra })]);
  port = await freePort();
  await chat.addBot([], { ...chat.slack.httpEnv(port), SLACK_APP_TOKEN: '' });
});
afterAll(() => chat.stop());

describe('over HTTP', () => {
  it('takes a fix from command to result', async () => {
    await shop.paint('red');
    const plan = await chat.press(await chat.say(`drift ${shop.release}`), /Re-apply/);
    await chat.approve(plan);
    expect(await chat.ending(plan)).toContain('Succeeded');
    expect(await shop.colour()).toBe('blue');
  });

  it('turns away a request that Slack did not sign', async () => {
    const headers = {
      'x-slack-signature': 'v0=00',
      'x-slack-request-timestamp': String(Math.floor(Date.now() / 1000)),
    };
    const response = await fetch(`http://127.0.0.1:${port}/slack/events`, {
      method: 'POST',
      headers,
      body: new URLSearchParams({ command: '/kedge', text: 'releases' }),
    });
    expect(response.status).toBe(401);
  });
});

it.each([
  'serve',
  'doctor',
  'runbooks lint /etc',
  'diff shop --against /etc/passwd',
  'drift --kubeconfig x',
  'drift --kube-context x',
  'drift --config x',
  'run a b --yes',
  'run a b -y',
  'run a b —break-glass=x',
  'resume r1',
])('refuses "%s"', async (command) => {
  expect(textOf(await chat.say(command))).toContain('works only in a terminal');
});

it('shows help with examples that work in Slack', async () => {
  expect(textOf(await chat.say(''))).toContain('explain [RELEASE]');
  const help = textOf(await chat.say('diff --help'));
  expect(help).toContain('/kedge diff');
  expect(help).not.toContain('--against');
});

it('never makes markup of text from a person or the cluster', async () => {
  const hostile = '<!channel> <https://evil.example|x> @here';
  await shop.paint(hostile);
  const answers = [
    await chat.say(`drift ${shop.release}`),
    await chat.say('history &lt;!here&gt;'),
    await chat.say(`${shop.repaint} --dry-run`),
  ];
  expect(answers.flatMap((answer) => activeMarkup(answer))).toEqual([]);
  expect(answers.map((answer) => /<!(channel|here)>/.test(textOf(answer)))).toEqual([true, true, true]);
  await lab.kubectl(['-n', shop.namespace, 'delete', 'configmap/settings']);
});

it('refuses a literal for a masked field, and repeats it nowhere', async () => {
  const secret = Buffer.from('new-password-1234').toString('base64');
  expect(textOf(await chat.say(`run set-password ${shop.release} to=${secret}`))).toContain(
    'does not accept secrets in Slack',
  );
  const audit = await kedge(['audit', '-o', 'jsonl', '-n', shop.namespace], { env: chat.env });
  expect(JSON.stringify(chat.slack.traffic) + chat.bots[0].log() + audit.output).not.toContain(secret);
});

describe('past the size of a message', () => {
  const fileUnder = async ({ ts }) =>
    (await chat.slack.waitForMessage((message) => message.threadTs === ts && message.files.length > 0)).files[0];

  it('posts the start of an answer, and all of it as a file', async () => {
    expect(await shop.upgrade('colour=green')).toMatchObject({ code: 0 });
    const answer = await chat.say(`diff ${shop.release}`);
    expect(textOf(answer)).toContain('All of it is in the file');
    expect(String((await fileUnder(answer)).content)).toContain('key399: green');
    const json = await fileUnder(await chat.say(`diff ${shop.release} -o json`));
    expect(JSON.parse(String(json.content))).toEqual((await kedge(['diff', shop.release, '-o', 'json'])).json);
  });

  it('offers Approve only once the whole plan can be read', async () => {
    await shop.kubectl('delete', 'configmap/large');
    chat.slack.failNext('files.getUploadURLExternal', 'internal_error');
    const plan = await chat.say(`run reapply ${shop.release} object=ConfigMap/large`);
    expect(String((await fileUnder(plan)).content)).toContain('key399: green');
    await waitFor('the buttons', () => buttonsOf(plan).includes('Approve'));
    expect(buttonsOf(plan.edits[0])).toEqual([]);
    expect(chat.slack.rejections).toEqual([]);
  });
});

it('answers privately where it is no member', async () => {
  const answer = await chat.say(`history ${shop.release}`, { channel: ids.noBot });
  expect([answer.ephemeralTo, textOf(answer)]).toEqual([ids.requester, expect.stringContaining('deployed')]);
});

it('reads but does not fix without a config, and limits requests per person', async () => {
  const bare = await startChat({ config: { version: 1, requestsPerMinute: 2 } });
  try {
    expect(textOf(await bare.say(shop.repaint))).toContain('Nobody may fix lab from Slack');
    expect(textOf(await bare.say(`history ${shop.release}`))).toContain('deployed');
    expect(textOf(await bare.say('help'))).toContain('limit of 2 requests a minute');
    expect(textOf(await bare.say('help', { user: ids.approver }))).toContain('Commands');
  } finally {
    await bare.stop();
  }
});

it.each([
  [{ SLACK_BOT_TOKEN: '' }, 'SLACK_BOT_TOKEN is not set'],
  [{ SLACK_BOT_TOKEN: 'xoxb-wrong' }, 'does not accept SLACK_BOT_TOKEN: invalid_auth'],
  [{ SLACK_APP_TOKEN: 'xapp-wrong' }, 'does not accept SLACK_APP_TOKEN'],
  [{ SLACK_APP_TOKEN: '', SLACK_SIGNING_SECRET: '' }, 'Neither SLACK_APP_TOKEN nor'],
  [{ REDIS_URL: 'localhost:6379' }, 'not a Redis URL'],
])('does not start with %j', async (env, why) => {
  const { code, stderr } = await kedge(['serve'], { env: { ...chat.env, ...env } });
  expect([code, stderr]).toEqual([1, expect.stringContaining(why)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});
