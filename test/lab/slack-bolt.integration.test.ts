import { App, LogLevel } from '@slack/bolt';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { freePort } from '../../lab/processes.js';
import { buttonsOf, ids, startSlack, textOf } from '../../lab/slack/index.js';

const plain = (text) => ({ type: 'plain_text', text });
const button = (label, action_id, value) => ({ type: 'button', text: plain(label), action_id, value });
const actions = (...elements) => ({ type: 'actions', elements });
const reasonModal = {
  type: 'modal',
  callback_id: 'reason',
  title: plain('Reject'),
  submit: plain('Send'),
  blocks: [
    {
      type: 'input',
      block_id: 'why',
      label: plain('Reason'),
      element: { type: 'plain_text_input', action_id: 'text' },
    },
    {
      type: 'input',
      block_id: 'until',
      label: plain('Until'),
      element: { type: 'datepicker', action_id: 'date', initial_date: '2030-01-02' },
    },
  ],
};

async function startBot(env, seen = []) {
  const app = new App({
    token: env.SLACK_BOT_TOKEN,
    appToken: env.SLACK_APP_TOKEN,
    socketMode: !!env.SLACK_APP_TOKEN,
    signingSecret: env.SLACK_SIGNING_SECRET,
    clientOptions: { slackApiUrl: env.SLACK_API_URL, retryConfig: { retries: 0 } },
    logLevel: LogLevel.ERROR,
  });
  app.use(async ({ body, next }) => {
    seen.push(body);
    await next();
  });
  app.command('/kedge', async ({ command, ack, respond, client }) => {
    if (command.text === 'silent') return;
    if (command.text !== 'plan') return ack(`You typed ${command.text}`);
    await ack();
    await respond({ text: 'Planning', blocks: [actions(button('Note', 'note', 'private'))] });
    const blocks = [
      actions(
        button('Approve', 'approve', 'run-1'),
        button('Reject', 'reject', 'run-1'),
        button('Note', 'note', 'first'),
      ),
      actions(button('Note', 'note', 'second')),
    ];
    await client.chat.postMessage({ channel: command.channel_id, text: 'Plan', blocks });
  });
  app.action('approve', async ({ ack, body, client }) => {
    await ack();
    await client.chat.update({ channel: body.channel.id, ts: body.message.ts, text: `Approved by <@${body.user.id}>` });
    await client.files.uploadV2({
      channel_id: body.channel.id,
      thread_ts: body.message.ts,
      filename: 'plan.diff',
      content: '+ é\n',
    });
  });
  app.action('note', async ({ ack, action, respond }) => {
    await ack();
    await respond?.({ text: `Noted ${action.value}`, replace_original: action.value === 'private' });
  });
  app.action('reject', async ({ ack, body, client }) => {
    await ack();
    await client.views.open({ trigger_id: body.trigger_id, view: reasonModal });
  });
  app.view('reason', ({ ack, view }) =>
    view.state.values.why.text.value === 'no' ? ack({ response_action: 'errors', errors: { why: 'Say more' } }) : ack(),
  );
  app.event('app_home_opened', async ({ event, client }) => {
    await client.views.publish({
      user_id: event.user,
      view: { type: 'home', blocks: [actions(button('Note', 'note', 'home'))] },
    });
  });
  await (env.PORT ? app.start({ port: Number(env.PORT), host: '127.0.0.1' }) : app.start());
  return app;
}

describe.each(['Socket Mode', 'HTTP'])('Bolt over %s', (mode) => {
  const seen = [];
  let slack, bot;
  beforeAll(async () => {
    slack = await startSlack();
    bot = await startBot(mode === 'HTTP' ? slack.httpEnv(await freePort()) : slack.socketEnv, seen);
  });
  afterEach(() => expect(slack.rejections).toEqual([]));
  afterAll(async () => {
    await bot.stop();
    await slack.stop();
  });

  async function postPlan() {
    const after = slack.messages.length;
    await slack.command('plan');
    return slack.waitForMessage('[Approve]', { after });
  }

  it('shows an acknowledgement only to its user, and redelivers the identical payload', async () => {
    const delivered = await slack.command('/kedge a=b+c “d”', { user: ids.approver, channel: ids.noBot });
    expect(delivered.body).toEqual({ text: 'You typed a=b+c “d”' });
    expect(slack.messages.at(-1)).toMatchObject({ channel: ids.noBot, ephemeralTo: ids.approver, ...delivered.body });
    await delivered.redeliver();
    expect(seen.slice(-2)).toEqual([seen.at(-1), seen.at(-1)]);
  });

  it('edits in place, uploads to the thread, and takes a second click on the old version', async () => {
    const plan = await postPlan();
    const stale = { ...plan };
    await slack.click(plan, 'Approve', { user: ids.approver });
    const upload = await slack.waitForMessage('plan.diff', { after: plan });
    expect(upload).toMatchObject({ threadTs: plan.ts, files: [{ content: '+ é\n' }] });
    expect([textOf(plan), buttonsOf(plan), plan.edits.length]).toEqual(['Approved by @approver', [], 1]);

    await expect(slack.click(plan, 'Approve')).rejects.toThrow('No button "Approve"');
    await slack.click(stale, 'Approve', { user: ids.outsider });
    expect(seen.at(-1)).toMatchObject({
      team: { id: ids.team },
      user: { team_id: ids.otherTeam },
      actions: [{ value: 'run-1' }],
    });
    await slack.waitForMessage('plan.diff', { after: upload });
  });

  it('presses the nth button, and keeps an ephemeral message out of the payload', async () => {
    const plan = await postPlan();
    const planning = slack.messages.at(-2);
    await slack.click(plan, 'Note', { nth: 1, user: ids.bystander });
    expect(await slack.waitForMessage('Noted second')).toMatchObject({ ephemeralTo: ids.bystander });

    await expect(slack.click(planning, 'Note', { user: ids.approver })).rejects.toThrow('Only U0REQUESTER');
    await slack.click(planning, 'Note');
    expect(seen.at(-1)).not.toHaveProperty('message');
    expect(await slack.waitForMessage('Noted private')).toBe(planning);
  });

  it('keeps a modal open on errors and closes it on success', async () => {
    await slack.click(await postPlan(), 'Reject', { user: ids.approver });
    await expect.poll(() => slack.views.modals).toHaveLength(1);
    const [modal] = slack.views.modals;
    await expect(slack.submit(modal, {})).rejects.toThrow('"Reason" is required');
    await slack.submit(modal, { Reason: 'no' });
    expect(slack.views.modals).toMatchObject([{ errors: { why: 'Say more' } }]);
    await slack.submit(modal, { why: 'Not tonight' });
    expect(seen.at(-1)).toMatchObject({
      user: { id: ids.approver },
      view: {
        state: {
          values: { why: { text: { value: 'Not tonight' } }, until: { date: { selected_date: '2030-01-02' } } },
        },
      },
    });
    expect(slack.views.modals).toEqual([]);
  });

  it('publishes a home, whose buttons come without a channel', async () => {
    await slack.openHome(ids.approver);
    await expect.poll(() => slack.views.homes.has(ids.approver)).toBe(true);
    await slack.click(slack.views.homes.get(ids.approver), 'Note');
    expect(seen.at(-1)).toMatchObject({ user: { id: ids.approver }, container: { type: 'view' } });
    expect(seen.at(-1)).not.toHaveProperty('channel');
  });
});

it('gives each payload to one of several sockets, and says when nobody acknowledges', async () => {
  const slack = await startSlack();
  await expect(slack.command('help')).rejects.toThrow('No bot is connected');
  const seen = [[], []];
  const bots = await Promise.all(seen.map((each) => startBot(slack.socketEnv, each)));
  expect(slack.connections).toBe(2);
  await Promise.all([slack.command('one'), slack.command('two')]);
  expect(seen.map((each) => each.length)).toEqual([1, 1]);
  slack.deadlines.ackMs = 20;
  await expect(slack.command('silent')).rejects.toThrow('did not acknowledge within 20 ms');
  await Promise.all(bots.map((bot) => bot.stop()));
  await slack.stop();
});
