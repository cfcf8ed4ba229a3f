import pino from 'pino';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { buttonsOf, ids, startSlack } from '../../../lab/slack/index.js';
import { startValkey } from '../../../lab/valkey.js';
import { connectRedis, Database } from '../../../src/platform/redis/database.js';
import { createClient } from '../../../src/platform/slack-api/api.js';
import { ButtonStore } from '../../../src/platform/slack-api/button-store.js';
import { Messenger } from '../../../src/platform/slack-api/messenger.js';
import { Approvals } from '../../../src/workflows/runs/approvals.js';
import { Publisher } from '../../../src/workflows/runs/publisher.js';
import { RunStore } from '../../../src/workflows/runs/run-store.js';
import { approver, storedRun } from '../../support/runs.js';

const log = pino({ enabled: false });
const planned = storedRun({ state: 'planned', createdAt: new Date().toISOString() });
const policy = {
  environmentOf: () => ({ expires: '1h' }),
  approversFor: () => ({ approvalsNeeded: 1, approverIds: [approver.id] }),
};

let slack, valkey, redis, runs, publisher;
const request = (channel) => new Approvals({ runs, policy, publisher, log }).request(planned, channel, []);

beforeEach(async () => {
  [slack, valkey] = await Promise.all([startSlack(), startValkey()]);
  redis = connectRedis(valkey.url);
  await redis.connect();
  const database = new Database(redis, valkey.url);
  const client = createClient(slack.socketEnv, log, { retryConfig: { retries: 0 } });
  runs = new RunStore(database);
  publisher = new Publisher(runs, database, new Messenger(client, new ButtonStore(database)), 30_000, log);
});
afterEach(async () => {
  redis.disconnect();
  await Promise.all([slack.stop(), valkey.stop()]);
});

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
  expect(await request(ids.ops)).toMatchObject({ isPosted: true });
  expect(slack.messages.map(buttonsOf)).toEqual([['Approve', 'Reject', 'Cancel']]);
});

it('offers what is still to do as a button, once the run has succeeded', async () => {
  const remedies = [{ runbook: 'rollback', inputs: { to: 1 }, label: 'Roll back to 1' }];
  const plan = { ...planned.plan, next: [{ text: 'Deploy again.', remedies }] };
  await new Approvals({ runs, policy, publisher, log }).request({ ...planned, plan }, ids.ops, []);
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
  expect(await request(channel)).toMatchObject({ isPosted: false });
  slack.setDown(false);
  await publisher.publishAll();
  expect(await runs.get(planned.id)).toMatchObject({ state });
  expect([slack.messages.length, await runs.unpublished()]).toEqual([posts, []]);
});
