import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { startValkey } from '../../../lab/valkey.js';
import { compare } from '../../../src/workflows/reports/compare.js';
import { findingKey } from '../../../src/workflows/reports/finding-summary.js';
import { currentFindings } from '../../../src/workflows/reports/latest.js';
import { reportQueues } from '../../../src/workflows/reports/queues.js';
import { reportKeys } from '../../../src/workflows/reports/report-store.js';
import { offerConfig, syncSchedulers } from '../../../src/workflows/reports/schedulers.js';
import { Store } from '../../../src/workflows/store.js';
import { finding, scan } from '../../support/scans.js';

let valkey, store, queue;
beforeAll(async () => {
  valkey = await startValkey();
  store = await Store.open(valkey.url);
  queue = reportQueues(store.database).reports;
});
beforeEach(() => store.database.redis.flushall());
afterAll(async () => {
  store.close();
  await valkey.stop();
});

const sample = (name) => readFileSync(new URL(`../../fixtures/format-1/report-${name}.json`, import.meta.url), 'utf8');
const report = (name, cron = '0 9 * * *') => ({ name, cron, timezone: 'UTC', channel: 'C0OPS', scope: 'prod' });
// A tick that falls due while it is added is waiting at once, and never delayed.
const ticks = () => queue.getJobs(['delayed', 'waiting']);
async function start(startedAt, reports, leaseMs = 60_000) {
  await offerConfig({ reports: store.reports, config: { reports }, leaseMs }, ['prod'], startedAt);
  await syncSchedulers(store);
  const schedulers = await queue.getJobSchedulers();
  expect(await ticks()).toHaveLength(schedulers.length);
  return schedulers.map(({ key, pattern, tz }) => `${key} ${pattern} ${tz}`).sort();
}

it('opens what format 1 stored, and names a format that it cannot read', async () => {
  const { redis } = store.database;
  for (const [key, name] of Object.entries({
    schedules: 'schedule',
    seen: 'seen',
    snoozes: 'snooze',
    latest: 'latest',
  }))
    await redis.hset(reportKeys[key], 'morning', sample(name));
  expect(await start(1, [])).toEqual(['morning 0 9 * * 1-5 Europe/Berlin']);
  const [seen, snoozes] = [await store.reports.seen('morning'), await store.reports.snoozes()];
  const on = (date) => compare(seen, [scan([finding('web')])], snoozes, new Date(date));
  expect(on('2026-03-05').snoozed).toMatchObject([{ reason: 'load test' }]);
  expect(on('2026-03-10').fresh).toMatchObject([{ since: '2026-03-02T08:00:00.000Z' }]);
  expect(currentFindings(await store.reports.latest())).toMatchObject([{ release: 'web' }]);

  await redis.hset(reportKeys.schedules, 'morning', '{"format":2}');
  await store.reports.add({ format: 1, ...report('evening') }, []);
  await expect(syncSchedulers(store)).rejects.toThrow('report morning has format 2');
  expect((await store.reports.schedules()).map(({ name }) => name)).toEqual(['evening']);
  expect(await queue.getJobSchedulersCount()).toBe(2);
  expect(await store.reports.seen('morning')).toEqual(seen);
});

it('follows the config of the latest live replica, leaving no duplicate or orphan', async () => {
  const [old, next] = [
    [report('a'), report('b')],
    [report('a', '0 7 * * *'), report('c')],
  ];
  expect(await start(1, old)).toEqual(['a 0 9 * * * UTC', 'b 0 9 * * * UTC']);
  await store.reports.saveSeen('b', JSON.parse(sample('seen')));
  const rolledOut = ['a 0 7 * * * UTC', 'c 0 9 * * * UTC'];
  expect(await start(2, next)).toEqual(rolledOut);
  expect(await store.reports.seen('b')).toBeUndefined();
  expect(await start(1, old)).toEqual(rolledOut);
  // The new replica's hold lapses.
  await start(2, next, 0);
  expect(await start(1, old)).toEqual(['a 0 9 * * * UTC', 'b 0 9 * * * UTC']);
});

it('keeps a tick that fell due while no worker ran, and mends a broken chain', async () => {
  await start(1, [report('a', '* * * * * *')]);
  const [{ id, opts }] = await ticks();
  await expect.poll(() => Date.now()).toBeGreaterThan(opts.prevMillis);
  await start(2, [report('a', '* * * * * *')]);
  expect((await ticks()).map((job) => job.id)).toEqual([id]);

  await store.database.redis.del(['delayed', 'wait', id].map((key) => queue.toKey(key)));
  await store.database.redis.zadd(queue.toKey('repeat'), 1000, 'a');
  expect(await start(2, [report('a', '* * * * * *')])).toHaveLength(1);
});

it('lets the config take over the name of an added report, and audits that', async () => {
  await store.reports.add(JSON.parse(sample('schedule')), []);
  expect(await start(1, [report('morning')])).toEqual(['morning 0 9 * * * UTC']);
  expect(await start(2, [])).toEqual([]);
  expect((await store.audit.search(() => true)).values).toMatchObject([
    { detail: expect.stringContaining('the config replaced morning') },
  ]);
});

it('gives a snooze of format 1 its fingerprint, unless someone has lifted it meanwhile', async () => {
  const snooze = JSON.parse(sample('snooze'));
  const save = (stored) => store.database.redis.hset(reportKeys.snoozes, findingKey(stored), JSON.stringify(stored));
  const { upkeep } = compare(JSON.parse(sample('seen')), [scan([finding('web')])], [snooze], new Date('2026-03-05'));
  await save(snooze);
  await store.reports.amendSnoozes(upkeep.snoozes);
  expect(await store.reports.snoozes()).toEqual([{ ...snooze, fingerprint: expect.any(String) }]);

  const lifted = { ...snooze, until: '2026-03-05T00:00:00.000Z' };
  await save(lifted);
  await store.reports.amendSnoozes(upkeep.snoozes);
  expect(await store.reports.snoozes()).toEqual([lifted]);
});
