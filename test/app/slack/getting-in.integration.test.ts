import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { stageStuckPending } from '../../../lab/incidents/stuck-pending.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { startChat } from '../../support/chat.js';
import { lab } from '../../support/lab.js';
import { installShop } from '../../support/shop.js';

let chat, slack, shop, stuck;
beforeAll(async () => {
  const namespace = await lab.namespace('stuck');
  [shop, stuck] = await Promise.all([installShop(), stageStuckPending(lab, { helm: 4, namespace })]);
  await shop.upgrade('colour=green');
  // The other tests' releases are on the same cluster.
  const production = { ...labConfig.environments.production, namespaces: [shop.namespace, namespace] };
  chat = await startChat({ config: { ...labConfig, environments: { production } } });
  slack = chat.slack;
  slack.scopes.delete('channels:history');
});
afterEach(() => {
  chat.closeDialogs();
  expect(slack.rejections.splice(0).filter(({ error }) => error !== 'not_in_channel')).toEqual([]);
});
afterAll(() => chat.stop());

const valuesOf = (options) => options.map(({ value }) => value);
const cancel = (plan) => slack.click(plan, 'Cancel').then(() => chat.ending(plan));

describe('a pasted error', () => {
  it.each([
    ['by itself', (error) => error],
    ['after explain', (error) => `explain ${error}`],
    ['in quotes', (error) => `explain “${error}”`],
    ['in a code fence, after the release', (error) => `explain payments \`\`\`${error}\`\`\``],
    ['within a question', (error) => `why does this fail?\n\`\`\`\n${error}\n\`\`\``],
  ])('is explained %s', async (_where, typed) => {
    expect(textOf(await chat.say(typed(stuck.error.trim())))).toContain(
      `stuck-pending · lab/${stuck.namespace}/payments`,
    );
  });

  it('is explained from a pipeline’s message, in its thread, and leads on from there', async () => {
    const attachments = [{ title: 'Deploy failed', fields: [{ title: 'Log', value: `\`\`\`${stuck.error}\`\`\`` }] }];
    const posted = slack.postForeign('', { attachments });
    const answer = await chat.answerTo(
      () => slack.shortcut(posted),
      (message) => message.threadTs === posted.ts,
    );
    const plan = await chat.press(answer, buttonsOf(answer)[0]);
    expect(textOf(plan)).toContain('Awaiting approval: unstick');
    const pointer = await slack.waitForMessage('outside this thread', { after: answer });
    expect(pointer).toMatchObject({ threadTs: posted.ts, ephemeralTo: ids.requester });
    await cancel(plan);
  });

  it.each([
    ['where the bot is no member', ids.noBot, ids.requester, 'stuck-pending'],
    ['for a guest', ids.ops, ids.guest, 'no requests from guests'],
  ])('gets a private answer from the shortcut %s', async (_what, channel, user, text) => {
    const posted = slack.postForeign(stuck.error, { channel });
    const answer = await chat.answerTo(() => slack.shortcut(posted, 'explain', { user }));
    expect([answer.ephemeralTo, textOf(answer)]).toEqual([user, expect.stringContaining(text)]);
  });

  it('leads to an overview if it matches no release', async () => {
    const answer = await chat.say('Error: the moon is in the wrong phase');
    expect(textOf(answer)).toContain('does not recognise');
    expect(textOf(await chat.press(answer, 'Check every release'))).toContain('stuck-pending');
  });
});

it('opens a bare explain with a count and one line for each release, worst first', async () => {
  await shop.paint('red');
  const overview = await chat.press(await chat.say('help'), 'What is wrong now?');
  expect(textOf(overview)).toMatch(
    new RegExp(
      `3 findings \\(all warnings\\) in 2 of 2 releases\\n.*${stuck.namespace}/payments\\n.*\\n\\[Explain]\\n.*${shop.release}\\n`,
    ),
  );
  expect(textOf(await chat.press(overview, 'Explain', { nth: 1 }))).toMatch(/live-drift[^]*Cause/);
  await shop.paint('green');
});

it('keeps help and tables to a phone’s width', async () => {
  for (const command of ['help', 'help diff', 'releases', `history ${shop.release}`, 'runbooks', 'runs']) {
    const { blocks } = await chat.say(command);
    const code = blocks.flatMap(({ elements = [] }) =>
      elements.filter(({ type }) => type === 'rich_text_preformatted'),
    );
    const lines = code.flatMap(({ elements }) => elements[0].text.split('\n'));
    expect([command, lines.filter((line) => line.length > 40)]).toEqual([command, []]);
  }
});

describe('a runbook’s form', () => {
  it('goes from a bare run to a plan, with type-ahead for the release and the revision', async () => {
    await slack.command('run');
    const first = await chat.dialog('Start a fix');
    await expect.poll(async () => valuesOf(await slack.search(first, 'Release', ''))).toHaveLength(2);
    expect(valuesOf(await slack.search(first, 'Release', 'PAYM'))).toEqual([`lab/${stuck.namespace}/payments`, 'PAYM']);
    await slack.submit(first, { Runbook: 'rollback', Release: `lab/${shop.release}` });
    const second = await chat.dialog(/rollback on /);
    await expect
      .poll(async () => (await slack.search(second, 'to', '')).map(({ text }) => text.text))
      .toEqual(['2 · deployed · the newest', '1 · superseded']);
    const plan = await chat.answerTo(() =>
      slack.submit(second, { to: '1', skipHooks: 'No', Reason: '--yes, green is wrong' }),
    );
    expect(textOf(plan)).toMatch(
      /Awaiting approval: rollback[^]*Reason: --yes, green is wrong[^]*\+ data.colour: blue/,
    );
    await cancel(plan);
  });

  it('opens for a runbook that is typed as a command, and takes a revision as Helm does', async () => {
    await slack.command('Rollback shop');
    expect(textOf(await chat.dialog(/rollback on /))).toContain('shop');
    const plan = await chat.say('rollback shop 1');
    expect(textOf(plan)).toContain('a copy of revision 1');
    await cancel(plan);
  });

  it('offers the release’s objects, and keeps what was typed when it is invalid', async () => {
    await slack.command(`restart ${shop.release} timeout=soon --reason "it hangs"`);
    const form = await chat.dialog(/restart on /);
    await expect.poll(async () => valuesOf(await slack.search(form, 'object', 'web'))).toEqual(['Deployment/web']);
    await slack.submit(form, { object: 'Deployment/web' });
    const refused = await chat.dialog(/must be a span/);
    const plan = await chat.answerTo(() => slack.submit(refused, { timeout: '1m' }));
    expect(textOf(plan)).toMatch(/Reason: it hangs[^]*Deployment\/web[^]*Wait up to 60 s/);
    await cancel(plan);
  });

  it('takes several values of one input, and leaves out an input that is hidden', async () => {
    await shop.paint('red');
    await slack.command('reapply@1.2.0 --reason "it failed: again"');
    await slack.submit(await chat.dialog('Start a fix'), { Release: `lab/${shop.release}` });
    const form = await chat.dialog(/run reapply@1.2.0 lab/);
    expect(form.blocks.flatMap(({ label }) => label?.text ?? [])).toEqual(['object', 'field', 'timeout', 'Reason']);
    const plan = await chat.answerTo(() => slack.submit(form, { field: 'ConfigMap/settings data.colour\n\n' }));
    expect(textOf(plan)).toMatch(/Reason: it failed: again[^]*\+ data.colour: green/);
    await cancel(plan);
    await shop.paint('green');
  });

  it('says which input has the wrong type', async () => {
    await slack.command(`rollback ${shop.release}`);
    await slack.submit(await chat.dialog(/rollback on /), { to: 'last' });
    await chat.dialog('The input to must be a whole number');
  });

  it.each(['run', 'rollback shop'])(
    'does not open for the wrong person on "%s", and names who can act',
    async (command) => {
      const answer = await chat.say(command, { user: ids.bystander });
      expect(slack.textOf(answer)).toMatch(/You may not ask for \w+ on lab\.\nAsk @requester or @oncall\./);
      expect(slack.views.modals).toEqual([]);
    },
  );

  it('lists nothing for someone who may not read', async () => {
    await slack.click(await chat.say('runbooks rollback'), 'Start this fix');
    expect(await slack.search(await chat.dialog('Start a fix'), 'Release', '', { user: ids.guest })).toEqual([]);
  });
});

it('lets a person choose among the fields of a hotfix', async () => {
  await shop.paint('red');
  await shop.kubectl('set', 'image', 'deployment/web', 'web=web:hotfix');
  const finding = await chat.say(`explain ${shop.release}`);
  const choose = buttonsOf(finding).find((label) => /choose.*revert|revert.*some/i.test(label));
  expect(textOf(await chat.press(finding, choose, { user: ids.bystander }))).toContain('You may not ask for reapply');
  expect(slack.views.modals).toEqual([]);
  await slack.click(finding, choose);
  const form = await chat.dialog(`lab/${shop.release}`);
  const plan = await chat.answerTo(() =>
    slack.submit(form, { 'Choose one or more': ['ConfigMap/settings data.colour'] }),
  );
  expect(textOf(plan)).toContain('+ data.colour: green');
  expect(textOf(plan)).not.toContain('- spec.template');
});

it('gets from a pasted error to an approved fix in three interactions, and says what is still wrong', async () => {
  const answer = await chat.say(stuck.error);
  const plan = await chat.press(answer, buttonsOf(answer)[0]);
  await chat.approve(plan);
  expect(await chat.ending(plan)).toContain('Succeeded');
  expect(textOf(plan)).toMatch(/payments still has \d findings? /);
  expect(textOf(await chat.press(plan, 'Explain the release'))).not.toContain('stuck-pending');
});
