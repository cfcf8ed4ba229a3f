import pino from 'pino';
import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { ids, startSlack, textOf } from '../../../lab/slack/index.js';
import { startValkey } from '../../../lab/valkey.js';
import { paragraph } from '../../../src/model/view/view.js';
import { createClient } from '../../../src/platform/slack-api/api.js';
import { Messenger } from '../../../src/platform/slack-api/messenger.js';
import { Announcer } from '../../../src/workflows/announcements/announcer.js';
import { Store } from '../../../src/workflows/store.js';

const log = pino({ enabled: false });
let valkey, store, slack;
beforeAll(async () => void (store = await Store.open((valkey = await startValkey()).url)));
afterAll(async () => {
  store.close();
  await valkey.stop();
});
beforeEach(async () => void ([slack] = await Promise.all([startSlack(), valkey.call('FLUSHALL')])));
afterEach(() => slack.stop());

const replica = () =>
  new Announcer({
    database: store.database,
    messenger: new Messenger(createClient(slack.socketEnv, log), store.buttons),
    leaseMs: 60_000,
    log,
  });
const message = (key, more = {}) => ({ key, channel: ids.ops, view: [paragraph(key)], ...more });
const announce = async (announcement, mode = 'once') =>
  (await store.database.transact((writes) => replica().store.put(writes, announcement, mode)))[0] === 1;
const shown = () => slack.messages.map((each) => `${each.threadTs ? '> ' : ''}${textOf(each)}`);
const drain = (channel = ids.ops) =>
  waitFor('the delivery', async () => {
    await Promise.all([replica().deliver(channel), replica().deliver(channel)]);
    return (await replica().store.countDue()) === 0;
  });

it('posts a key once, whichever replicas announce and deliver it', async () => {
  const firsts = await Promise.all([announce(message('a')), announce(message('a'))]);
  await drain();
  expect([...firsts.sort(), await announce(message('a'))]).toEqual([false, true, false]);
  await drain();
  expect(shown()).toEqual(['a']);
});

it('keeps a thread in order over an outage', async () => {
  await announce(message('a'));
  await announce(message('b', { replyTo: 'a' }));
  slack.setDown(true);
  await replica().deliver(ids.ops);
  slack.setDown(false);
  await drain();
  expect(shown()).toEqual(['a', '> b']);
});

it('repeats a post that Slack did not confirm, and says so', async () => {
  slack.failAfterNext('chat.postMessage');
  await announce(message('a'));
  await drain();
  expect(shown()).toEqual(['a', expect.stringContaining('may be here twice')]);
});

it('waits until the bot is invited', async () => {
  await announce(message('a', { channel: ids.noBot }));
  await replica().deliver(ids.noBot);
  slack.channels.get(ids.noBot).is_member = true;
  await drain(ids.noBot);
  expect(shown()).toEqual(['a']);
});

it('waits until the bot may post, and counts the message meanwhile', async () => {
  slack.channels.get(ids.ops).restriction = 'restricted_action_read_only_channel';
  await announce(message('a'));
  await replica().deliver(ids.ops);
  expect([shown(), await replica().store.countDue()]).toEqual([[], 1]);
  delete slack.channels.get(ids.ops).restriction;
  await drain();
  expect(shown()).toEqual(['a']);
});

it('goes on with the replies where Slack refuses an edit', async () => {
  await announce(message('a'));
  await drain();
  slack.settings.editWindowMs = 0;
  await announce(message('a', { view: [paragraph('new')] }), 'replace');
  await announce(message('b', { replyTo: 'a' }));
  await drain();
  expect(shown()).toEqual(['a', '> b']);
});
