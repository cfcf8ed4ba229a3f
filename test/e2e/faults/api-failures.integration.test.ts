import { afterAll, beforeAll, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { textOf } from '../../../lab/slack/index.js';
import { isFull, subset, tryAll } from './matrix.js';
import { casesAt, commandsIn, configWith, isJournal, startRig } from './rig.js';

let rig, writes;
beforeAll(async () => {
  rig = await startRig({ config: configWith('20m') });
  // Runs spend most of these tests backing off, so the full matrix has room for many.
  await Promise.all(Array.from({ length: isFull ? 3 : 1 }, () => rig.addWorker({ timeout: '5s' })));
  writes = await rig.discoverWrites();
});
afterAll(() => rig.stop());

it.concurrent('gets past any write that fails once, hangs and lands late, or loses its answer', async () => {
  const families = {
    500: 'API answers 500 once',
    429: 'API answers 429 once',
    'hold-before': 'API hangs, and the write lands after the run',
    'lose-answer': 'The write lands and its answer is lost',
  };
  const effects = [500, 429, 'hold-before', 'lose-answer'].map((effect) => ({ effect }));
  const cases = subset(casesAt(writes, effects), 4, ({ effect }) => effect);
  await tryAll(
    ({ effect }) => families[effect],
    cases,
    8,
    async (each) => {
      const hangs = each.effect === 'hold-before';
      const { site, trap, plan } = await rig.bringToFault({ ...each, cluster: hangs ? 'hasty' : 'lab' });
      await rig.stateOf(plan);
      await trap.release();
      // On a busy machine other calls can miss so short a deadline too, and then reverting is right.
      return rig.expectEnding(site, plan, 'succeeded', ...(hangs ? ['reverted'] : []));
    },
  );
});

/** What the message says is in effect must be what the cluster holds. */
function expectExactState(text, { history, live }, site) {
  const status = history[2]?.split(' ')[1];
  if (site.runbook !== 'reapply')
    expect(text).toContain(status ? `Revision 3 is ${status}` : 'Revision 3 does not exist');
  const claims = [...text.matchAll(/(In effect|Not in effect): (?:Update|Create|Delete) (\S+)/g)];
  expect(claims.length).toBeGreaterThan(0);
  for (const [line, verdict, object] of claims)
    expect(live[object] !== site.before.live[object], line).toBe(verdict === 'In effect');
}

/** Follows one of the message's commands, and whatever that one advises in turn. */
async function mend(site, plan, way) {
  const pick = (verb) => commandsIn(plan).find((command) => command.includes(` ${verb} `));
  if (way === 'by hand' && pick('delete')) {
    await rig.follow(pick('delete'));
    expect((await site.read()).history.join()).not.toContain('pending');
  }
  const { state, result } = await rig.follow(pick(way === 'resume' ? 'resume' : 'cancel'));
  if (state !== 'needs-attention') {
    await site.expectEnded(state);
    return state;
  }
  expect(result.details).toEqual([`${site.namespace}/ConfigMap/only-old was deleted, which cannot be taken back.`]);
  expect(await rig.follow(result.commands[0])).toMatchObject({ state: 'succeeded' });
  await site.expectEnded('reverted');
  return 'reverted and re-created';
}

it.concurrent('reverts, or says what to do, when the API server keeps failing', { tags: 'slow' }, async () => {
  const all = casesAt(writes, [
    { effect: 500, lasts: 'repeats' },
    { effect: 503, lasts: 'requests' },
  ])
    .map((each) => ({ ...each, way: ['resume', 'cancel', 'by hand'][(each.write + each.major) % 3] }))
    // Every write of the journal is the same request, so one that repeats stands for all writes failing.
    .map((each) => (each.lasts === 'repeats' && isJournal(each) ? { ...each, lasts: 'writes' } : each));
  const families = {
    repeats: 'One write keeps failing',
    writes: 'All writes fail from a journal write on',
    requests: 'All requests fail from a write on',
  };
  const chosen = subset(all, 3, ({ lasts }) => lasts);
  await tryAll(
    ({ lasts }) => families[lasts],
    chosen,
    28,
    async (each) => {
      const { site, trap, plan } = await rig.bringToFault(each);
      const state = await rig.stateOf(plan);
      trap.heal();
      if (state !== 'needs-attention') return site.expectEnded(state).then(() => state);
      const now = await site.read();
      if (now.journals.length === 0) {
        expect(each).toMatchObject({ write: 1, lasts: 'requests' });
        return site.expectEnded('stale').then(() => 'needs-attention, nothing written');
      }
      if (each.lasts !== 'requests') expectExactState(textOf(plan), now, site);
      return `needs-attention, then ${await mend(site, plan, each.way)}`;
    },
  );
});

it.concurrent('goes on by itself when the API server comes back in time', { tags: 'slow' }, async () => {
  const cases = casesAt(
    writes.filter((each) => !isJournal(each)),
    [{ effect: 503, lasts: 'writes' }],
  );
  await tryAll('Writes fail for a while', subset(cases, 1), 4, async (each) => {
    const { site, trap, plan } = await rig.bringToFault(each);
    await waitFor('the first try to fail', () => trap.caught.length > 12);
    trap.heal();
    return rig.expectEnding(site, plan, 'succeeded');
  });
});
