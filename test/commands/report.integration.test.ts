import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { labConfig } from '../../lab/bot.js';
import { waitFor } from '../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../lab/slack/index.js';
import { findingKey } from '../../src/workflows/reports/finding-summary.js';
import { reportQueues } from '../../src/workflows/reports/queues.js';
import { reportKeys } from '../../src/workflows/reports/report-store.js';
import { Store } from '../../src/workflows/store.js';
import { runIdOf, startChat } from '../support/chat.js';
import { kedge } from '../support/kedge.js';
import { lab } from '../support/lab.js';
import { installShop } from '../support/shop.js';
import { stageDrift } from '../workflows/reports/support.js';

let chat, store, silent;
beforeAll(async () => {
  silent = createServer(() => {}).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const cluster = { server: `http://127.0.0.1:${silent.address().port}`, 'insecure-skip-tls-verify': true };
  const kubeconfig = JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'slow',
    clusters: [{ name: 'slow', cluster }],
    users: [{ name: 'slow', user: { token: 'none' } }],
    contexts: [{ name: 'slow', context: { cluster: 'slow', user: 'slow' } }],
  });
  const config = {
    ...labConfig,
    clusters: {
      ...labConfig.clusters,
      'lab-slow': { kubeconfig: join(await lab.folder({ kubeconfig }), 'kubeconfig'), scanTimeout: '1s' },
      strict: { context: 'lab', environment: 'strict' },
      vault: { context: 'lab', environment: 'secret' },
    },
    environments: {
      ...labConfig.environments,
      secret: { readers: [ids.oncall], channels: [ids.ops] },
      strict: { reporters: [ids.approver, ids.approver2], minReportInterval: '1h' },
    },
  };
  chat = await startChat({ config });
  store = await Store.open(chat.valkey.url);
});
afterAll(async () => {
  store?.close();
  await chat?.stop();
  silent.close().closeAllConnections();
});

const say = async (text, options) => textOf(await chat.say(text, options));
const add = (name, scope, options) =>
  chat.ask(`report add ${name} --cron @yearly --scope ${scope}`, 'Report added', options);
const threadOf = ({ ts }) => chat.slack.messages.filter(({ threadTs }) => threadTs === ts);

/** Runs a report to its end, and gives what it posted. */
async function now(name, sabotage = () => {}, asked = true) {
  const after = chat.slack.messages.length;
  const { reports } = reportQueues(store.database);
  sabotage();
  const { id } = await reports.add('now', { report: name, asked }, { attempts: 3 });
  await waitFor('the report to end', async () => !(await reports.getJob(id)));
  const [main, ...repeats] = chat.slack.messages.slice(after).filter(({ threadTs }) => !threadTs);
  expect(repeats).toEqual([]);
  return { text: main && textOf(main), thread: main ? threadOf(main) : [] };
}

it.each([
  ['x --scope lab', 'needs --cron'],
  ['x --cron 0 9 * * 1 --scope lab', 'Put quotes around'],
  ['x cron="0 0 31 2 *" scope=lab', 'cron is not a cron expression that fires'],
  ['x cron=@daily scope=lab timezone=Berlin', 'timezone'],
  ['x cron=@daily scope=lab timzone=UTC', 'Did you mean timezone?'],
  ['x cron=@daily', 'needs --scope'],
  ['x cron=@daily scope=lob', 'Did you mean lab?'],
  ['x cron=@daily scope=lab channel=#ops', 'must be a Slack channel ID'],
  [`x cron=@daily scope=lab channel=${ids.noBot}`, `Kedge is not in channel ${ids.noBot}`],
  ['x cron=@daily scope=vault', 'author, requester, may not read vault'],
  [`x cron=@daily scope=vault channel=${ids.other}`, 'channel may not read vault'],
  ['x cron=@daily scope=strict', /may not add reports on strict[^]*@approver or @approver2/],
])('refuses report add %s', async (words, problem) => {
  expect(await say(`report add ${words}`)).toMatch(problem);
  expect(await store.reports.schedules()).toEqual([]);
});

it('says that a report was added only once it is stored', async () => {
  const after = chat.slack.messages.length;
  // The first waits for Slack, and the second takes the name meanwhile.
  chat.slack.failNext('chat.postMessage', 429);
  for (const scope of ['lab/first', 'lab/second'])
    await chat.slack.command(`report add twin cron=@yearly scope=${scope}`);
  await chat.slack.waitForMessage('There is already a report named twin', { after });
  await chat.slack.waitForMessage('Report added', { after });
  const { scope } = await store.reports.schedule('twin');
  const said = chat.slack.messages.slice(after).map((message) => textOf(message));
  expect(said.filter((text) => text.includes('Report added'))).toEqual([expect.stringContaining(scope)]);
  expect(said).toContain(`requester is adding the report twin on ${scope} to this channel.`);
  expect(await say('report remove twin')).toContain('Removed report twin');
});

it('names a slow cluster and an unreadable release as unchecked, and resolves nothing there', async () => {
  const { namespace, set } = await stageDrift(['web', 'cart']);
  await add('fleet', `lab*/${namespace}`);
  const first = await now('fleet');
  expect(first.text).toContain('Report fleet: 2 new; lab-slow not checked');
  expect(first.text).toContain('lab-slow The scan did not finish within 1s');

  await Promise.all([set('web', 'safe'), set('cart', 'safe')]);
  const corrupt = JSON.stringify({ stringData: { release: 'AAAA' } });
  await lab.kubectl(['-n', namespace, 'patch', 'secret', 'sh.helm.release.v1.cart.v1', '-p', corrupt]);
  const { text } = await now('fleet');
  expect(text).toContain('1 resolved; lab-slow not checked; lab checked in part');
  expect(text).toMatch(/Resolved\n.*\/web .*\nNot checked/);
  expect(text).toContain('cannot tell whether 1 earlier finding there is resolved');
});

it('snoozes from the button, for those who may ask for fixes, and brings the finding back when lifted', async () => {
  const { namespace } = await stageDrift(['web']);
  await add('shop', `lab/${namespace}`);
  const [details] = (await now('shop')).thread;
  expect(textOf(await chat.press(details, 'Explain'))).toContain('ConfigMap/web data.mode');
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString().slice(0, 10);
  const snoozeAs = async (user) => {
    await chat.slack.click(details, 'Snooze', { user });
    const form = await waitFor('the form', () => chat.slack.views.modals.find((modal) => modal.user === user));
    expect(textOf(form)).toContain('data.mode is fast');
    return chat.answerTo(() => chat.slack.submit(form, { reason: 'load test <!channel>', until: tomorrow }));
  };
  expect(textOf(await chat.press(details, 'Snooze', { user: ids.bystander }))).toContain('You may not ask for changes');
  const snoozed = await snoozeAs(ids.requester);
  expect(textOf(snoozed)).toContain(`Until ${tomorrow} 23:59:59 UTC, by requester: load test <!channel>`);
  expect(chat.slack.activeMarkup(snoozed)).toEqual([]);
  expect(await now('shop')).toMatchObject({ text: expect.stringContaining('Report shop: 1 snoozed'), thread: [] });

  const listed = await chat.say('report list');
  expect(textOf(await chat.press(listed, 'Lift snooze', { user: ids.bystander }))).toContain('Only those');
  expect(textOf(await chat.press(listed, 'Lift snooze'))).toContain('Lifted 1 snooze');
  expect((await now('shop')).text).toMatch(/1 new[^]*\(its snooze has ended\)/);
  expect(await say(`report snooze ${namespace}/wob reason=x until=1d`)).toContain('There is no finding');
  expect(await say('report remove shop', { user: ids.bystander })).toContain('You may not remove');
  await say('report remove shop');
  expect(await say(`audit --cluster lab -n ${namespace}`)).toMatch(
    /added shop[^]*snoozed until[^]*lifted the snooze[^]*removed shop/,
  );
});

/** A tick of the schedule, in which a quiet report may stay silent. */
const tick = (name) => now(name, undefined, false);

it('warns at once of a namespace that does not exist and of a schedule that floods', async () => {
  const added = await chat.ask('report add typo cron="* * * 29 2 *" scope=lab/kube-sytem', 'Report added');
  expect(textOf(added)).toMatch(
    /with 2 warnings[^]*no namespace kube-sytem in lab.*Did you mean kube-system\?[^]*as often as every second/,
  );
  expect(textOf(await chat.press(added, 'Remove it'))).toContain('Removed report typo');
});

it("holds added reports to the config's shortest interval, those from before it too", async () => {
  expect(await say('report add x cron="0,30 9 * * *" scope=strict', { user: ids.approver })).toContain(
    "it would run every 30 minutes, and Kedge's config allows one run every hour at most",
  );
  const author = { id: ids.requester, name: 'requester' };
  const schedule = { name: 'older', cron: '* 0 29 2 *', timezone: 'UTC', channel: ids.ops, scope: 'strict/none' };
  await store.reports.add({ format: 1, ...schedule, author }, []);
  expect((await tick('older')).text).toContain('Report older');
  expect((await tick('older')).text).toBeUndefined();
  expect(await say('report list')).toContain('It skips runs');
  await say('report remove older');
});

it(
  'follows one hotfix through other values, a snooze and a failed Helm 4 upgrade, until it is gone',
  { tags: 'slow' },
  async () => {
    const shop = await installShop();
    const hotfix = (tag) => shop.kubectl('set', 'image', 'deployment/web', `web=web:${tag}`);
    await hotfix('fix-a');
    await shop.paint('red');
    expect(textOf(await add('hotfix', `lab/${shop.namespace} --quiet`))).not.toContain('warning');
    const first = await tick('hotfix');
    expect(first.text).toContain('Report hotfix: 1 new');
    expect((await tick('hotfix')).text).toBeUndefined();

    await hotfix('fix-b');
    expect((await tick('hotfix')).text).toMatch(/Report hotfix: 1 changed[^]*web:fix-b/);
    await chat.slack.click(first.thread[0], 'Snooze', { user: ids.approver });
    const form = await waitFor('the form', () => chat.slack.views.modals.find(({ user }) => user === ids.approver));
    const until = new Date(Date.now() + 86_400_000).toISOString();
    await chat.slack.submit(form, { reason: 'known', until: until.slice(0, 10) });
    await waitFor('the refusal', () =>
      chat.slack.views.modals.some((modal) => /Nothing was snoozed.*has changed/.test(textOf(modal))),
    );
    expect(await say(`report snooze ${shop.release} --reason known --until ${until}`)).toContain('Snoozed 1 finding');
    expect((await tick('hotfix')).text).toBeUndefined();

    await hotfix('fix-c');
    expect((await tick('hotfix')).text).toMatch(/Report hotfix: 1 changed[^]*web:fix-c/);
    expect(await say('report list')).toMatch(
      /has changed since it was snoozed[^]*web:fix-c[^]*When snoozed: .*web:fix-b/,
    );

    expect((await shop.upgrade('image=web:2')).stderr).toContain('conflict');
    const { text } = await tick('hotfix');
    expect(text).toContain('Upgrades fail on Deployment/web');
    expect(text).not.toMatch(/resolved/i);

    await hotfix('1');
    expect((await tick('hotfix')).text).toMatch(/1 resolved[^]*Resolved\n.*Was: .*web:fix-c/);
    await say('report remove hotfix');
  },
);

it('finds the audit entries of a run and of a person, from Slack and from a terminal', { tags: 'slow' }, async () => {
  const { namespace } = await stageDrift(['web', 'cart']);
  const reapply = (name) => `run reapply ${namespace}/${name} object=ConfigMap/${name}`;
  const plan = await chat.say(`${reapply('web')} --cluster lab`);
  const { id, requester } = (await kedge([...reapply('cart').split(' '), '--yes', '-o', 'json'])).json;
  expect(requester.clusterUser).toBe(
    JSON.parse(await lab.kubectl(['auth', 'whoami', '-o', 'json'])).status.userInfo.username,
  );
  const runsIn = async (words) => [
    ...new Set((await say(`audit --cluster lab -n ${namespace} ${words}`)).match(/\br\w{9}(?= on )/g)),
  ];
  for (const words of [runIdOf(plan), '--person @Requester', `--person <@${ids.requester}|requester>`])
    expect(await runsIn(words), words).toEqual([runIdOf(plan)]);
  for (const words of [id.toUpperCase(), `--person ${requester.name}`, `--person ${requester.clusterUser}`])
    expect(await runsIn(words), words).toEqual([id]);
  expect(await say(`audit --cluster lab -n ${namespace} --person requestr`)).toContain('Did you mean requester?');
});

it('marks nothing as seen that Slack did not confirm, and sends again only what it turned away', async () => {
  const { namespace } = await stageDrift(['web']);
  await add('shaky', `lab/${namespace}`);
  for (const failure of [500, 'not_in_channel'])
    expect((await now('shaky', () => chat.slack.failNext('chat.postMessage', failure))).text).toBeUndefined();
  expect(await say('report list')).toContain('not posted: Kedge is not in the channel');
  const { text, thread } = await now('shaky', () => {
    chat.slack.failNext('auth.test', 500);
    chat.slack.failNext('chat.postMessage', 503);
    chat.slack.failNext('chat.postMessage', 429);
  });
  expect(text).toContain('Report shaky: 1 new');
  expect(thread).toHaveLength(1);
});

it("checks its author's access again at each tick", async () => {
  const { namespace } = await stageDrift(['web']);
  await add('hush', `vault/${namespace}`, { user: ids.approver2 });
  expect(await say('report list', { channel: ids.other })).not.toContain('hush');
  chat.slack.users.get(ids.approver2).deleted = true;
  const { text, thread } = await now('hush');
  expect(text).toContain("The report's author, approver2, may not read vault");
  expect(thread).toEqual([]);
});

it('works from a terminal, where the bot checks the channel', { tags: 'slow' }, async () => {
  const cli = (line, env = { REDIS_URL: chat.valkey.url }) => kedge(['report', ...line.split(' ')], { env });
  expect(await cli('list', {})).toMatchObject({ code: 1, stderr: expect.stringContaining('REDIS_URL is not set') });
  const adding = 'add typed --cron @yearly --timezone Europe/Berlin --scope lab/reports-none --quiet --channel';
  expect(await cli(`${adding} ${ids.noBot}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not in channel'),
  });
  expect((await cli(`${adding} ${ids.other} -o json`)).json).toMatchObject({
    channelChecked: true,
    report: { quiet: true },
  });
  expect((await cli('now typed')).code).toBe(0);
  expect(await chat.slack.waitForMessage('Report typed: no releases in its scope')).toMatchObject({
    channel: ids.other,
  });
  expect((await cli('remove typed')).stdout).toContain('Removed report typed');
  expect(await store.reports.schedule('typed')).toBeUndefined();
});

it('names every critical finding among many, in a report and in an overview', { tags: 'slow' }, async () => {
  const names = Array.from({ length: 45 }, (_, index) => `app-${index + 10}`);
  const { namespace } = await stageDrift(names);
  const broken = names.slice(-20);
  await lab.kubectl(['-n', namespace, 'delete', 'configmap', '--wait=false', ...broken]);
  await add('many', `lab/${namespace}`);
  const { text } = await now('many');
  expect(broken.filter((name) => !new RegExp(`/${name} .*\\(critical`).test(text))).toEqual([]);

  const overview = await chat.say(`explain --cluster lab -n ${namespace}`);
  expect(textOf(overview)).toContain('45 findings (20 critical, 25 warnings) in 45 of 45 releases');
  await expect.poll(() => [overview, ...threadOf(overview)].flatMap((each) => buttonsOf(each))).toHaveLength(45);
  expect(textOf(overview).match(/🔴 \S+\/app-/g)).toHaveLength(20);
  // Of so many, only some are listed, and the last by name is the one that is meant.
  expect(await say(`history lab/${namespace}/our-old-app-54`)).toMatch(/Choose from: app-54, .* and 30 more/);
});

it('goes on from what format 1 had seen and snoozed, and tells only what has changed', async () => {
  const { namespace, set } = await stageDrift(['seen', 'snoozed', 'moved']);
  await add('old', `lab/${namespace}`);
  const sample = (name) => JSON.parse(readFileSync(`test/fixtures/format-1/report-${name}.json`, 'utf8'));
  const about = (release) => {
    const subject = `ConfigMap/${release} data.mode`;
    return { cluster: 'lab', namespace, release, subject, summary: `${subject} is fast, recorded as safe.` };
  };
  const seen = sample('seen');
  await store.reports.saveSeen('old', {
    ...seen,
    findings: ['seen', 'moved'].map((name) => ({ ...seen.findings[0], ...about(name) })),
  });
  const snooze = { ...sample('snooze'), ...about('snoozed'), until: '2099-01-01T00:00:00.000Z' };
  await store.database.redis.hset(reportKeys.snoozes, findingKey(snooze), JSON.stringify(snooze));
  await set('moved', 'faster');
  expect((await now('old')).text).toMatch(/Report old: 1 changed, 1 persisting, 1 snoozed[^]*Changed\n.*\/moved /);
});

it("posts 500 drifted releases within Slack's size and rate limits", { tags: 'slow' }, async () => {
  const { namespace } = await stageDrift(Array.from({ length: 500 }, (_, index) => `app-${index}`));
  await add('big', `lab/${namespace}`);
  const rejected = chat.slack.rejections.length;
  const { text, thread } = await now('big', () => (chat.slack.rateLimits = true));
  chat.slack.rateLimits = false;
  expect(text).toContain('Report big: 500 new');
  expect(text.split('\n').length).toBeLessThan(20);
  expect(thread).toHaveLength(5);
  expect(thread[0].files[0].content.match(/· live-drift ·/g)).toHaveLength(500);
  expect(chat.slack.rejections.slice(rejected)).toEqual([]);
  expect((await store.reports.seen('big')).findings).toHaveLength(500);
  await lab.kubectl(['delete', '--raw', `/api/v1/namespaces/${namespace}/secrets`]);
  await lab.kubectl(['delete', '--raw', `/api/v1/namespaces/${namespace}/configmaps`]);
});
