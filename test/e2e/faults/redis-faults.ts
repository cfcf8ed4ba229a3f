import { expect, it, onTestFinished } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { startValkey } from '../../../lab/valkey.js';
import { runIdOf } from '../../support/chat.js';
import { batchesOf, isFull, subset, tally, tryAll } from './matrix.js';
import { casesAt } from './rig.js';

/** Backdates a run in the snapshot, which is database 1. */
const EXPIRE = `redis.call('select', 1)
redis.call('set', KEYS[1], (redis.call('get', KEYS[1]):gsub('"expiresAt":"%d+', '"expiresAt":"2020')))`;

export function redisFaults(rig) {
  const untilStored = (plan, state) =>
    waitFor(`the stored run to be ${state}`, async () => {
      const run = await rig.stored(plan);
      return run.state === state && run.message.version === run.version && run;
    }).catch(async (cause) => {
      const { version, message, state: now } = await rig.stored(plan);
      throw new Error(`Not ${state}: ${JSON.stringify({ now, version, message })}`, { cause });
    });

  it('takes the outcome from the journal after a restore, whatever happens to the plan next', async () => {
    const always = [{ name: 'expires' }, { name: 'is rejected out of reach', press: 'Reject', isCutOff: true }];
    const others = [
      { name: 'waits' },
      { name: 'is queued' },
      ...['Approve', 'Reject', 'Cancel'].map((press) => ({ name: `gets ${press}`, press })),
    ];
    const cases = await Promise.all(
      [...always, ...subset(others, 1)].map(async (each) => {
        const site = await rig.stage({ runbook: 'reapply', major: 4 });
        const plan = await rig.request(site);
        await untilStored(plan, 'awaiting-approval');
        return { ...each, site, plan, waiting: { ...plan } };
      }),
    );
    const queued = cases.filter(({ name }) => name === 'is queued');
    const restore = await rig.whileFrozen(async () => {
      for (const { plan } of queued) await rig.approve(plan);
      for (const { plan } of queued)
        await waitFor('the queue', async () => (await rig.stored(plan)).state === 'queued');
      return rig.valkey.snapshot();
    });
    await rig.valkey.call('EVAL', EXPIRE, 1, `kedge:run:${runIdOf(cases[0].plan)}`);
    for (const each of cases) if (!queued.includes(each)) await rig.approve(each.plan);
    for (const each of cases) {
      await untilStored(each.plan, 'succeeded');
      each.written = rig.proxy.writesIn(each.site.namespace).length;
      if (each.isCutOff)
        each.trap = rig.proxy.inject(each.site.namespace, { at: () => true, effect: 403, lasts: 'requests' });
    }

    await restore();
    await tryAll('Redis restored from a snapshot of a waiting run', cases, 8, async (each) => {
      const { site, plan, waiting, press, trap, written } = each;
      if (press) await rig.slack.click(waiting, press, { user: ids.approver });
      if (trap) {
        await untilStored(plan, 'rejected');
        expect(textOf(plan)).toContain('cannot yet confirm that it did not run earlier');
        trap.heal();
      }
      expect(await untilStored(plan, 'succeeded')).toMatchObject({ approvers: [{ id: ids.approver }] });
      expect(await rig.eventsOf(site)).toEqual(['requested', ...(trap ? ['rejected'] : []), 'approved', 'succeeded']);
      expect([...plan.edits, plan].map((version) => textOf(version)).join()).not.toContain('Nothing was written');
      expect([buttonsOf(plan), rig.proxy.writesIn(site.namespace).length]).toEqual([[], written]);
      return 'succeeded, from the journal';
    });
  });

  it('finishes a run during which Redis goes back to before its approval', async () => {
    const ended = [];
    for (const batch of batchesOf(subset(casesAt(rig.writes, [{ effect: 'hold-after' }]), 1))) {
      const held = await Promise.all(
        batch.map(async (each) => {
          const site = await rig.stage(each);
          const trap = rig.proxy.inject(site.namespace, { at: each.write, effect: each.effect });
          const plan = await rig.request(site);
          await untilStored(plan, 'awaiting-approval');
          return { ...each, site, trap, plan };
        }),
      );
      const restore = await rig.valkey.snapshot();
      await Promise.all(held.map(({ plan, trap }) => rig.approve(plan).then(() => rig.sprung(trap))));
      await restore();
      await Promise.all(held.map(({ trap }) => trap.release()));
      await Promise.all(held.map(({ plan }) => untilStored(plan, 'succeeded')));
      ended.push(...held);
    }
    await tryAll('Redis restored during execution', ended, 3, async ({ site, plan }) => {
      expect((await rig.eventsOf(site)).filter((event) => event === 'succeeded')).toHaveLength(1);
      return rig.expectEnding(site, plan, 'succeeded');
    });
  });

  it('follows a failover that keeps connections open', async () => {
    const standby = await startValkey();
    onTestFinished(standby.stop);
    const portOf = ({ url }) => Number(new URL(url).port);
    const follow = async (replica, primary) => {
      await primary.call('CONFIG', 'SET', 'repl-diskless-sync-delay', 0);
      await replica.call('REPLICAOF', '127.0.0.1', portOf(primary));
      await waitFor('the replica', async () => (await replica.call('INFO', 'replication')).includes('link_status:up'));
    };
    const failOver = async (from, to) => {
      await from.call('FAILOVER');
      await waitFor('the failover', async () => (await to.call('ROLE'))[0] === 'master');
      expect(await rig.get('/readyz')).toBe('200 Redis is unavailable, so only reading works.\n');
      rig.endpoint.pointAt(portOf(to));
      await waitFor('the bot to write again', async () => (await rig.get('/readyz')) === '200 ok\n');
    };
    const site = await rig.stage({ runbook: 'reapply', major: 3 });
    const plan = await rig.request(site);
    await follow(standby, rig.valkey);
    await failOver(rig.valkey, standby);
    await rig.approve(plan);
    await rig.stateOf(plan);
    await follow(rig.valkey, standby);
    await failOver(standby, rig.valkey);
    tally('Redis fails over, and the old primary answers READONLY', await rig.expectExecutedOnce(site, plan));
  });

  it('sweeps past a run of another format, and says so once', async () => {
    const plan = await rig.request(await rig.stage({ runbook: 'reapply', major: 4 }));
    const run = await untilStored(plan, 'awaiting-approval');
    await rig.valkey.call('SET', 'kedge:run:later', '{"format":2}');
    for (const set of ['open', 'unpublished']) await rig.valkey.call('SADD', `kedge:runs:${set}`, 'later');
    await rig.valkey.call('SET', `kedge:run:${run.id}`, JSON.stringify({ ...run, expiresAt: run.createdAt }));
    expect(await rig.ending(plan)).toMatch(/Expired.*Nothing was written/s);
    await expect.poll(() => rig.front.log().match(/Run later has format 2/g)).toHaveLength(1);
    await rig.valkey.call('DEL', 'kedge:run:later');
    tally('Redis holds a run of another format', 'skipped, and the others went on');
  });

  it.runIf(isFull)('executes nothing from an open journal whose approval Redis has lost', async () => {
    const site = await rig.stage({ runbook: 'restore-field', major: 4 });
    const trap = rig.proxy.inject(site.namespace, { at: 5, effect: 'hold-after' });
    const plan = await rig.request(site);
    await untilStored(plan, 'awaiting-approval');
    const restore = await rig.valkey.snapshot();
    await rig.approve(plan);
    await rig.sprung(trap);
    await rig.worker.stop('SIGKILL');
    await restore();
    rig.worker = await rig.addWorker({ lease: rig.env.KEDGE_LEASE });
    const { result } = await untilStored(plan, 'needs-attention');
    expect(rig.proxy.writesIn(site.namespace)).toHaveLength(5);
    await rig.follow(result.commands[0]);
    await untilStored(plan, 'succeeded');
    await rig.expectEnding(site, plan, 'succeeded');
    tally('Redis restored, and the worker killed', 'needs-attention, then resumed by the printed command');
  });
}
