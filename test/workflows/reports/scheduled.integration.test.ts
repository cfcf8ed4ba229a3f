import { afterAll, beforeAll, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { stageLiveDrift } from '../../../lab/incidents/live-drift.js';
import { freePort, waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { reportQueues } from '../../../src/workflows/reports/queues.js';
import { Store } from '../../../src/workflows/store.js';
import { startChat } from '../../support/chat.js';
import { lab } from '../../support/lab.js';
import { stageDrift } from './support.js';

let chat, store, namespace, staged, ports;
beforeAll(async () => {
  namespace = await lab.namespace('reports');
  staged = await stageLiveDrift(lab, { helm: 3, namespace });
  const reports = [
    { name: 'watch', cron: '*/2 * * * * *', channel: ids.other, scope: `lab/${namespace}`, quiet: true },
  ];
  chat = await startChat({ config: { ...labConfig, reports }, env: { KEDGE_LEASE: '3s' }, bots: [] });
  ports = [await freePort(), await freePort()];
  await Promise.all(ports.map((port) => chat.addBot([], { PORT: String(port) })));
  store = await Store.open(chat.valkey.url);
});
afterAll(async () => {
  store?.close();
  await chat?.stop();
});

const posted = (name) =>
  chat.slack.messages.filter((message) => !message.threadTs && textOf(message).includes(`Report ${name}:`));
const threadOf = ({ ts }) => chat.slack.messages.filter(({ threadTs }) => threadTs === ts);
const ticksOf = (name) =>
  chat.bots.flatMap((bot) => bot.log().match(new RegExp(`"tick":"repeat:${name}:.*`, 'g')) ?? []);

it('serves health, and the same findings from either replica', async () => {
  await chat.slack.waitForMessage('Report watch:');
  const get = async (port, path) => (await fetch(`http://127.0.0.1:${port}/${path}`)).text();
  expect([await get(ports[0], 'healthz'), await get(ports[0], 'readyz')]).toEqual(['ok\n', 'ok\n']);
  const pages = await Promise.all(ports.map((port) => get(port, 'metrics')));
  for (const page of pages) {
    expect(page.match(/^kedge_findings.*/gm)).toEqual([
      'kedge_findings{cluster="lab",code="live-drift",severity="critical"} 1',
    ]);
    expect(page).toMatch(/^kedge_last_scan_timestamp_seconds\{cluster="lab"\} [1-9]/m);
    for (const queue of ['runs', 'reports', 'scans'])
      expect(page).toContain(`kedge_queue_depth{queue="${queue}",state="waiting"}`);
  }
  expect(pages.join('')).toMatch(/^kedge_scan_duration_seconds_count\{cluster="lab"\} [1-9]/m);
});

it('posts each tick once with two replicas, and its button leads to an approved fix', async () => {
  await chat.ask(`report add often cron="*/2 * * * * *" scope=lab/${namespace}/none-*`, 'Report added');
  await waitFor('three ticks', () => posted('often').length >= 3);
  await chat.ask('report remove often', 'Removed report often');
  const times = posted('often').map((message) => /· (\S+ \S+) UTC/.exec(textOf(message))[1]);
  expect(new Set(times).size).toBe(times.length);
  expect(times.every((time) => Number(time.slice(-2)) % 2 === 0)).toBe(true);

  // The config's report is quiet: it has ticked all along, and spoken once.
  await waitFor('a silent tick', () => ticksOf('watch').some((line) => line.includes('"silent":true')));
  const [report, ...repeats] = posted('watch');
  expect(repeats).toEqual([]);
  expect(report.channel).toBe(ids.other);
  expect(textOf(report)).toContain('Report watch: 1 new');
  const details = await waitFor('the thread', () => threadOf(report)[0]);
  expect(buttonsOf(details)).toEqual(expect.arrayContaining(['Explain', 'Snooze']));

  // A last tick of the removed report may still be on its way.
  const plan = await chat.answerTo(() => chat.slack.click(details, buttonsOf(details)[0]), 'Awaiting approval');
  await chat.approve(plan);
  expect(await chat.ending(plan)).toContain('Succeeded');
  expect((await lab.get(namespace, staged.deletedObject)).data).toEqual({ currency: 'EUR' });
  const next = await chat.slack.waitForMessage('Report watch: 1 resolved');
  expect(textOf(next)).toMatch(/Resolved\n.*storefront-settings/);
  expect(chat.slack.rejections).toEqual([]);
});

it("refuses to remove the config's report", async () => {
  await chat.ask('report remove watch', "comes from Kedge's config");
  expect((await reportQueues(store.database).reports.getJobSchedulers()).map(({ key }) => key)).toEqual(['watch']);
});

it('finishes a report whose worker was killed, and repeats none of it', { tags: 'slow' }, async () => {
  const drifted = await stageDrift(Array.from({ length: 16 }, (_, index) => `app-${index}`));
  await chat.ask(`report add long cron=@yearly scope=lab/${drifted.namespace}`, 'Report added');
  const report = await chat.ask('report now long', 'Report long: 16 new');
  await waitFor('the first to be marked as seen', async () => (await store.reports.seen('long')).findings.length > 0);
  const working = chat.bots.find((bot) => bot.log().includes('"report":"long"'));
  working.process.kill('SIGKILL');
  const { tick } = (await store.reports.seen('long')).last;
  await waitFor('the other worker to finish it', async () => !(await store.reports.outbox.get(tick)));
  expect(posted('long')).toHaveLength(1);
  const replies = threadOf(report).map((reply) => textOf(reply));
  expect(new Set(replies).size).toBe(replies.length);
  // Of the four, one may have died with the worker.
  expect(replies.length).toBeGreaterThanOrEqual(3);
});
