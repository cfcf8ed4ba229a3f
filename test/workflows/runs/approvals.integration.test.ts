import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { activeMarkup, buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { runIdOf, startChat } from '../../support/chat.js';
import { kedge } from '../../support/kedge.js';
import { installShop } from '../../support/shop.js';

const people = {
  approvers: [ids.oncall, ids.guest, ids.gone, ids.robot, ids.outsider],
  requesters: [ids.requester, ids.oncall],
};
const environments = {
  production: { ...people, runbooks: { 'keep-live': { approvals: 2 }, 'restore-field': { disabled: true } } },
  staging: { approvals: 0, requesters: [ids.requester] },
  brief: { ...people, expires: '1s' },
  narrow: { ...people, readers: [ids.requester], channels: [ids.other], namespaces: ['nowhere'] },
};
const config = {
  version: 1,
  clusters: {
    prod: { context: 'lab' },
    ...Object.fromEntries(['staging', 'brief', 'narrow'].map((name) => [name, { context: 'lab', environment: name }])),
  },
  environments,
  requestsPerMinute: 6000,
};

let chat, shop, slack;
const on = (cluster, command = shop.repaint) => command.replace(shop.release, `${cluster}/${shop.release}`);
const ask = (cluster = 'prod', options) => chat.say(on(cluster), options);
const trail = async (plan) =>
  (await kedge(['audit', '--release', shop.release, '-o', 'jsonl'], { env: chat.env })).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ run }) => run === runIdOf(plan));

/** Runs `work` with no worker alive, so that an approved run stays queued. */
async function whileQueued(work) {
  await chat.bots.findLast((bot) => bot.process.spawnargs.includes('worker')).stop('SIGTERM');
  try {
    await work();
  } finally {
    await chat.addBot(['--role', 'worker']);
  }
}

beforeAll(async () => {
  [chat, shop] = await Promise.all([
    startChat({
      config,
      bots: [
        ['--role', 'slack'],
        ['--role', 'slack'],
        ['--role', 'worker'],
      ],
    }),
    installShop(),
  ]);
  slack = chat.slack;
});
beforeEach(() => shop.paint('red'));
afterAll(async () => {
  await chat.stop();
  expect(slack.rejections).toEqual([]);
});

describe('approving', () => {
  it('refuses everyone but an active approver of this workspace, and audits each refusal', async () => {
    const plan = await ask();
    const refusals = [
      [{ user: ids.requester }, 'cannot approve'],
      [{ user: ids.bystander }, 'not an approver'],
      [{ user: ids.guest }, 'guests'],
      [{ user: ids.gone }, 'deactivated'],
      [{ user: ids.robot }, 'bots'],
      [{ user: ids.outsider }, 'other workspaces'],
      [{ user: ids.approver, team: ids.otherTeam }, 'other workspaces'],
    ];
    for (const [who, why] of refusals) {
      const answer = await chat.press(plan, 'Approve', who);
      expect([answer.ephemeralTo, textOf(answer)]).toEqual([who.user, expect.stringContaining(why)]);
    }
    slack.failNext('usergroups.users.list', 'plan_upgrade_required');
    expect(textOf(await chat.press(plan, 'Approve', { user: ids.approver }))).toContain('so the answer is no');
    expect(await shop.colour()).toBe('red');

    await chat.approve(plan);
    expect(await chat.ending(plan)).toContain('Succeeded');
    const entries = await trail(plan);
    expect(entries.map(({ event }) => event)).toEqual([
      'requested',
      ...Array(8).fill('refused'),
      'approved',
      'started',
      'step',
      'step',
      'succeeded',
    ]);
    expect(entries[0]).toMatchObject({
      person: { id: ids.requester },
      runbook: { name: 'reapply', version: '1.2.0' },
      digest: expect.stringMatching(/^sha256:/),
    });
    expect(entries[0].steps[0].changes).toEqual([
      { path: 'data.colour', change: 'changed', before: 'red', after: 'blue' },
    ]);
    expect(entries[9].person.id).toBe(ids.approver);
  });

  it('does not let an approver approve their own plan', async () => {
    const plan = await ask('prod', { user: ids.approver });
    expect(textOf(await chat.press(plan, 'Approve', { user: ids.approver }))).toContain('cannot approve');
    await slack.click(plan, 'Cancel', { user: ids.approver });
    await chat.ending(plan);
  });

  it('executes once on redelivery, double clicks and simultaneous approvers, across two bots', async () => {
    const after = slack.messages.length;
    await (await slack.command(on('prod'))).redeliver();
    const plan = await slack.waitForMessage('Awaiting approval', { after });
    const copy = { ...plan };
    expect(JSON.stringify(plan.blocks.at(-1).elements.map(({ value }) => value))).toBe(
      JSON.stringify(Array(3).fill(runIdOf(plan))),
    );
    const clicks = await Promise.all(
      [ids.approver, ids.approver, ids.approver2].map((user) => slack.click(copy, 'Approve', { user })),
    );
    await clicks[0].redeliver();
    expect(await chat.ending(plan)).toContain('Succeeded');
    expect((await trail(plan)).map(({ event }) => event)).toEqual([
      'requested',
      'approved',
      'started',
      'step',
      'step',
      'succeeded',
    ]);
    expect(slack.messages.slice(after).filter((message) => /reapply@|same plan/.test(textOf(message)))).toEqual([plan]);
  });

  it('counts distinct approvers under a stricter rule for one runbook', async () => {
    const plan = await chat.say(on('prod').replace('reapply', 'keep-live'));
    await chat.approve(plan);
    await waitFor('the first approval', () => textOf(plan).includes('Waiting for 1 more approval'));
    expect(textOf(await chat.press(plan, 'Approve', { user: ids.approver }))).toContain('already approved');
    await chat.approve(plan, ids.approver2);
    expect(await chat.ending(plan)).toContain('as revision 2');

    const undo = await chat.say(`undo ${runIdOf(plan)}`);
    expect(textOf(undo)).toContain('Waiting for 2 approvals');
    for (const user of [ids.approver, ids.approver2]) await chat.approve(undo, user);
    expect(await chat.ending(undo)).toContain('as revision 3');
  });

  it('has the requester, and nobody else, confirm where no approval is needed', async () => {
    const plan = await ask('staging');
    expect(textOf(await chat.press(plan, 'Confirm', { user: ids.approver }))).toContain('Only requester');
    expect(await shop.colour()).toBe('red');
    await slack.click(plan, 'Confirm');
    expect(await chat.ending(plan)).toContain('Succeeded');
    expect(await shop.colour()).toBe('blue');
  });
});

describe('ending without a write', () => {
  it('rejects at once, and then records the reason as text', async () => {
    const plan = await ask();
    const copy = { ...plan };
    await slack.click(plan, 'Reject', { user: ids.approver });
    expect(await chat.ending(plan)).toContain('Rejected by approver');
    const reason = 'ask <!channel> *first*';
    await slack.submit(await waitFor('the form', () => slack.views.modals.at(-1)), { reason }, { user: ids.approver });
    await waitFor('the reason', () => textOf(plan).includes(reason));
    expect(activeMarkup(plan)).toEqual([`<@${ids.requester}>`]);
    expect(buttonsOf(plan)).toEqual([]);
    expect(textOf(await chat.press(copy, 'Approve', { user: ids.approver2 }))).toContain('already rejected');
    expect((await trail(plan)).at(-1)).toMatchObject({ event: 'reason', detail: reason });
  });

  it('lets the requester cancel, but not a bystander', async () => {
    const plan = await ask();
    expect(textOf(await chat.say(`cancel ${runIdOf(plan)}`, { user: ids.bystander }))).toContain(
      'Only requester or an approver',
    );
    await chat.say(`cancel ${runIdOf(plan)} —reason “wrong one”`);
    expect(await chat.ending(plan)).toMatch(/Cancelled by requester.*wrong one/s);
    expect(buttonsOf(plan)).toEqual([]);
  });

  it('expires by itself', async () => {
    const plan = await ask('brief');
    expect(await chat.ending(plan)).toContain('Expired');
    expect(buttonsOf(plan)).toEqual([]);
  });

  it('goes stale when the field moves, and offers to plan again', async () => {
    const plan = await ask();
    await shop.paint('green');
    await chat.approve(plan);
    expect(await chat.ending(plan)).toMatch(/Stale.*Nothing was written/s);
    expect(await shop.colour()).toBe('green');
    expect(buttonsOf(plan)).toEqual(['Plan again']);
    const again = await chat.press(plan, 'Plan again');
    expect(textOf(again)).toContain('- data.colour: green');
    await slack.click(again, 'Cancel');
    await chat.ending(again);
  });

  it('survives changes to what the plan does not touch', async () => {
    const plan = await ask();
    await shop.kubectl('annotate', 'configmap/settings', 'note=unrelated');
    await chat.approve(plan);
    expect(await chat.ending(plan)).toContain('Succeeded');
  });

  it('rechecks approvers before the first write, and lets a queued run be cancelled', async () => {
    const [lapsed, cancelled] = [await ask(), await chat.say(on('prod').replace(' field=data.colour', ''))];
    const group = slack.groups.get(ids.oncall);
    const { users } = group;
    await whileQueued(async () => {
      await chat.approve(lapsed, ids.approver2);
      await chat.approve(cancelled);
      await waitFor('both to queue', () => [lapsed, cancelled].every((plan) => textOf(plan).includes('Queued')));
      await slack.click(cancelled, 'Cancel');
      expect(await chat.ending(cancelled)).toContain('Cancelled');
      group.users = [ids.approver];
    });
    expect(await chat.ending(lapsed)).toMatch(/Stale.*no longer has the right/s);
    group.users = users;
    expect(await shop.colour()).toBe('red');
  });
});

describe('asking', () => {
  it.each([
    ['someone who is no requester', () => [on('prod'), { user: ids.bystander }], 'You may not ask for reapply'],
    ['a guest, even to read', () => ['releases', { user: ids.guest }], 'guests'],
    ['a disabled runbook', () => [on('prod').replace('reapply', 'restore-field')], 'restore-field is disabled'],
    ['another channel', () => [`history narrow/${shop.release}`], 'does not answer about narrow here'],
    [
      'someone who is no reader',
      () => [`history narrow/${shop.release}`, { channel: ids.other, user: ids.bystander }],
      'You may not read narrow',
    ],
    [
      'another namespace',
      () => [`history narrow/${shop.release}`, { channel: ids.other }],
      'outside what this environment allows',
    ],
    ['a name that two clusters have', () => [shop.repaint], 'names 3 releases'],
    ['a channel without the bot', () => [on('prod'), { channel: ids.noBot }], 'Invite it'],
  ])('refuses %s', async (_what, request, why) => {
    const answer = await chat.say(...request());
    expect(textOf(answer)).toContain(why);
    expect(answer.ephemeralTo).toBeDefined();
    expect(slack.rejections.splice(0).filter(({ error }) => error !== 'not_in_channel')).toEqual([]);
  });

  it('hides the runs and the audit trail of a cluster that one may not read', async () => {
    for (const command of ['runs --cluster narrow', 'audit --cluster narrow'])
      expect(textOf(await chat.say(command))).toContain('does not answer about narrow');
    expect(textOf(await chat.say('runs --cluster narrow', { channel: ids.other }))).toContain('No runs found');
    expect(textOf(await chat.say(`runs -n ${shop.namespace} --cluster staging`))).toMatch(
      /succeeded · reapply@\S+ · staging/,
    );
  });

  it('searches the audit trail by person and time', async () => {
    const search = async (...flags) =>
      (await kedge(['audit', '-n', shop.namespace, '-o', 'json', ...flags], { env: chat.env })).json.entries;
    const ofBystander = await search('--person', '@bystander');
    expect(ofBystander.map(({ event, person }) => [event, person.id])).toEqual(
      Array(3).fill(['refused', ids.bystander]),
    );
    expect(await search('--person', ids.bystander, '--since', ofBystander[1].at, '--until', ofBystander[2].at)).toEqual(
      [ofBystander[1]],
    );
  });
});
