import { afterAll, beforeAll, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { toLatest } from '../../../src/workflows/reports/latest.js';
import { Store } from '../../../src/workflows/store.js';
import { startChat } from '../../support/chat.js';
import { finding, scan } from '../../support/scans.js';
import { stageDrift } from '../../workflows/reports/support.js';

let chat;
beforeAll(async () => {
  const clusters = { ...labConfig.clusters, prod: { context: 'lab', environment: 'secret' } };
  const environments = { ...labConfig.environments, secret: { readers: [ids.approver], namespaces: ['shop'] } };
  environments.production = { ...environments.production, readers: [] };
  const reports = [{ name: 'yearly', cron: '@yearly', channel: ids.ops, scope: 'prod' }];
  chat = await startChat({ config: { ...labConfig, clusters, environments, reports } });
});
afterAll(() => chat.stop());

const home = async (user) => textOf(await chat.home(user));

it('says that nothing has been scanned, and how to get a scan', async () => {
  expect(await home(ids.requester)).toMatch(/No plan is waiting[^]*Nothing has been scanned yet[^]*\/kedge report add/);
});

it('shows waiting approvals with their channel, and findings with their age', async () => {
  const { namespace } = await stageDrift(['web']);
  await chat.ask(`report add shop cron=@yearly scope=lab/${namespace}`, 'Report added');
  await chat.slack.command('report now shop');
  const details = await chat.slack.waitForMessage((message) => message.threadTs);
  await chat.press(details, buttonsOf(details)[0]);
  const text = await home(ids.approver);
  expect(text).toMatch(new RegExp(`lab/${namespace}/web reapply@\\S+, asked by requester in #ops`));
  expect(text).toMatch(/ConfigMap\/web data.mode .*\(warning; seen .*(now|ago)\)/);
  expect(text).toContain('No report has scanned prod.');
});

it('shows only what the person may read, within the limits of a view', async () => {
  const store = await Store.open(chat.valkey.url);
  const many = Array.from({ length: 500 }, (_, index) => finding(`app-${index}`, { summary: 'x'.repeat(4000) }));
  const at = new Date(Date.now() - 3.5 * 3_600_000).toISOString();
  const hidden = finding('ledger', { namespace: 'bank', severity: 'critical' });
  await store.reports.saveLatest('yearly', [toLatest(scan([hidden, ...many], { at }), undefined)]);
  store.close();
  const text = await home(ids.approver);
  expect(text).toMatch(/501 warning[^]*seen 3 hours ago[^]*in 489 releases[^]*As of/);
  expect(text).not.toContain('ledger');
  expect(await home(ids.requester)).not.toContain('prod');
  expect(chat.slack.rejections).toEqual([]);
});

it.each([
  [ids.guest, 'no requests from guests'],
  [ids.outsider, 'no requests from other workspaces'],
  [ids.bystander, 'You may not read'],
])('shows %s nothing', async (user, refusal) => {
  const text = await home(user);
  expect(text).toContain(refusal);
  expect(text).not.toMatch(/web|Findings/);
});
