import { randomUUID } from 'node:crypto';
import pino from 'pino';
import { afterEach, beforeEach, expect, it, onTestFinished } from 'vitest';
import { buttonsOf, ids, startSlack, textOf } from '../../../lab/slack/index.js';
import { startConnectProxy } from '../../../lab/tcp-proxies.js';
import { codeBlock, paragraph, row } from '../../../src/model/view/view.js';
import { createClient } from '../../../src/platform/slack-api/api.js';
import { Directory } from '../../../src/platform/slack-api/directory.js';
import { Messenger } from '../../../src/platform/slack-api/messenger.js';

let slack;
beforeEach(async () => void (slack = await startSlack()));
afterEach(() => slack.stop());

const clientWith = (env = {}) => createClient({ ...slack.socketEnv, ...env }, pino({ enabled: false }));
const post = (view, env) => new Messenger(clientWith(env), {}).post({ channel: ids.ops }, view);
const lines = (amount) => [
  codeBlock(Array.from({ length: amount }, (_, index) => `line ${index} of a long answer`).join('\n')),
];
const thread = () => slack.messages.filter(({ threadTs }) => threadTs).map((message) => textOf(message));

it('sends a message again at half the size when Slack finds it too long', async () => {
  slack.limits.messageCharacters = 3000;
  await post(lines(300));
  expect(slack.rejections).toMatchObject([{ error: 'msg_blocks_too_long' }, { error: 'msg_blocks_too_long' }]);
  expect(slack.messages[1].files[0].content).toContain('line 299');
});

it('goes on in the thread with lines that have buttons', async () => {
  const rows = Array.from({ length: 70 }, (_, index) =>
    row(`release ${index} ${'x'.repeat(100)}`, { label: `${index}`, command: ['explain'] }),
  );
  await new Messenger(clientWith(), { keep: async () => randomUUID() }).postAnswer({ channel: ids.ops }, rows, 'kedge');
  expect(textOf(slack.messages[0])).toContain('The rest is in the thread');
  expect(slack.messages.flatMap((message) => buttonsOf(message))).toEqual(rows.map(({ offer }) => offer.label));
  expect(thread()).toHaveLength(slack.messages.length - 1);
});

it('posts the text of a file that Slack will not take, and says what it leaves out of a huge one', async () => {
  slack.settings.uploads = false;
  await post(lines(1000));
  expect(
    thread()
      .join('\n')
      .match(/line \d+ of a long answer/g),
  ).toHaveLength(1000);
  slack.messages.length = 0;
  await post(lines(10_000));
  const shown = thread()
    .join('\n')
    .match(/line \d+ of a long answer/g).length;
  expect(thread().slice(10)).toEqual([expect.stringContaining(`Not shown: ${10_000 - shown} more lines`)]);
});

it('repeats a post only when Slack has plainly not taken it', async () => {
  slack.failAfterNext('chat.postMessage');
  await expect(post([paragraph('one')])).rejects.toThrow('500');
  slack.failNext('chat.postMessage', 503);
  await post([paragraph('two')]);
  expect(slack.messages.map(({ text }) => text)).toEqual(['one', 'two']);
});

it('makes no group look-up before its Retry-After has passed, and goes on with other calls', async () => {
  const directory = new Directory(clientWith());
  slack.failAlways('usergroups.users.list', 429, 600);
  for (const user of [ids.approver, ids.approver2])
    await expect(directory.isIn(user, [ids.oncall])).rejects.toThrow('so the answer is no');
  expect(slack.callsOf('usergroups.users.list')).toBe(1);
  expect(await directory.person(ids.approver)).toMatchObject({ name: 'approver' });
});

it('goes through HTTPS_PROXY, uploads included, unless NO_PROXY names the host', async () => {
  const proxy = await startConnectProxy();
  onTestFinished(proxy.stop);
  const HTTPS_PROXY = `127.0.0.1:${proxy.port}`;
  await post([paragraph('direct')], { HTTPS_PROXY });
  expect(proxy.tunnels).toEqual([]);
  await post(lines(1000), { HTTPS_PROXY, NO_PROXY: '' });
  expect(proxy.tunnels[0]).toBe(`${new URL(slack.url).host} POST /api/chat.postMessage`);
  expect(slack.messages.at(-1).files[0].content).toContain('line 999');
  expect(() => clientWith({ HTTPS_PROXY: 'ftp://user:hunter2@proxy' })).toThrow(
    /^HTTPS_PROXY is not the URL of an HTTP proxy\.$/,
  );
});
