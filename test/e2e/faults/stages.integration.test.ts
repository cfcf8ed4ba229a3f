import { afterAll, beforeAll, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { runIdOf } from '../../support/chat.js';
import { runbookText } from '../../support/files.js';
import { lab } from '../../support/lab.js';
import { openTerminal } from '../../support/terminal.js';
import { batchesOf, isFull, subset, tryAll } from './matrix.js';
import { configWith, startRig } from './rig.js';
import { expectNoTrace } from './site.js';

const LEASE = '2s';
const PATIENCE_MS = 170_000;
const MANUAL = 'Type done or abort';

/** The first stage writes a revision, and the second a live field. */
const staged = `steps:
  - {action: restore-field, with: {object: Service/web, field: spec.loadBalancerIP}}
  - {action: reapply, with: {object: Service/web, field: spec.loadBalancerIP}}
  - {name: Between, manual: Check the address.}
  - {inspect: events}
  - {action: patch, with: {object: ConfigMap/settings, field: data.fixed, value: by-stage-two}}
  - {inspect: pods}
`;

let rig, worker, writes;

beforeAll(async () => {
  const runbookFolders = [await lab.folder({ 'staged.yaml': runbookText('staged', staged) })];
  rig = await startRig({ config: { ...configWith(), runbookFolders }, env: { KEDGE_LEASE: LEASE } });
  worker = await rig.addWorker({ lease: LEASE });
  const found = (isFull ? [3, 4] : [4]).map(async (major) => {
    const run = await begin({ major });
    await finish(run);
    return rig.proxy
      .writesIn(run.site.namespace)
      .map(({ write, summary }) => ({ major, write, summary: summary.replace(run.id, 'ID') }));
  });
  writes = (await Promise.all(found)).flat();
});
afterAll(() => rig.stop());

async function stageSite(major) {
  const site = await rig.stage({ runbook: 'restore-field', major });
  site.words = ['run', 'staged', site.release];
  return site;
}

async function begin({ major, write, effect, ...each }) {
  const site = await stageSite(major);
  const trap = effect && rig.proxy.inject(site.namespace, { at: write, effect });
  const plan = await rig.start(site);
  return { ...each, write, site, trap, plan, id: runIdOf(plan) };
}

const fixedOf = async (site) =>
  (await site.api('GET', `/api/v1/namespaces/${site.namespace}/configmaps/settings`)).data.fixed;
const offered = ({ plan }, label) =>
  waitFor(`${label} in ${runIdOf(plan)}`, () => buttonsOf(plan).includes(label), PATIENCE_MS);
const isInSecondStage = ({ write, major }) =>
  write >= writes.find((each) => each.major === major && each.summary.endsWith('ID-2')).write;

/** While it waits, the first stage is whole, Helm is free, and the second has not begun. */
async function expectBetween(site) {
  expect((await site.expectSound()).history).toHaveLength(3);
  expect(await fixedOf(site)).toBe('always');
}

async function pressDone(run) {
  await offered(run, 'Done');
  await expectBetween(run.site);
  await rig.slack.click(run.plan, 'Done', { user: ids.requester });
  run.isDone = true;
}

async function expectBothStages(site) {
  const now = await site.read();
  expectNoTrace(now);
  expect([now.journals.length, await fixedOf(site)]).toEqual([2, 'by-stage-two']);
}

async function finish(run) {
  if (!run.isDone) await pressDone(run);
  expect(await rig.stateOf(run.plan), textOf(run.plan)).toBe('succeeded');
  await expectBothStages(run.site);
}

/** Each stage ran once, and nobody was asked twice. */
async function expectOnce(run, approvals = 1) {
  await finish(run);
  const entries = (await rig.valkey.call('XRANGE', 'kedge:audit', '-', '+')).map(([, [, text]]) => JSON.parse(text));
  const events = entries.filter((entry) => entry.run === run.id).map(({ event }) => event);
  const times = (name) => events.filter((event) => event === name).length;
  expect(['approved', 'awaiting-manual-step', 'started', 'succeeded'].map(times)).toEqual([approvals, 1, 2, 1]);
  return 'succeeded';
}

async function killWorker() {
  await worker.stop('SIGKILL');
  worker = await rig.addWorker({ lease: LEASE });
}

it('finishes both stages after a SIGKILL before or after any write of either', { tags: 'slow' }, async () => {
  const cases = ['hold-before', 'hold-after'].flatMap((effect) =>
    writes.map((point) => ({
      ...point,
      effect,
      name: `Helm ${point.major}, ${effect} at write ${point.write} (${point.summary})`,
    })),
  );
  // The last write of a stage ends its journal, and Redis has yet to hear of that.
  const isBoundary = (each) =>
    each.effect === 'hold-after' && isInSecondStage({ ...each, write: each.write + 1 }) && !isInSecondStage(each);
  const chosen = new Set([...cases.filter(isBoundary), ...subset(cases, 2, isInSecondStage)]);
  for (const batch of batchesOf([...chosen])) {
    const held = await Promise.all(
      batch.map(async (each) => {
        const run = await begin(each);
        if (isInSecondStage(each)) await pressDone(run);
        await rig.sprung(run.trap);
        return run;
      }),
    );
    await killWorker();
    await tryAll('SIGKILL around each write of a run with stages', held, 4, async (run) => {
      await expectOnce(run);
      return run.site.expectEnded('succeeded').then(() => 'succeeded');
    });
  }
});

it('keeps a manual step, its answer and a second approval when every process is killed', { tags: 'slow' }, async () => {
  const moments = {
    'while it waits': () => {},
    'while the second stage is planned': async (run) => {
      await offered(run, 'Done');
      const trap = rig.proxy.inject(run.site.namespace, {
        at: ({ method }) => method === 'PATCH',
        effect: 'hold-before',
      });
      await pressDone(run);
      await rig.sprung(trap);
    },
    'while the changed stage waits for approval': async (run) => {
      await offered(run, 'Done');
      await run.site.api('PATCH', `/api/v1/namespaces/${run.site.namespace}/configmaps/settings`, {
        data: { fixed: 'edited' },
      });
      await rig.slack.click(run.plan, 'Done', { user: ids.requester });
      await offered(run, 'Approve');
      Object.assign(run, { isDone: true, approvals: 2 });
    },
    'after Done, before a worker has seen it': () => {},
  };
  const cases = (isFull ? [3, 4] : [4]).flatMap((major) => Object.keys(moments).map((name) => ({ name, major })));
  const runs = await Promise.all(cases.map(begin));
  await Promise.all(runs.map((run) => offered(run, 'Done').then(() => moments[run.name](run))));
  await worker.stop('SIGKILL');
  for (const run of runs.filter(({ name }) => name.startsWith('after Done'))) {
    await pressDone(run);
    await waitFor('the queue', () => run.plan.text.includes('Queued'));
  }
  await rig.bots[0].stop('SIGKILL');
  [worker] = await Promise.all([rig.addWorker({ lease: LEASE }), rig.addBot(['--role', 'slack'])]);
  await tryAll('SIGKILL of all processes around a manual step', runs, 4, async (run) => {
    if (run.approvals) await rig.approve(run.plan);
    return expectOnce(run, run.approvals);
  });
});

it('repeats no stage after Redis is restored to before it', { tags: 'slow' }, async () => {
  const [early, late] = await Promise.all([stageSite(4), begin({ name: 'to the manual step', major: 3 })]);
  const plan = await rig.request(early);
  const runs = [{ name: 'to before the approval', site: early, plan, id: runIdOf(plan) }, late];
  await Promise.all([offered(runs[0], 'Approve'), offered(late, 'Done')]);
  const waiting = runs.map((run) => structuredClone(run.plan));
  const restore = await rig.valkey.snapshot();
  await rig.approve(plan);
  await Promise.all(runs.map(finish));
  const written = runs.map(({ site }) => rig.proxy.writesIn(site.namespace).length);
  await restore();
  await rig.slack.click(waiting[0], 'Approve', { user: ids.approver });
  await rig.slack.click(waiting[1], 'Done', { user: ids.requester });
  await tryAll('Redis restored to before a stage that has run', runs, 2, async (run) => {
    const stored = async () => JSON.parse(await rig.valkey.call('GET', `kedge:run:${run.id}`));
    await waitFor('the stored run to end', async () => (await stored()).finishedAt);
    expect(await stored()).toMatchObject({ state: 'succeeded', stage: 2 });
    expect(rig.proxy.writesIn(run.site.namespace)).toHaveLength(written[runs.indexOf(run)]);
    return 'succeeded, from the journals';
  });
});

it('resumes a terminal that is killed in either stage or at its prompt', { tags: 'slow' }, async () => {
  const env = { KUBECONFIG: rig.proxy.kubeconfig, KEDGE_CONFIG: rig.env.KEDGE_CONFIG };
  const kinds = [...new Set(writes.flatMap(({ major, summary }) => (major === 4 ? summary : [])))].filter(
    (summary) => !summary.includes('events'),
  );
  const atPrompt = { name: 'at the prompt' };
  const cases = [
    atPrompt,
    ...subset(
      kinds.map((name) => ({ name })),
      0,
    ),
  ];
  await tryAll('Killed terminal in a run with stages, then resume', cases, 2, async ({ name }) => {
    const site = await stageSite(4);
    const idOf = () => /r\w{9}(?=-1$)/.exec(rig.proxy.writesIn(site.namespace)[0].summary)[0];
    const at = ({ write, summary }) => write && summary.replace(idOf(), 'ID') === name;
    const trap = rig.proxy.inject(site.namespace, { at, effect: 'hold-after' });
    const terminal = openTerminal([...site.words, '--yes', '--break-glass', 'A test'], env);
    const isAsked = (each) => each.screen().includes(MANUAL);
    await waitFor('the fault or the prompt', () => trap.sprung || isAsked(terminal), PATIENCE_MS);
    const isSecond = !trap.sprung && name !== atPrompt.name;
    if (isSecond) await Promise.all([terminal.answer(MANUAL, 'done\n'), rig.sprung(trap)]);
    await terminal.kill();

    const resumed = openTerminal(['resume', idOf(), '-n', site.namespace, '--yes'], env);
    if (!isSecond) {
      await resumed.prompt(MANUAL);
      await expectBetween(site);
      await resumed.answer(MANUAL, 'done\n');
    }
    const { code, screen } = await resumed.ended;
    expect([code, isAsked(resumed)], screen).toEqual([0, !isSecond]);
    await expectBothStages(site);
    return 'succeeded';
  });
});
