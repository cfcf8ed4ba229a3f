import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { lab } from '../../support/lab.js';
import { batchesOf, subset, tally, tryAll } from './matrix.js';
import { casesAt, isJournal, startRig } from './rig.js';

const lease = '2s';

let rig, worker, writes;
beforeAll(async () => {
  rig = await startRig({ env: { KEDGE_LEASE: lease } });
  worker = await rig.addWorker({ lease });
  writes = (await rig.discoverWrites()).filter((each) => !isJournal(each) || each.write === 1);
});
afterAll(() => rig.stop());

async function restartValkey() {
  await rig.valkey.restart();
  await waitFor('the bot to reconnect', async () => textOf(await rig.say('runs -n default')).includes('No runs'));
}

async function eventsOf({ namespace }) {
  const { json } = await rig.cli(['audit', '-n', namespace, '-o', 'json'], { REDIS_URL: rig.valkey.url });
  return json.entries.map(({ event }) => event).filter((event) => event !== 'step');
}

async function expectExecutedOnce(site, plan) {
  await rig.expectEnding(site, plan, 'succeeded');
  expect((await site.read()).journals).toEqual(['finished']);
  expect(await eventsOf(site)).toEqual(['requested', 'approved', 'started', 'succeeded']);
  return 'executed once';
}

const untilJournalled = (site) =>
  waitFor('the journal to be finished', async () => (await site.read()).journals[0] === 'finished');

it('refuses requests and approvals while Valkey is down, and runs none of them later', async () => {
  const [asked, planned, approved] = await Promise.all(
    ['reapply', 'finish-upgrade', 'restore-field'].map((runbook) => rig.stage({ runbook, major: 4 })),
  );
  await worker.stop('SIGTERM');
  const [waiting, queued] = [await rig.request(planned), await rig.start(approved)];
  await waitFor('the run to be queued', () => textOf(queued).includes('Queued'));

  await rig.valkey.kill();
  expect(textOf(await rig.say(asked.words.join(' ')))).toMatch(/Redis at .* is unavailable/);
  expect(textOf(await rig.press(waiting, 'Approve', { user: ids.approver }))).toMatch(/Redis at .* is unavailable/);
  await restartValkey();
  worker = await rig.addWorker({ lease });

  tally('Valkey killed between approval and execution', await expectExecutedOnce(approved, queued));
  expect(await eventsOf(asked)).toEqual([]);
  expect([asked, planned].flatMap(({ namespace }) => rig.proxy.writesIn(namespace))).toEqual([]);
  tally('Valkey down at the request', 'refused, never ran');
  expect(buttonsOf(waiting)).toContain('Approve');
  await rig.approve(waiting);
  tally('Valkey down at the approval', `refused; approved again, ${await expectExecutedOnce(planned, waiting)}`);
});

it('executes once when Valkey is killed during a run', async () => {
  const cases = subset(casesAt(writes, [{ effect: 'hold-before' }]), 3);
  const ended = [];
  for (const batch of batchesOf(cases)) {
    const held = await Promise.all(batch.map((each) => rig.bringToFault(each)));
    await rig.valkey.kill();
    // Half end while it is down. The others are still at their write when it is back.
    const [early, late] = [0, 1].map((half) => held.filter((_, index) => index % 2 === half));
    await Promise.all(early.map(({ trap, site }) => trap.release().then(() => untilJournalled(site))));
    await restartValkey();
    await Promise.all(late.map(({ trap }) => trap.release()));
    await Promise.all(held.map(({ plan }) => rig.stateOf(plan)));
    ended.push(...held);
  }
  await tryAll('Valkey killed during execution', ended, 3, ({ site, plan }) => expectExecutedOnce(site, plan));
});

it('finishes a run whose start Valkey has forgotten', async () => {
  const [data, copy] = [join(rig.valkey.folder, 'appendonlydir'), await lab.folder({})];
  const site = await rig.stage({ runbook: 'restore-field', major: 3 });
  await worker.stop('SIGTERM');
  const plan = await rig.start(site);
  await waitFor('the run to be queued', () => textOf(plan).includes('Queued'));
  await rig.valkey.kill();
  await cp(data, copy, { recursive: true });
  await restartValkey();

  const trap = rig.proxy.inject(site.namespace, { at: 5, effect: 'hold-after' });
  worker = await rig.addWorker({ lease });
  await rig.sprung(trap);
  await Promise.all([worker.stop('SIGKILL'), rig.valkey.kill()]);
  await rm(data, { recursive: true });
  await cp(copy, data, { recursive: true });
  await restartValkey();
  worker = await rig.addWorker({ lease });
  tally('Valkey loses its last writes', await expectExecutedOnce(site, plan));
});

it('finishes a run while Slack is down, and posts the result afterwards', async () => {
  const ended = [];
  for (const batch of batchesOf(subset(casesAt(writes, [{ effect: 'hold-after' }]), 1))) {
    const held = await Promise.all(batch.map((each) => rig.bringToFault(each)));
    rig.slack.setDown(true);
    await Promise.all(held.map(({ trap, site }) => trap.release().then(() => untilJournalled(site))));
    for (const { plan } of held) expect(textOf(plan)).not.toContain('Succeeded');
    rig.slack.setDown(false);
    ended.push(...held);
  }
  await tryAll('Slack down during execution', ended, 3, async ({ site, plan }) => {
    await rig.expectEnding(site, plan, 'succeeded');
    await rig.slack.waitForMessage((message) => message.threadTs === plan.ts && textOf(message).includes('Done:'));
    return 'succeeded, posted afterwards';
  });
});
