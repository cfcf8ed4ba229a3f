import { expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { runIdOf } from '../../support/chat.js';
import { batchesOf, isFull, subset, tally, tryAll } from './matrix.js';
import { casesAt, isJournal } from './rig.js';

export function stoppedRuns(rig) {
  const hasLogged = (bot, plan, text) =>
    waitFor(text, () => bot.log().includes(`"run":"${runIdOf(plan)}","msg":"${text}`));
  const midway = (effect) =>
    casesAt(
      rig.writes.filter((each) => !isJournal(each) && !each.summary.includes('events')),
      [{ effect }],
    );

  async function cancel(plan) {
    await waitFor('Cancel', () => textOf(plan).includes('Running') && buttonsOf(plan).includes('Cancel'));
    await rig.slack.click(plan, 'Cancel');
  }

  it('is taken back when it is cancelled in a long wait, by those who may', async () => {
    const site = await rig.stage({ runbook: 'restore-field', major: 4 });
    const plan = await rig.start({ ...site, words: ['run', 'slow', site.release] });
    await waitFor('the wait', () => textOf(plan).includes('Waiting: '));
    await rig.ask(`cancel ${runIdOf(plan)}`, 'Only requester or an approver', { user: ids.bystander });
    await rig.ask(`cancel ${runIdOf(plan)} --reason "wrong release"`, 'is stopping');
    await rig.expectEnding(site, plan, 'reverted');
    expect(textOf(plan)).toContain('requester cancelled the run: wrong release. What the run wrote was taken back.');
    const thread = () => rig.slack.messages.filter(({ threadTs }) => threadTs === plan.ts).map((each) => textOf(each));
    await expect.poll(() => thread().join()).toMatch(/Done: Update ConfigMap.*Taken back: Update ConfigMap/s);
    expect(await rig.eventsOf(site)).toEqual([
      'requested',
      'approved',
      'started',
      'refused',
      'cancel-requested',
      'reverted',
    ]);
    tally('Cancelled from Slack while it runs', 'reverted');
  });

  it('is wholly taken back or wholly applied when it is cancelled at any write', async () => {
    await tryAll('Cancelled from Slack while it runs', subset(midway('hold-before'), 1), 4, async (each) => {
      const { site, plan, trap } = await rig.bringToFault(each);
      await cancel(plan);
      await waitFor('the cancel', () => textOf(plan).includes('Kedge is stopping it'));
      await trap.release();
      const state = await rig.expectEnding(site, plan, 'reverted', 'succeeded');
      expect(textOf(plan)).toContain(
        state === 'reverted' ? 'was taken back' : 'cancelled the run after its last write',
      );
      return state;
    });
  });

  it('writes nothing more once its lock is lost, and is finished by the next holder', async () => {
    await tryAll('The worker loses its lock', subset(midway('hold-after'), 1), 4, async (each) => {
      const { site, plan, trap } = await rig.bringToFault(each);
      const [lock] = await rig.valkey.call('KEYS', `kedge:lock:target:*/${site.release}`);
      await rig.valkey.call('SET', lock, 'another');
      await hasLogged(rig.worker, plan, 'Lost the lock');
      await trap.release();
      await hasLogged(rig.worker, plan, 'Stopped work on a run');
      // A patch and the transfer of its field's ownership are one write.
      const later = rig.proxy.writesIn(site.namespace).slice(each.write);
      expect(later.filter(({ summary }) => summary.split(' ')[1] !== trap.sprung.summary.split(' ')[1])).toEqual([]);
      await rig.valkey.call('DEL', lock);
      return rig.expectExecutedOnce(site, plan);
    });
  });

  it.runIf(isFull)('reverts nothing when its worker wakes after another has taken over', async () => {
    const ended = [];
    for (const batch of batchesOf(midway('hold-after'))) {
      const held = await Promise.all(batch.map((each) => rig.bringToFault(each)));
      const sleeper = rig.worker;
      await rig.whileFrozen(async () => {
        rig.worker = await rig.addWorker({ lease: rig.env.KEDGE_LEASE });
        await Promise.all(held.map(({ plan }) => rig.stateOf(plan)));
      });
      await Promise.all(held.map(({ trap }) => trap.release()));
      await Promise.all(held.map(({ plan }) => hasLogged(sleeper, plan, 'Stopped work on a run')));
      await sleeper.stop('SIGTERM');
      ended.push(...held);
    }
    await tryAll('The worker freezes past its lease', ended, 3, ({ site, plan }) => rig.expectExecutedOnce(site, plan));
  });
}
