import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { waitFor } from '../../../lab/processes.js';
import { activeMarkup, buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { runIdOf, startChat } from '../../support/chat.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';

const lines = Array.from({ length: 2500 }, (_, index) => `    setting${index} = a value that fills the page`);
const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {colour: blue}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: file}
data:
  app.conf: |
${lines.join('\n')}
`;

let chat, slack, namespace;
const approver = { user: ids.approver };
const kubectl = (...args) => lab.kubectl(['-n', namespace, ...args]);
const paint = (colour) => kubectl('patch', 'configmap/settings', '-p', JSON.stringify({ data: { colour } }));
const colour = async () => (await lab.get(namespace, 'configmap/settings')).data.colour;
const command = (cluster = 'prod', object = 'settings') =>
  `reapply ${cluster}/${namespace}/app object=ConfigMap/${object}`;
const asked = [];
const ask = async (text = command(), options) =>
  asked[asked.push(await chat.ask(text, 'Awaiting approval', options)) - 1];
const noticeUnder = (plan) =>
  slack.waitForMessage((message) => message.threadTs === plan.ts && /Your plan/.test(textOf(message)));

beforeAll(async () => {
  const { production } = labConfig.environments;
  const environments = {
    production,
    brief: { ...production, expires: '1s' },
    kept: { ...production, channels: [ids.other, ids.noBot] },
  };
  const clusters = {
    prod: { context: 'lab' },
    brief: { context: 'lab', environment: 'brief' },
    kept: { context: 'lab', environment: 'kept' },
  };
  [chat, namespace] = await Promise.all([
    startChat({ config: { ...labConfig, clusters, environments } }),
    lab.namespace('approving'),
  ]);
  await lab.helm(4, ['install', 'app', await lab.chart(template), '-n', namespace]);
  slack = chat.slack;
});
beforeEach(() => paint('red'));
afterEach(async () => {
  for (const plan of asked.splice(0).filter((each) => buttonsOf(each).includes('Cancel')))
    await slack.click(plan, 'Cancel').then(() => chat.ending(plan));
  chat.closeDialogs();
  expect(slack.rejections).toEqual([]);
});
afterAll(() => chat.stop());

describe('the App Home', () => {
  it('shows each person what waits for them, and lets an approver read the plan and approve it', async () => {
    const plan = await ask(`${command()} --reason "the test is over"`);
    expect(textOf(await chat.home(ids.requester))).toMatch(/No plan is waiting for you[^]*Your requests/);
    expect(textOf(await chat.home(ids.bystander))).toMatch(/No plan is waiting for you[^]*Waiting for others/);
    const home = await chat.home(ids.approver);
    expect(textOf(home)).toMatch(/^Waiting for you\n.*\nUpdate ConfigMap\/settings\. Reason: the test is over/);
    await slack.click(home, 'Review the plan');
    const dialog = await chat.dialog('- data.colour: red', ids.approver);
    expect(buttonsOf(dialog)).toEqual(['Approve', 'Reject']);
    await slack.click(dialog, 'Approve');
    await chat.dialog('Follow it in #ops', ids.approver);
    expect(await chat.ending(plan)).toMatch(/Succeeded[^]*Approved by @approver/);
    await waitFor('the Home to follow', () =>
      textOf(slack.views.homes.get(ids.approver)).includes('No plan is waiting'),
    );
    expect(textOf(plan)).toMatch(/Checked afterwards: No findings for prod\/\S+\. Checked Helm's records/);
    expect(buttonsOf(plan)).toEqual([]);
  });

  it('lets nobody else approve there, nor an approver who has since left the group', async () => {
    await ask();
    await slack.click(await chat.home(ids.bystander), 'Review the plan');
    expect(buttonsOf(await chat.dialog(/not an approver.*\nAsk @oncall/, ids.bystander))).toEqual([]);
    await slack.click(await chat.home(ids.approver2), 'Review the plan');
    const dialog = await chat.dialog(/\[Approve]/, ids.approver2);
    slack.groups.get(ids.oncall).users.pop();
    await slack.click(dialog, 'Approve');
    await chat
      .dialog('You are not an approver', ids.approver2)
      .finally(() => slack.groups.get(ids.oncall).users.push(ids.approver2));
    expect(await colour()).toBe('red');
  });

  it('only points to a plan whose cluster is kept to its channels, and takes no answer to it', async () => {
    const plan = await ask(command('kept'), { channel: ids.other });
    const home = await chat.home(ids.approver);
    expect(textOf(home)).toContain('A plan waits for you in #other (open the message)');
    expect([textOf(home).includes(namespace), buttonsOf(home)]).toEqual([false, []]);
    for (const label of ['Approve', 'Reject']) {
      slack.views.homes.clear();
      await slack.click({ ...home, blocks: plan.blocks }, label);
      const after = await waitFor('the refusal', () => slack.views.homes.get(ids.approver));
      expect(textOf(after)).toMatch(/^Kedge does not answer about kept here.\nAsk in #other/);
    }
    const copy = await chat.say(`approve ${runIdOf(plan)}`, { ...approver, channel: ids.noBot });
    expect([textOf(copy).includes('It waits for an answer in #other'), buttonsOf(copy)]).toEqual([true, []]);
    expect(slack.rejections.splice(0)).toMatchObject([{ error: 'not_in_channel' }]);
    expect(textOf(plan)).toContain('Awaiting approval');
  });

  it('has the buttons only on the last page of a long plan', async () => {
    await kubectl('delete', 'configmap/file');
    const plan = await ask(command('prod', 'file'));
    expect(buttonsOf(await chat.ask(`approve ${runIdOf(plan)}`, 'ran /kedge approve'))).toEqual(['Review the plan']);
    await slack.click(await chat.home(ids.approver), 'Review the plan');
    let [read, dialog] = ['', undefined];
    for (let page = 1; !dialog || buttonsOf(dialog).includes('Next page'); page++) {
      if (dialog) expect(buttonsOf(dialog)).not.toContain('Approve');
      if (dialog) await slack.click(dialog, 'Next page');
      dialog = await chat.dialog(`Page ${page} of`, ids.approver);
      read += textOf(dialog);
    }
    expect(read.match(/setting\d+ = /g)).toHaveLength(lines.length);
    await slack.click(dialog, 'Approve');
    expect(await chat.ending(plan)).toContain('Succeeded');
  });
});

it('opens a plan with its summary, and shows only the lines of a file that change', async () => {
  const { data } = await lab.get(namespace, 'configmap/file');
  const edited = JSON.stringify({
    data: { 'app.conf': data['app.conf'].replace('setting900 = a', 'setting900 = no') },
  });
  await kubectl('patch', 'configmap/file', '-p', edited);
  const text = textOf(await ask(command('prod', 'file')));
  expect(text).toMatch(/Asked by .*\nSummary: Update ConfigMap\/file\./);
  expect(text.match(/^. +setting\d+/gm).map((line) => line.replace(/ +/, ' '))).toEqual([
    ' setting898',
    ' setting899',
    '- setting900',
    '+ setting900',
    ' setting901',
    ' setting902',
  ]);
});

describe('by ID', () => {
  it.each(['approve', 'runs'])('%s shows the plan with its buttons, and approves nothing', async (verb) => {
    const plan = await ask();
    const copy = await chat.say(`${verb} ${runIdOf(plan)}`, approver);
    expect([buttonsOf(copy), await colour()]).toEqual([['Approve', 'Reject', 'Cancel'], 'red']);
    expect(slack.textOf(await chat.press(copy, 'Approve'))).toMatch(/You asked for this plan.*\nAsk @oncall/);
    expect(textOf(await chat.press(copy, 'Approve', approver))).toContain('Follow it in #ops');
    expect(await chat.ending(plan)).toContain('Succeeded');
    expect(textOf(copy)).toContain('- data.colour: red');
  });

  it('points to the plan’s own channel from another', async () => {
    const copy = await chat.say(`approve ${runIdOf(await ask())}`, { ...approver, channel: ids.other });
    expect(textOf(copy)).toContain('It waits for an answer in #ops (open the message)');
    expect(buttonsOf(copy)).toEqual(['Review the plan']);
  });

  it('rejects with a reason, for an approver only, and only in Slack', async () => {
    const plan = await ask();
    const reject = `reject ${runIdOf(plan)} --reason "not now"`;
    expect(textOf(await chat.say(reject, { user: ids.bystander }))).toContain('not an approver');
    expect((await kedge(['reject', runIdOf(plan)], { env: chat.env })).stderr).toContain('only in Slack');
    expect(textOf(await chat.say(reject, approver))).toMatch(/Rejected by approver[^]*not now/);
  });
});

describe('the requester', () => {
  it('is told once of a rejection, with its reason, and can plan again', async () => {
    const plan = await ask();
    await slack.click(plan, 'Reject', approver);
    const notice = await noticeUnder(plan);
    expect(activeMarkup(notice)).toEqual([`<@${ids.requester}>`]);
    await slack.submit(await chat.dialog(`on prod/${namespace}/app`, ids.approver), { Reason: ' ' });
    await slack.submit(await chat.dialog('needs an answer', ids.approver), { Reason: 'ask first' });
    await waitFor('the reason', () => textOf(notice).includes('ask first'));
    expect(slack.messages.filter(({ threadTs }) => threadTs === plan.ts)).toEqual([notice]);
    asked.push(await chat.press(notice, 'Plan again'));
    expect(textOf(asked.at(-1))).toContain('Awaiting approval');
  });

  it('is told what moved under a stale plan', async () => {
    const plan = await ask();
    await paint('green');
    await chat.approve(plan);
    const notice = await noticeUnder(plan);
    expect(textOf(notice)).toContain('ConfigMap/settings data.colour was red, and is now green.');
    expect(buttonsOf(notice)).toEqual(['Plan again']);
  });

  it('is told of an expiry', async () => {
    const notice = await noticeUnder(await chat.say(command('brief')));
    expect(slack.textOf(notice)).toMatch(/^@requester Your plan for brief\S+ has expired[^]*\[Plan again]/);
  });
});

it('leads whoever asks for the same plan to the first, even at the same moment', async () => {
  const after = slack.messages.length;
  await Promise.all([slack.command(command()), slack.command(`${command()} --reason again`, approver)]);
  const second = await slack.waitForMessage('The same plan is already waiting', { after });
  const plans = slack.messages.slice(after).filter((message) => buttonsOf(message).includes('Approve'));
  asked.push(...plans);
  expect(plans).toHaveLength(1);
  expect(textOf(second)).toContain(`run ${runIdOf(plans[0])}`);
  await paint('green');
  expect(textOf(await ask())).toContain('- data.colour: green');
  await slack.click(plans[0], 'Cancel', approver);
  await chat.ending(plans[0]);
});

it('says of an undone run that it is, in its message and wherever it is listed', { tags: 'slow' }, async () => {
  const plan = await ask();
  await chat.approve(plan);
  await chat.ending(plan);
  const undo = await chat.press(await chat.say(`runs ${runIdOf(plan)}`), 'Undo');
  await chat.approve(undo);
  await waitFor('the first message', () => textOf(plan).includes(`taken back by run ${runIdOf(undo)}`));
  expect(textOf(plan)).toMatch(/^Undone: reapply/);
  expect(textOf(plan)).not.toMatch(/To take it back|Checked afterwards/);
  expect(textOf(await chat.say(`runs -n ${namespace} --cluster prod`))).toMatch(
    new RegExp(`${runIdOf(plan)}\\n.* undone `),
  );
  expect((await kedge(['runs', runIdOf(plan), '-n', namespace])).stdout).toMatch(/^Undone: reapply/);

  const redone = await kedge(['undo', runIdOf(undo), '--yes', '--break-glass', 'Slack is down'], { env: chat.env });
  expect(redone.stdout).toContain('Checked afterwards:');
  await waitFor(
    'both messages',
    () => /^Undone: undo/.test(textOf(undo)) && textOf(plan).includes('Succeeded: reapply'),
  );
  // Redis has never held the run that this one reverses.
  const last = /kedge undo (r\w{9})/.exec(redone.stdout)[1];
  await kedge(['undo', last, '-n', namespace, '--cluster', 'prod', '--yes', '--break-glass', 'again'], {
    env: chat.env,
  });
  await waitFor('both again', () => textOf(undo).includes('Succeeded: undo') && /^Undone: reapply/.test(textOf(plan)));
});

it('takes a runbook’s name as a command in a terminal too', async () => {
  const { json } = await kedge(['reapply', `${namespace}/app`, '--dry-run', '-o', 'json']);
  expect(json).toMatchObject({ state: 'planned', runbook: { name: 'reapply' } });
});
