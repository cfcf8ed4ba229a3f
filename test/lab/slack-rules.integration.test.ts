import { once } from 'node:events';
import { get } from 'node:http';
import { App, webApi } from '@slack/bolt';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { freePort } from '../../lab/processes.js';
import { activeMarkup, ids, startSlack, textOf } from '../../lab/slack/index.js';

const plain = (text) => ({ type: 'plain_text', text });
const mrkdwn = (text, verbatim) => ({ type: 'section', text: { type: 'mrkdwn', text, verbatim } });
const section = (text) => ({ type: 'section', text: plain(text) });
const rich = (...elements) => ({ type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] });
const button = (extra) => ({ type: 'button', text: plain('Go'), ...extra });
const actions = (...elements) => ({ type: 'actions', elements });
const confirm = (text) => ({ title: plain('Sure?'), text: plain(text), confirm: plain('Yes'), deny: plain('No') });
const many = (count, item) => Array(count).fill(item);
const x = (count) => 'x'.repeat(count);

const silent = new Proxy({}, { get: () => () => {} });

let slack, client;
const clientWith = (token) =>
  new webApi.WebClient(token, {
    slackApiUrl: slack.socketEnv.SLACK_API_URL,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logger: silent,
  });
const post = (args) => client.chat.postMessage({ channel: ids.ops, text: 'Hello', ...args });
const errorOf = (call) =>
  call.then(
    () => 'accepted',
    (error) => error.data?.error ?? error.statusCode ?? error.code,
  );

beforeEach(async () => {
  slack = await startSlack();
  client = clientWith(slack.socketEnv.SLACK_BOT_TOKEN);
});
afterEach(() => slack.stop());

describe('Block Kit', () => {
  it.each([
    ['blocks', 50, (n) => many(n, { type: 'divider' })],
    ['characters in a section', 3000, (n) => [section(x(n))]],
    ['characters in a header', 150, (n) => [{ type: 'header', text: plain(x(n)) }]],
    ['fields', 10, (n) => [{ type: 'section', fields: many(n, plain('a')) }]],
    ['context elements', 10, (n) => [{ type: 'context', elements: many(n, plain('a')) }]],
    ['buttons', 25, (n) => [actions(...many(n, button()))]],
    ['characters on a button', 75, (n) => [actions(button({ text: plain(x(n)) }))]],
    ['characters in a value', 2000, (n) => [actions(button({ value: x(n) }))]],
    ['characters in a confirmation', 300, (n) => [actions(button({ confirm: confirm(x(n)) }))]],
    ['characters in a block id', 255, (n) => [{ type: 'divider', block_id: x(n) }]],
  ])('limits %s to %i', async (_, limit, blocksOf) => {
    expect(await errorOf(post({ blocks: blocksOf(limit) }))).toBe('accepted');
    expect(await errorOf(post({ blocks: blocksOf(limit + 1) }))).toBe('invalid_blocks');
  });

  it.each([
    ['an unknown block', [{ type: 'paragraph' }], '/0/type'],
    ['an unknown key', [{ type: 'divider', color: 'red' }], 'color'],
    ['empty text', [rich({ type: 'text', text: '' })], '/0/elements/0/elements/0/text'],
    ['mrkdwn in a header', [{ ...mrkdwn('a'), type: 'header' }], '/0/text/type'],
    ['a repeated block id', many(2, { type: 'divider', block_id: 'a' }), 'block_id already exists'],
    ['a repeated action id', [actions(...many(2, button({ action_id: 'a' })))], 'action_id already exists'],
  ])('refuses %s and says where', async (_, blocks, why) => {
    await expect(post({ blocks })).rejects.toThrow('invalid_blocks');
    expect(slack.rejections).toEqual([
      { method: 'chat.postMessage', error: 'invalid_blocks', why: expect.stringContaining(why) },
    ]);
    expect(slack.messages).toEqual([]);
  });
});

describe('the Web API', () => {
  const update = async (args) => client.chat.update({ channel: ids.ops, ts: (await post()).ts, ...args });
  const publish = (count) =>
    client.views.publish({ user_id: ids.approver, view: { type: 'home', blocks: many(count, section('a')) } });
  const ephemeralTs = async () =>
    (await client.chat.postEphemeral({ channel: ids.ops, user: ids.guest, text: 'a' })).message_ts;

  it.each([
    ['no_text', () => post({ text: '' })],
    ['accepted', () => update({ text: x(4000) })],
    ['msg_too_long', () => update({ text: x(4001) })],
    ['accepted', () => publish(100)],
    ['invalid_arguments', () => publish(101)],
    ['message_not_found', async () => update({ ts: await ephemeralTs(), text: 'b' })],
    ['thread_not_found', async () => post({ thread_ts: await ephemeralTs() })],
    ['not_in_channel', () => post({ channel: ids.noBot })],
    ['not_in_channel', () => client.files.uploadV2({ channel_id: ids.noBot, filename: 'a.txt', content: 'a' })],
    ['channel_not_found', () => post({ channel: 'C0NONE' })],
    ['user_not_found', () => client.users.info({ user: 'U0NONE' })],
    ['no_such_subteam', () => client.usergroups.users.list({ usergroup: 'S0NONE' })],
    ['invalid_auth', () => clientWith('xoxb-wrong').auth.test()],
    ['not_allowed_token_type', () => client.apps.connections.open()],
    ['unknown_method', () => client.apiCall('chat.shout')],
  ])('answers %s (case %#)', async (error, call) => expect(await errorOf(call())).toBe(error));

  it('follows changes to scopes, users, groups and channels', async () => {
    slack.scopes.delete('chat:write');
    slack.users.get(ids.approver).deleted = true;
    slack.groups.get(ids.oncall).users.pop();
    slack.channels.get(ids.ops).is_member = false;
    expect((await client.auth.test()).response_metadata.scopes).toEqual([...slack.scopes]);
    expect(await errorOf(post())).toBe('missing_scope');
    expect((await client.users.info({ user: ids.approver })).user).toMatchObject({ deleted: true, is_bot: false });
    expect((await client.usergroups.users.list({ usergroup: ids.oncall })).users).toEqual([ids.approver]);
    expect((await client.conversations.info({ channel: ids.ops })).channel.is_member).toBe(false);
  });

  it('reads back history and threads, with metadata only on request', async () => {
    const metadata = { event_type: 'run', event_payload: { id: 'a' } };
    const { ts } = await post({ text: 'first', metadata });
    await post({ text: 'reply', thread_ts: ts });
    await post({ text: 'second' });
    const read = ({ messages }) => messages.map((message) => [message.text, message.metadata]);
    const history = await client.conversations.history({ channel: ids.ops, include_all_metadata: true });
    expect(read(history)).toEqual([
      ['second', undefined],
      ['first', metadata],
    ]);
    expect(read(await client.conversations.replies({ channel: ids.ops, ts }))).toEqual([
      ['first', undefined],
      ['reply', undefined],
    ]);
  });

  it('fails on request, and still records what was sent', async () => {
    slack.failNext('chat.postMessage', 'fatal_error');
    slack.failNext('chat.postMessage', 503);
    expect([await errorOf(post()), await errorOf(post()), await errorOf(post())]).toEqual([
      'fatal_error',
      503,
      'accepted',
    ]);
    slack.setDown(true);
    expect(await errorOf(post({ text: 'pass+word==' }))).toBe('slack_webapi_request_error');
    expect(slack.traffic.at(-1).body).toContain('pass+word==');
    expect([slack.messages.length, slack.rejections]).toEqual([1, []]);
  });

  it.each([
    ['is_inactive', () => (slack.channels.get(ids.ops).is_archived = true)],
    ['edit_window_closed', () => (slack.settings.editWindowMs = 0)],
    ['cant_update_message', () => (slack.messages[0].foreign = true)],
  ])('refuses an edit with %s', async (error, arrange) => {
    const { ts } = await post();
    arrange();
    expect(await errorOf(client.chat.update({ channel: ids.ops, ts, text: 'Changed' }))).toBe(error);
  });

  it.each([
    ['restricted_action', true, true],
    ['restricted_action_read_only_channel', true, true],
    ['restricted_action_thread_only_channel', true, false],
    ['restricted_action_non_threadable_channel', false, true],
    ['restricted_action_thread_locked', false, true],
  ])('under %s, refuses a post: %s, and a reply: %s', async (restriction, ...refused) => {
    const { ts } = await post();
    slack.channels.get(ids.ops).restriction = restriction;
    expect([await errorOf(post()), await errorOf(post({ thread_ts: ts }))]).toEqual(
      refused.map((is) => (is ? restriction : 'accepted')),
    );
  });

  it('refuses a message of over 11,000 characters, and an upload where those are off', async () => {
    const sized = (count) => errorOf(post({ blocks: [rich({ type: 'text', text: x(count) })] }));
    expect([await sized(10_800), await sized(11_000)]).toEqual(['accepted', 'msg_blocks_too_long']);
    slack.settings.uploads = false;
    expect(await errorOf(client.files.getUploadURLExternal({ filename: 'a', length: 1 }))).toBe(
      'file_uploads_disabled',
    );
  });

  it('can take a post and answer 500', async () => {
    slack.failAfterNext('chat.postMessage');
    expect([await errorOf(post()), slack.messages.length]).toEqual([500, 1]);
  });

  it('takes ten sockets, and 50 edits a minute', async () => {
    const { url } = await clientWith(slack.socketEnv.SLACK_APP_TOKEN).apps.connections.open();
    const open = () => once(new WebSocket(url), 'open');
    for (let count = 0; count < 10; count++) await open();
    await expect(open()).rejects.toThrow('401');
    const { ts } = await post();
    slack.rateLimits = true;
    const edit = () => client.chat.update({ channel: ids.ops, ts, text: 'Changed' });
    await Promise.all(many(50).map(edit));
    await expect(edit()).rejects.toMatchObject({ retryAfter: expect.any(Number) });
  });

  it('answers 429 past a rate', async () => {
    slack.rateLimits = true;
    const list = () => client.usergroups.users.list({ usergroup: ids.oncall });
    await Promise.all(many(20).map(list));
    await expect(list()).rejects.toMatchObject({ retryAfter: expect.any(Number) });
    expect(slack.rejections).toMatchObject([{ error: 'ratelimited' }]);
  });

  it('lets a response_url work five times, and a trigger_id once and in time', async () => {
    const env = slack.httpEnv(await freePort());
    const clientOptions = { slackApiUrl: env.SLACK_API_URL };
    const bot = new App({ token: env.SLACK_BOT_TOKEN, signingSecret: env.SLACK_SIGNING_SECRET, clientOptions });
    const commands = [];
    bot.command('/kedge', async (context) => {
      commands.push(context);
      await context.ack();
    });
    await bot.start({ port: Number(env.PORT), host: '127.0.0.1' });
    await slack.command('one');
    await slack.command('two');
    await bot.stop();

    for (const response_type of [...many(4), 'in_channel']) await commands[0].respond({ text: 'a', response_type });
    await expect(commands[0].respond('sixth')).rejects.toThrow();
    expect(slack.messages.map((message) => message.ephemeralTo)).toEqual([...many(4, ids.requester), undefined]);

    const open = ({ body }) =>
      errorOf(
        client.views.open({ trigger_id: body.trigger_id, view: { type: 'modal', title: plain('A'), blocks: [] } }),
      );
    await open(commands[0]);
    await open(commands[0]);
    slack.deadlines.triggerMs = 0;
    await open(commands[1]);
    expect(slack.rejections.map(({ error }) => error)).toEqual([
      'used_url',
      'exchanged_trigger_id',
      'expired_trigger_id',
    ]);
    expect(slack.views.modals).toHaveLength(1);
  });
});

describe('reading a message', () => {
  const typed = '<!channel> <@U0GUEST> @here <https://a.example|b> https://c.example';

  it.each([
    ['text', { text: typed }, ['<!channel>', '<@U0GUEST>', '<https://a.example>', '<https://c.example>']],
    [
      'text beside blocks',
      { text: typed, blocks: [section('a')] },
      ['<!channel>', '<@U0GUEST>', '<https://a.example>'],
    ],
    ['escaped text', { text: '&lt;!channel&gt; @here' }, []],
    ['mrkdwn', { blocks: [mrkdwn('@here ghcr.io')] }, ['<ghcr.io>', '<!here>']],
    ['verbatim mrkdwn', { blocks: [mrkdwn('@here ghcr.io <!everyone>', true)] }, ['<!everyone>']],
    ['plain and rich text', { blocks: [section(typed), rich({ type: 'text', text: typed })] }, []],
    ['rich mentions', { blocks: [rich({ type: 'usergroup', usergroup_id: ids.oncall })] }, ['<!subteam^S0ONCALL>']],
  ])('finds what is live in %s', async (_, args, live) => {
    await post(args);
    expect(activeMarkup(slack.messages[0])).toEqual(live);
  });

  it('gives plain text, and shows it with the rejections when a wait runs out', async () => {
    const mention = rich({ type: 'user', user_id: ids.approver }, { type: 'text', text: ' &amp;' });
    await post({ blocks: [mrkdwn('a &lt; b in <#C0OPS>'), mention, actions(button())] });
    await errorOf(post({ channel: ids.noBot }));
    expect(textOf(slack.messages[0])).toBe('a < b in #ops\n@approver &amp;\n[Go]');
    await expect(slack.waitForMessage('absent', { timeoutMs: 1 })).rejects.toThrow(
      /absent[^]+@approver[^]+not_in_channel/,
    );
  });
});

it('refuses requests that name another origin or host', async () => {
  const act = (origin) =>
    fetch(`${slack.url}/act`, {
      method: 'POST',
      headers: { origin },
      body: JSON.stringify({ type: 'close', user: ids.approver, surface: 'V0' }),
    });
  expect([(await act(slack.url)).status, (await act('http://other.example')).status]).toEqual([200, 403]);
  const response = await new Promise((resolve) =>
    get(`${slack.url}/state`, { headers: { host: 'other.example:80' } }, resolve),
  );
  expect(response.resume().statusCode).toBe(403);
});
