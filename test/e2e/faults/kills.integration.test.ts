import { afterAll, beforeAll, expect, it } from 'vitest';
import { startDaemon, waitFor } from '../../../lab/processes.js';
import { kedgeProgram } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { batchesOf, subset, tryAll } from './matrix.js';
import { casesAt, isAlike, isJournal, startRig } from './rig.js';

const LEASE = '2s';
// After one write is before the next, so each Helm major meets every state between two writes.
const aroundEach = (writes) =>
  casesAt(writes, [
    { effect: 'hold-before', major: 3 },
    { effect: 'hold-after', major: 4 },
  ]);

let rig, worker, writes, revertWrites;

/** The last write to a live object is refused, so the run takes back all the others. */
const turningPoint = (kind) =>
  writes.findLast((each) => isAlike(each, kind) && !/secrets|events/.test(each.summary)).write;
const turnBack = (site) => rig.proxy.inject(site.namespace, { at: turningPoint(site), effect: 403 });

beforeAll(async () => {
  rig = await startRig();
  // All workers share one timer for finding dead ones, so a long lease here would delay the next.
  worker = await rig.addWorker({ lease: LEASE });
  writes = await rig.discoverWrites();
  revertWrites = (await rig.discoverWrites('reverted', turnBack)).filter((each) => each.write > turningPoint(each));
  await worker.stop('SIGTERM');
});
afterAll(() => rig.stop());

/** Brings each case to its write, lets `interrupt` end the worker, and starts another. */
async function interruptAll(family, cases, lease, interrupt, judge) {
  const verdicts = [];
  worker = await rig.addWorker({ lease });
  for (const batch of batchesOf(cases)) {
    const held = await Promise.all(batch.map((each) => rig.bringToFault(each, each.reverts && turnBack)));
    await interrupt(held);
    worker = await rig.addWorker({ lease });
    await Promise.allSettled(held.map(({ plan }) => rig.stateOf(plan)));
    verdicts.push(tryAll(family, held, 4, judge).catch((error) => error));
  }
  await worker.stop('SIGTERM');
  const failure = (await Promise.all(verdicts)).find(Boolean);
  if (failure) throw failure;
}

it('finishes or reverts after a SIGKILL before or after any write', async () => {
  expect(writes.filter(isJournal).length).toBeGreaterThan(0);
  const reverting = aroundEach(revertWrites).map((each) => ({ ...each, reverts: true }));
  await interruptAll(
    ({ reverts }) => (reverts ? 'SIGKILL while reverting' : 'SIGKILL around each write'),
    [...subset(aroundEach(writes), 3), ...subset(reverting, 2)],
    LEASE,
    () => worker.stop('SIGKILL'),
    // A refusal that was not journalled yet is met again, and by then it has passed.
    ({ site, plan, reverts, write, effect }) => {
      const unjournalled = write === turningPoint(site) + 1 && effect === 'hold-before';
      return rig.expectEnding(site, plan, reverts && !unjournalled ? 'reverted' : 'succeeded');
    },
  );
});

it('hands over on SIGTERM, without waiting for a lease', { tags: 'slow' }, async () => {
  await interruptAll(
    'SIGTERM during a write',
    subset(
      casesAt(
        writes.filter((each) => !isJournal(each) || each.write === 1),
        [{ effect: 'hold-before' }],
      ),
      2,
    ),
    '10m',
    async (held) => {
      const stopped = worker.stop('SIGTERM');
      await waitFor('the worker to begin stopping', () => worker.log().includes('Stopping'));
      await Promise.all([stopped, ...held.map(({ trap }) => trap.release())]);
      expect(worker.process.exitCode).toBe(0);
    },
    ({ site, plan }) => rig.expectEnding(site, plan, 'succeeded'),
  );
});

/** Starts the run in a terminal, and holds it at a write. */
async function holdTerminal(each) {
  const site = await rig.stage(each);
  const trap = rig.proxy.inject(site.namespace, { at: each.write, effect: each.effect });
  const env = { ...lab.env, KUBECONFIG: rig.proxy.kubeconfig, KEDGE_CONFIG: '', REDIS_URL: '' };
  const log = `${lab.plane.folder}/${site.namespace}.log`;
  const terminal = startDaemon(process.execPath, [kedgeProgram, ...site.words, '--yes'], log, env);
  await rig.sprung(trap);
  const [id] = /r\w{9}$/.exec(rig.proxy.writesIn(site.namespace)[0].summary);
  const command = (verb) => rig.cli([verb, id, '-n', site.namespace, '--yes', '-o', 'json']);
  return { site, trap, terminal, command };
}

/** Up to where a run can still be taken back in full. */
const isReversible = (each) =>
  each.write > 1 && each.write < turningPoint(each) + Number(each.runbook !== 'finish-upgrade');

it('resumes or cancels a terminal run that was killed', async () => {
  const cases = [
    ...casesAt(
      writes.filter((each) => !isJournal(each)),
      [{ effect: 'hold-after', verb: 'resume' }],
    ),
    ...casesAt(
      writes.filter((each) => !isJournal(each) && isReversible(each)),
      [{ effect: 'hold-after', verb: 'cancel' }],
    ),
  ];
  const chosen = subset(cases, 2, ({ verb }) => verb);
  await tryAll('Killed terminal, then resume or cancel', chosen, 3, async (each) => {
    const { site, terminal, command } = await holdTerminal(each);
    await terminal.stop('SIGKILL');
    const { code, json } = await command(each.verb);
    expect([code, json.state]).toEqual([0, each.verb === 'resume' ? 'succeeded' : 'reverted']);
    await site.expectEnded(json.state);
    return json.state;
  });
});

it('leaves nothing behind when a cancelled process was alive, and its write lands late', async () => {
  const cases = casesAt(writes.filter(isReversible), [{ effect: 'hold-before' }]);
  const chosen = subset(cases, 2, isJournal);
  await tryAll('Cancelled while its process lives', chosen, 3, async (each) => {
    const { site, trap, terminal, command } = await holdTerminal(each);
    expect((await command('cancel')).json.state).toBe('reverted');
    await trap.release();
    await waitFor('the terminal to stop', () => terminal.process.exitCode === 1);
    await site.expectEnded('reverted');
    return 'reverted';
  });
});
