import pino from 'pino';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { activeMarkup, buttonsOf, ids, startSlack, textOf } from '../../../lab/slack/index.js';
import { startValkey } from '../../../lab/valkey.js';
import { resultOf } from '../../../src/model/run/run.js';
import { Fleet } from '../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { connectRedis, Database } from '../../../src/platform/redis/database.js';
import { createClient } from '../../../src/platform/slack-api/api.js';
import { ButtonStore } from '../../../src/platform/slack-api/button-store.js';
import { Messenger } from '../../../src/platform/slack-api/messenger.js';
import { Approvals } from '../../../src/workflows/runs/approvals.js';
import { Publisher } from '../../../src/workflows/runs/publisher.js';
import { RunStore } from '../../../src/workflows/runs/run-store.js';
import { approver, longPlan, requester, storedRun } from '../../support/runs.js';

const log = pino({ enabled: false });
const planned = storedRun({ state: 'planned', createdAt: new Date().toISOString() });
const policy = {
  environmentOf: () => ({ expires: '1h' }),
  limitedFleet: () => new Fleet([]),
  approversFor: () => ({ approvalsNeeded: 1, approverIds: [approver.id] }),
};

let slack, valkey, redis, runs, publisher, approvals, messenger;
const request = (channel, facts = {}) => approvals.request({ ...planned, ...facts }, channel, []);
const change = (run) => runs.change(planned.id, () => ({ run }));
/** Sweeps until nothing is left to publish. */
const settle = () =>
  waitFor('the message', () => publisher.publishAll().then(async () => (await runs.unpublished()).values.length === 0));
const click = (answer, { ts, channel }) => approvals.answer(answer, planned.id, { channel, message: ts });
const PLAN_BUTTONS = ['Approve', 'Reject', 'Cancel'];

beforeAll(async () => {
  valkey = await startValkey();
  redis = connectRedis(valkey.url);
  await redis.connect();
});
afterAll(() => {
  redis.disconnect();
  return valkey.stop();
});
beforeEach(async () => {
  [slack] = await Promise.all([startSlack(), redis.flushall()]);
  const database = new Database(redis, valkey.url);
  runs = new RunStore(database);
  messenger = new Messenger(createClient(slack.socketEnv, log), new ButtonStore(database));
  publisher = new Publisher(noConfig, runs, database, messenger, 30_000, log);
  approvals = new Approvals({ runs, policy, publisher, log, access: { authorise: async () => approver } });
});
afterEach(() => slack.stop());

function sweepOnceStored() {
  const create = runs.create.bind(runs);
  runs.create = (run) => create(run).then(() => publisher.publishAll());
}

it.each([
  ['no sweep', () => {}],
  ['a sweep', sweepOnceStored],
])('asks Slack once about a channel without the bot, and tells the requester, with %s between', async (_, arrange) => {
  arrange();
  await expect(request(ids.noBot)).rejects.toThrow('Kedge is not in this channel');
  await publisher.publishAll();
  expect(await runs.get(planned.id)).toMatchObject({ state: 'cancelled' });
  expect(slack.rejections).toMatchObject([{ error: 'not_in_channel' }]);
});

it('posts a plan once, with a sweep between', async () => {
  sweepOnceStored();
  expect(await request(ids.ops)).toMatchObject({ posting: 'posted' });
  expect(slack.messages.map(buttonsOf)).toEqual([['Approve', 'Reject', 'Cancel']]);
});

it('offers what is still to do as a button, once the run has succeeded', async () => {
  const remedies = [{ runbook: 'rollback', inputs: { to: 1 }, label: 'Roll back to 1' }];
  const plan = { ...planned.plan, next: [{ text: 'Deploy again.', remedies }] };
  await request(ids.ops, { plan });
  expect(slack.messages.map(buttonsOf)).toEqual([['Approve', 'Reject', 'Cancel']]);
  await runs.change(planned.id, () => ({ run: { state: 'succeeded' } }));
  await publisher.publishAll();
  expect(slack.messages.map(buttonsOf)).toEqual([['Roll back to 1']]);
});

it.each([
  ['posts it', ids.ops, 'awaiting-approval', 1],
  ['cancels it if no approver could see it', ids.noBot, 'cancelled', 0],
])('keeps a plan while Slack is down, and then %s', async (_, channel, state, posts) => {
  slack.setDown(true);
  expect(await request(channel)).toMatchObject({ posting: 'delayed' });
  slack.setDown(false);
  await settle();
  expect(await runs.get(planned.id)).toMatchObject({ state });
  expect(slack.messages).toHaveLength(posts);
});

const succeeded = { state: 'succeeded', result: resultOf('Applied.') };
const needsAttention = { state: 'needs-attention', approvers: [approver], result: resultOf('A write was left.') };

describe('a lasting refusal', () => {
  it('cancels a plan that may not be posted, and says why', async () => {
    slack.channels.get(ids.ops).restriction = 'restricted_action_read_only_channel';
    await expect(request(ids.ops)).rejects.toThrow('restricted_action_read_only_channel');
    await settle();
    expect([(await runs.get(planned.id)).state, slack.callsOf('chat.postMessage')]).toEqual(['cancelled', 1]);
  });

  it.each([
    ['is_inactive', () => (slack.channels.get(ids.ops).is_archived = true), []],
    ['edit_window_closed', () => (slack.settings.editWindowMs = 0), ['Succeeded']],
    ['cant_update_message', () => (slack.messages[0].foreign = true), ['Succeeded']],
    ['message_not_found', () => (slack.messages[0].deleted = true), ['Succeeded']],
  ])('%s is met once more, at the end, which is then posted anew', async (error, arrange, posted) => {
    await request(ids.ops);
    arrange();
    for (const facts of [{ state: 'queued' }, { state: 'running' }, { progress: 'Waiting' }, succeeded]) {
      await change(facts);
      await settle();
    }
    expect(slack.rejections.filter(({ method }) => method === 'chat.update')).toMatchObject([{ error }, { error }]);
    expect(slack.messages.slice(1).map(({ text }) => text.split(':')[0])).toEqual(posted);
  });
});

it('waits out a long Retry-After without a call, and goes on posting meanwhile', async () => {
  await request(ids.ops);
  slack.failAlways('chat.update', 429, 600);
  for (const facts of [{ state: 'running' }, needsAttention]) {
    await change(facts);
    await Promise.all([publisher.publishAll(), publisher.publishAll()]);
  }
  expect(slack.callsOf('chat.update')).toBe(1);
  expect((await runs.get(planned.id)).message.retry.at).toBeGreaterThan(Date.now() + 300_000);
  expect(textOf(slack.messages.at(-1))).toContain('a person must take over');
});

it('gives up on a message that Slack keeps failing on', async () => {
  await request(ids.ops);
  slack.failAlways('chat.update', 'token_revoked');
  const { message } = await runs.get(planned.id);
  await change({ ...succeeded, message: { ...message, retry: { version: 2, failures: 1448, at: 0 } } });
  await publisher.publishAll();
  const { retry } = (await runs.get(planned.id)).message;
  expect(retry.failures).toBe(1449);
  await change({ message: { ...message, retry: { ...retry, at: 0 } } });
  await settle();
  expect(slack.callsOf('chat.update')).toBe(2);
});

describe('a run that needs attention', () => {
  const people = [`<@${requester.id}>`, `<@${approver.id}>`];

  it.each([
    ['works', () => {}],
    ['is refused', () => (slack.settings.editWindowMs = 0)],
    ['fails for a while', () => slack.failNext('chat.update', 'invalid_auth')],
  ])('mentions its people in the channel, once, when the edit %s', async (_, arrange) => {
    await request(ids.ops);
    arrange();
    await change(needsAttention);
    await publisher.publishAll();
    const [, alert] = slack.messages;
    expect([alert.threadTs, activeMarkup(alert)]).toEqual([undefined, people]);
    expect(textOf(alert)).toContain('A write was left.');
    await change({ reason: 'A later version' });
    await settle();
    expect(slack.messages).toHaveLength(2);
  });

  it('tells them directly when the channel is archived', async () => {
    await request(ids.ops);
    slack.channels.get(ids.ops).is_archived = true;
    await change(needsAttention);
    await settle();
    expect(slack.messages.slice(1).map(({ channel }) => channel)).toEqual(['D0REQUESTER', 'D0APPROVER']);
  });
});

describe('a long plan', () => {
  it.each([
    ['uploads are disabled', () => (slack.settings.uploads = false)],
    [
      'Slack also takes only small messages',
      () => ([slack.settings.uploads, slack.limits.messageCharacters] = [false, 4000]),
    ],
  ])('is whole in the thread before its buttons appear, where %s', async (_, arrange) => {
    arrange();
    await request(ids.ops, { plan: longPlan() });
    const [plan, ...thread] = slack.messages;
    expect(thread.every(({ threadTs }) => threadTs === plan.ts)).toBe(true);
    expect(textOf(thread[0])).toContain('file_uploads_disabled');
    expect(
      thread
        .map((each) => textOf(each))
        .join('\n')
        .match(/key\d+: "?a value that helps to fill the message/g),
    ).toHaveLength(300);
    expect([buttonsOf(plan.edits[0]), buttonsOf(plan)]).toEqual([[], PLAN_BUTTONS]);
  });

  it('is cancelled where neither a file nor a reply can be posted', async () => {
    slack.settings.uploads = false;
    slack.channels.get(ids.ops).restriction = 'restricted_action_non_threadable_channel';
    await expect(request(ids.ops, { plan: longPlan() })).rejects.toThrow('non_threadable');
    expect(slack.messages.map((message) => [message.text.split(':')[0], buttonsOf(message)])).toEqual([
      ['Cancelled', []],
    ]);
  });
});

describe('a 500 in answer to the post of a plan', () => {
  const plans = () => slack.messages.filter((message) => buttonsOf(message).includes('Approve'));
  const withoutHistory = async (arrange) => {
    slack.scopes.delete('channels:history');
    arrange();
    await request(ids.ops);
    await settle();
    return slack.messages.at(-1);
  };

  it('finds the post where the app may read history', async () => {
    slack.failAfterNext('chat.postMessage');
    await request(ids.ops);
    await settle();
    expect(slack.messages.map(({ ts }) => ts)).toEqual([(await runs.get(planned.id)).message.ts]);
  });

  it('otherwise asks, posts no second plan, and knows the first by its click', async () => {
    const question = await withoutHistory(() => slack.failAfterNext('chat.postMessage'));
    expect(slack.messages.map(buttonsOf)).toEqual([PLAN_BUTTONS, ['Post the plan again']]);
    await click('approve', plans()[0]);
    await settle();
    expect(slack.messages.map(buttonsOf)).toEqual([['Cancel'], []]);
    expect(textOf(question)).toContain('no longer in use');
  });

  it('posts a plan that never arrived once someone asks for it', async () => {
    const { channel, ts } = await withoutHistory(() => slack.failNext('chat.postMessage', 500));
    await approvals.postAgain(planned.id, { channel, message: ts });
    await settle();
    expect(slack.messages.map(buttonsOf)).toEqual([[], PLAN_BUTTONS]);
  });

  it('takes the buttons off a second copy when it is clicked', async () => {
    const { channel, ts } = await withoutHistory(() => slack.failAfterNext('chat.postMessage'));
    await approvals.postAgain(planned.id, { channel, message: ts });
    await settle();
    await click('cancel', plans()[0]);
    await settle();
    expect(slack.messages.flatMap(buttonsOf)).toEqual([]);
  });
});
