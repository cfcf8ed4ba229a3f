import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { lab } from '../../support/lab.js';
import { batchesOf, subset, tally, tryAll } from './matrix.js';
import { lease, useOutageRig } from './outage-rig.js';
import { redisFaults } from './redis-faults.js';
import { casesAt } from './rig.js';
import { slackFaults } from './slack-faults.js';
import { stoppedRuns } from './stopped-runs.js';

const rig = useOutageRig();
const { eventsOf, expectExecutedOnce, untilJournalled } = rig;

async function restartValkey() {
  await rig.valkey.restart();
  await waitFor('the bot to reconnect', async () => textOf(await rig.say('runs -n default')).includes('No runs'));
}

it('refuses requests and approvals while Valkey is down, and runs none of them later', async () => {
  const [asked, planned, approved] = await Promise.all(
    ['reapply', 'finish-upgrade', 'restore-field'].map((runbook) => rig.stage({ runbook, major: 4 })),
  );
  await rig.worker.stop('SIGTERM');
  const [waiting, queued] = [await rig.request(planned), await rig.start(approved)];
  await waitFor('the run to be queued', () => textOf(queued).includes('Queued'));

  await rig.valkey.kill();
  expect(textOf(await rig.say(asked.words.join(' ')))).toMatch(/Redis at .* is unavailable/);
  expect(textOf(await rig.press(waiting, 'Approve', { user: ids.approver }))).toMatch(/Redis at .* is unavailable/);
  expect(await rig.get('/readyz')).toBe('200 Redis is unavailable, so only reading works.\n');
  expect(await rig.get('/metrics')).toContain('kedge_redis_writable 0');
  expect(textOf(await rig.say(`history ${asked.release}`))).toContain('deployed');
  await restartValkey();
  rig.worker = await rig.addWorker({ lease });

  tally('Valkey killed between approval and execution', await expectExecutedOnce(approved, queued));
  expect(await eventsOf(asked)).toEqual([]);
  expect([asked, planned].flatMap(({ namespace }) => rig.proxy.writesIn(namespace))).toEqual([]);
  tally('Valkey down at the request', 'refused, never ran');
  expect(buttonsOf(waiting)).toContain('Approve');
  await rig.approve(waiting);
  tally('Valkey down at the approval', `refused; approved again, ${await expectExecutedOnce(planned, waiting)}`);
});

it('executes once when Valkey is killed during a run', async () => {
  const cases = subset(casesAt(rig.writes, [{ effect: 'hold-before' }]), 3);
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

it('finishes a run whose start Valkey has forgotten', { tags: 'slow' }, async () => {
  const [data, copy] = [join(rig.valkey.folder, 'appendonlydir'), await lab.folder({})];
  const site = await rig.stage({ runbook: 'restore-field', major: 3 });
  await rig.worker.stop('SIGTERM');
  const plan = await rig.start(site);
  await waitFor('the run to be queued', () => textOf(plan).includes('Queued'));
  await rig.valkey.kill();
  await cp(data, copy, { recursive: true });
  await restartValkey();

  const trap = rig.proxy.inject(site.namespace, { at: 5, effect: 'hold-after' });
  rig.worker = await rig.addWorker({ lease });
  await rig.sprung(trap);
  await Promise.all([rig.worker.stop('SIGKILL'), rig.valkey.kill()]);
  await rm(data, { recursive: true });
  await cp(copy, data, { recursive: true });
  await restartValkey();
  rig.worker = await rig.addWorker({ lease });
  tally('Valkey loses its last writes', await expectExecutedOnce(site, plan));
});

it('finishes a run while Slack is down, and posts the result afterwards', async () => {
  const ended = [];
  for (const batch of batchesOf(subset(casesAt(rig.writes, [{ effect: 'hold-after' }]), 1))) {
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

describe('Redis', () => redisFaults(rig));
describe('a run that is stopped', () => stoppedRuns(rig));
describe('Slack', () => slackFaults(rig));
