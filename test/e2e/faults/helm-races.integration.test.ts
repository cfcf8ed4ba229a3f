import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { textOf } from '../../../lab/slack/index.js';
import { runIdOf } from '../../support/chat.js';
import { lab } from '../../support/lab.js';
import { chance, subset, tally, tryAll } from './matrix.js';
import { casesAt, isAlike, isJournal, startRig } from './rig.js';
import { expectNoTrace, runbooks } from './site.js';

const rivals = {
  upgrade: (site, via) => site.deploy('upgrade', { mode: 'rival', side: 'rival', ip: '203.0.113.5' }, via),
  rollback: (site, via) => site.helm('rollback', ['1'], via),
  'bare rollback': (site, via) => site.helm('rollback', [], via),
  uninstall: (site, via) => site.helm('uninstall', [], via),
};
const variants = Object.keys(rivals).flatMap((rival) => [3, 4].map((major) => ({ rival, major })));
const byRival = ({ rival }) => rival;

let rig, writes;
beforeAll(async () => {
  rig = await startRig();
  await Promise.all([rig.addWorker(), rig.addWorker()]);
  writes = await rig.discoverWrites();
});
afterAll(() => rig.stop());

/** Checks the cluster against what both sides reported, and names the winner. */
async function judge({ site, plan, rival }, helm) {
  const state = await rig.stateOf(plan);
  const text = textOf(plan);
  const now = await site.read();
  // These delete only what the newest revision lists, so with or without a run they miss what a failed upgrade dropped.
  if (site.runbook === 'finish-upgrade' && ['uninstall', 'bare rollback'].includes(rival))
    site.orphans = ['ConfigMap/only-old'];
  try {
    expectNoTrace(now);
    expect(now.history.join()).not.toContain('pending');
    if (rival === 'uninstall') return await judgeUninstall(site, plan, now, helm);
    expect(state).not.toBe('needs-attention');
    if (helm.code === 0) {
      await site.expectSound();
      await site.expectUpgradable();
      return state === 'succeeded' ? 'one after the other' : 'Helm won';
    }
    if (/another operation .* is in progress|already exists/.test(helm.stderr)) {
      expect(state).toBe('succeeded');
      await site.expectEnded(state);
      return 'the run won';
    }
    // A rollback that fails supersedes the newest revision, which may leave none deployed.
    expect(now.history.filter((entry) => entry.includes('deployed')).length).toBeLessThan(2);
    // Helm 3 cannot roll back to an object that is live and not in the newest revision.
    expect(helm.stderr).toBe((await withoutRun(site, rival)).stderr);
    expect(state).not.toBe('succeeded');
    const { live, recorded } = await site.read();
    expect(live).toEqual(recorded);
    await site.expectUpgradable();
    return 'Helm went first, and failed as it does with no run';
  } catch (error) {
    error.message += `\n${text.split('\n').slice(0, 4).join('\n')}\nHelm: ${helm.code} ${helm.stderr}${JSON.stringify(now)}`;
    throw error;
  }
}

const controls = new Map();

/** What the rival does to the same release when nothing races it. */
function withoutRun({ runbook, major }, rival) {
  const key = `${runbook} ${major} ${rival}`;
  if (!controls.has(key)) controls.set(key, rig.stage({ runbook, major }).then(rivals[rival]));
  return controls.get(key);
}

async function judgeUninstall(site, plan, now, helm) {
  const state = await rig.stateOf(plan);
  expect(helm.code).toBe(0);
  expect(['succeeded', 'reverted', 'stale']).toContain(state);
  expect(Object.keys(now.live).filter((name) => !site.orphans.includes(name))).toEqual([]);
  // An uninstall that listed the history before the run, and went on after it, misses the run's revision.
  if (now.history.length > 0) await expect.poll(() => textOf(plan)).toContain('as helm uninstall would have');
  expect((await site.read()).history).toEqual([]);
  if (textOf(plan).includes('have since been removed')) return 'Helm won after the run, which withdrew its revision';
  return state === 'succeeded' ? 'one after the other' : 'Helm won';
}

it('has one winner when Helm strikes just before any write', async () => {
  // Helm cannot tell one journal write from the next, so only the first is a point of its own.
  const points = writes.filter((each) => !isJournal(each) || each.write === 1);
  const cases = casesAt(points, variants).map((each) => ({ ...each, effect: 'hold-before' }));
  await tryAll('Helm races a held write', subset(cases, 3, byRival), 4, async (each) => {
    const race = await rig.bringToFault(each);
    const helm = await rivals[each.rival](race.site);
    await race.trap.release();
    return judge(race, helm);
  });
});

/** Holds the run at a write and Helm at `helmAt`, for `start` to let them go. */
async function race(each, helmAt, start) {
  const held = await rig.bringToFault({ write: 1, ...each, effect: 'hold-before' });
  const helmTrap = rig.backstage.inject(held.site.namespace, { at: helmAt, effect: 'hold-before' });
  const helm = rivals[each.rival](held.site, rig.backstage.kubeconfig);
  await rig.sprung(helmTrap);
  await start(held, helmTrap);
  return judge(held, await helm);
}

const pairings = (rounds) =>
  runbooks.flatMap((runbook) =>
    variants.flatMap(({ rival, major }) =>
      Array.from({ length: rounds }, (_, round) => ({
        runbook,
        rival,
        major,
        name: `${runbook} against ${rival} of Helm ${major}, round ${round + 1}`,
      })),
    ),
  );

it('has one winner when both start at a random offset', { tags: 'slow' }, async () => {
  await tryAll('Helm races at a seeded offset', subset(pairings(2), 2, byRival), 2, (each) => {
    // Counted from a write, so that the offsets cover the whole run however fast the machine is.
    const count = writes.filter((point) => isAlike(point, each)).length;
    const write = 1 + Math.floor(chance(`write ${each.name}`) * count);
    const offsetMs = chance(`offset ${each.name}`) * 150 - 100;
    return race(
      { ...each, write },
      () => true,
      ({ trap }, helmTrap) =>
        Promise.all([
          sleep(Math.max(0, -offsetMs)).then(() => trap.release()),
          sleep(Math.max(0, offsetMs)).then(() => helmTrap.release()),
        ]),
    );
  });
});

it('has one winner when a whole run passes between what Helm read and its first write', async () => {
  await tryAll('A run passes a stalled Helm', subset(pairings(1), 1), 4, (each) =>
    race(
      each,
      ({ write }) => write !== undefined,
      async ({ trap, plan }, helmTrap) => {
        await trap.release();
        await rig.stateOf(plan);
        await helmTrap.release();
      },
    ),
  );
});

it('withdraws its revision after an uninstall alone, not when the history or the objects go by themselves', async () => {
  const losses = [
    ['secrets/sh.helm.release.v1.app.v2'],
    ['configmaps/settings', 'configmaps/only-old', 'services/web', 'deployments/web'],
  ];
  const cases = await Promise.all(
    [...losses, losses.flat()].map(async (lost) => {
      const site = await rig.stage({ runbook: 'restore-field', major: 4 });
      const plan = await rig.start(site);
      expect(await rig.stateOf(plan)).toBe('succeeded');
      await lab.kubectl(['-n', site.namespace, 'delete', ...lost]);
      return { site, plan };
    }),
  );
  // Each pause between looks is twice the last, so both are watched at once.
  const kept = cases.slice(0, 2).map(async ({ site }) => {
    const looks = () =>
      rig.proxy.requests.filter((each) => each.namespace === site.namespace && each.summary === 'GET secrets').length;
    const seen = looks();
    await waitFor('two more looks', () => looks() >= seen + 2, 170_000);
    expect((await site.read()).history.at(-1)).toBe('3 deployed');
  });
  await Promise.all(kept);
  await expect.poll(() => textOf(cases[2].plan)).toContain('Withdrew revision 3');
  expect((await cases[2].site.read()).history).toEqual(['1 superseded']);
});

it('executes the runs of one release one at a time, and those of another meanwhile', async () => {
  const [site, other] = await Promise.all([4, 3].map((major) => rig.stage({ runbook: 'restore-field', major })));
  await site.api('PATCH', `/api/v1/namespaces/${site.namespace}/configmaps/settings`, { data: { mode: null } });
  const first = await rig.request({ ...site, words: ['run', 'reapply', site.release, 'object=ConfigMap/settings'] });
  const second = await rig.request(site);
  const trap = rig.proxy.inject(site.namespace, { at: 3, effect: 'hold-before' });
  await rig.approve(first);
  await rig.sprung(trap);
  await rig.approve(second);

  await rig.expectEnding(other, await rig.start(other), 'succeeded');
  expect(rig.proxy.writesIn(site.namespace)).toHaveLength(3);
  await trap.release();
  expect(await rig.stateOf(first)).toBe('succeeded');
  await rig.expectEnding(site, second, 'succeeded');
  const order = rig.proxy.writesIn(site.namespace).map(({ summary }) => summary);
  const of = (plan) => (summary) => summary.includes(runIdOf(plan));
  expect(order.findLastIndex(of(first))).toBeLessThan(order.findIndex(of(second)));
  tally('Two workers, two runs on one release', 'one at a time, another release meanwhile');
});
