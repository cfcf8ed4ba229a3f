import { App, LogLevel } from '@slack/bolt';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { launchBrowser } from '../../lab/browser.js';
import { ids, startSlack } from '../../lab/slack/index.js';

const plain = (text) => ({ type: 'plain_text', text });
const run = (text, style) => ({ type: 'text', text, style });
const line = (...elements) => ({ type: 'rich_text_section', elements });
const DIFF = '@@ Service shop/gateway @@\n spec:\n-  port: 80\n+  loadBalancerIP: 192.0.2.10';
const HTML = '<img src=x><b>bold</b>';

const confirm = {
  title: plain('Apply this plan?'),
  text: plain('It writes one field.'),
  confirm: plain('Apply'),
  deny: plain('Back'),
};
const planBlocks = (user_id) => [
  { type: 'header', text: plain('Restore a field') },
  {
    type: 'rich_text',
    elements: [
      line(
        { type: 'user', user_id },
        run(' asks to restore '),
        run('loadBalancerIP', { code: true }),
        run(' in '),
        run('shop', { bold: true }),
      ),
      { type: 'rich_text_preformatted', elements: [run(DIFF)] },
      { type: 'rich_text_list', style: 'ordered', elements: [line(run('Write a revision')), line(run('Verify'))] },
      { type: 'rich_text_quote', elements: [run(HTML, { italic: true })] },
    ],
  },
  { type: 'divider' },
  { type: 'context', elements: [{ type: 'mrkdwn', text: `Needs *one* of <!subteam^${ids.oncall}> &lt;i&gt;` }] },
  {
    type: 'actions',
    elements: [
      { type: 'button', text: plain('Approve'), action_id: 'approve', style: 'primary', confirm },
      { type: 'button', text: plain('Reject'), action_id: 'reject', style: 'danger' },
    ],
  },
];
const reasonModal = {
  type: 'modal',
  callback_id: 'reason',
  title: plain('Reject the plan'),
  submit: plain('Reject'),
  blocks: [
    {
      type: 'input',
      block_id: 'why',
      label: plain('Reason'),
      element: { type: 'plain_text_input', action_id: 'text' },
    },
    { type: 'input', block_id: 'until', label: plain('Until'), element: { type: 'datepicker', action_id: 'date' } },
  ],
};

const approvals = [];
const pageErrors = [];
let slack, bot, browser, page;

beforeAll(async () => {
  slack = await startSlack();
  slack.suggestions = [{ label: 'Plan a fix', command: '/kedge plan' }];
  const { SLACK_BOT_TOKEN: token, SLACK_APP_TOKEN: appToken, SLACK_API_URL: slackApiUrl } = slack.socketEnv;
  bot = new App({ token, appToken, socketMode: true, clientOptions: { slackApiUrl }, logLevel: LogLevel.ERROR });
  bot.command('/kedge', async ({ ack, command, client }) => {
    await ack('Planning');
    await client.chat.postMessage({ channel: command.channel_id, text: 'Plan', blocks: planBlocks(command.user_id) });
  });
  bot.action('approve', async ({ ack, body: { user, channel, message }, client }) => {
    await ack();
    approvals.push(user.id);
    await client.files.uploadV2({
      channel_id: channel.id,
      thread_ts: message.ts,
      filename: 'plan.html',
      content: HTML,
    });
    await client.chat.update({ channel: channel.id, ts: message.ts, text: `Approved by <@${user.id}>` });
  });
  bot.action('reject', async ({ ack, body, client }) => {
    await ack();
    await client.views.open({ trigger_id: body.trigger_id, view: reasonModal });
  });
  bot.view('reason', async ({ ack, view: { state }, client }) => {
    const [reason, until] = [state.values.why.text.value, state.values.until.date.selected_date];
    if (reason === 'no') return ack({ response_action: 'errors', errors: { why: 'Say more' } });
    await ack();
    await client.chat.postMessage({ channel: ids.ops, text: `${reason} until ${until}` });
  });
  bot.event('app_home_opened', async ({ event: { user }, client }) => {
    await client.views.publish({
      user_id: user,
      view: { type: 'home', blocks: [{ type: 'header', text: plain(`Home of ${user}`) }] },
    });
  });
  [browser] = await Promise.all([launchBrowser(), bot.start()]);
  page = await browser.newPage();
  page.on('pageerror', (error) => pageErrors.push(error));
  await page.goto(slack.url);
});

afterAll(async () => {
  await browser?.close();
  await bot.stop();
  await slack.stop();
});

it('takes a person from a typed command to an approval', async () => {
  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  const see = (text, within = page) => within.getByText(text).waitFor();
  const dialog = page.getByRole('dialog');
  await see('A local stand-in, not Slack');

  await page.getByLabel('Command').fill('hello');
  await press('Send');
  await see('Only /kedge works here');
  await press('Plan a fix');
  await page.keyboard.press('Enter');
  await see('@requester asks to restore loadBalancerIP in shop');
  await see('Needs one of @oncall <i>');
  await see('Planning');
  expect(await page.locator('.added').textContent()).toContain('192.0.2.10');
  expect(await page.locator('blockquote').textContent()).toBe(HTML);

  await press('approver');
  await page.getByText('Planning').waitFor({ state: 'detached' });
  await press('Reject');
  await dialog.getByLabel('Reason').fill('no');
  await dialog.getByLabel('Until').fill('2030-01-02');
  await press('Reject', dialog);
  await see('Say more', dialog);
  await dialog.getByLabel('Reason').fill('Frozen');
  await press('Reject', dialog);
  await see('Frozen until 2030-01-02');

  await press('Approve');
  await press('Back', dialog);
  await press('Approve');
  await press('Apply', dialog);
  await see('Approved by @approver');
  expect(approvals).toEqual([ids.approver]);
  await page.locator('.reply').getByText('plan.html').click();
  await see(HTML, dialog);
  await press('Close', dialog);

  await page.getByRole('tab', { name: 'App Home' }).click();
  await see(`Home of ${ids.approver}`);
  expect([pageErrors, slack.rejections]).toEqual([[], []]);
});

it('says what to install when Chromium is missing', async () => {
  await expect(launchBrowser({ PATH: '/nowhere' })).rejects.toThrow(/not on PATH.*apt-get install chromium/);
  await expect(launchBrowser({ CHROMIUM: '/nowhere/chrome' })).rejects.toThrow('CHROMIUM is /nowhere/chrome');
});
