import { afterAll, beforeAll, describe, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { waitFor } from '../../../lab/processes.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { runIdOf, startChat } from '../../support/chat.js';
import { runbookText } from '../../support/files.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { installShop } from '../../support/shop.js';
import { stagedRunbooks } from '../../support/staged-runbooks.js';

let chat;

beforeAll(async () => {
  const files = Object.entries(stagedRunbooks).map(([name, body]) => [`${name}.yaml`, runbookText(name, body)]);
  chat = await startChat({ config: { ...labConfig, runbookFolders: [await lab.folder(Object.fromEntries(files))] } });
});
afterAll(() => chat.stop());

async function ask(runbook, inputs = '', options = undefined) {
  const shop = await installShop();
  const isPlan = (message) => !message.threadTs && textOf(message).includes(shop.release);
  const message = await chat.answerTo(
    () => chat.slack.command(`run ${runbook} ${shop.release} ${inputs}`, options),
    isPlan,
  );
  const offers = (label) => waitFor(`${label} in: ${textOf(message)}`, () => buttonsOf(message).includes(label));
  const thread = () =>
    chat.slack.messages
      .filter(({ threadTs }) => threadTs === message.ts)
      .map((each) => textOf(each))
      .join('\n');
  return {
    shop,
    message,
    offers,
    id: runIdOf(message),
    press: (label, user) => offers(label).then(() => chat.slack.click(message, label, { user })),
    replicas: async () => (await lab.get(shop.namespace, 'deployment/web')).spec.replicas,
    told: (text) => waitFor(`"${text}" in the thread`, () => thread().includes(text) && thread()),
  };
}

const cli = async (...words) => (await kedge([...words, '-o', 'json'], { env: chat.env })).json;
const refusalTo = (user, text) =>
  chat.slack.waitForMessage((message) => message.ephemeralTo === user && textOf(message).includes(text));

describe.concurrent('a runbook with a manual step', () => {
  it('shows every stage to the approver, waits for Done, and goes on without a second approval', async ({ expect }) => {
    const run = await ask('window', 'pods=2');
    expect(textOf(run.message)).toMatch(
      /Stage 1 of 2[^]*Update Deployment\/web \(step: Stop\)[^]*Stage 2 of 2[^]*Take a snapshot of shop[^]*- spec.replicas: 0\n\+ spec.replicas: 2[^]*Skipped: Paint, since its condition is false: inputs.pods > 2/,
    );
    await run.told('Looked at the findings (step: Look first)');
    expect(await run.replicas()).toBe(2);

    await run.press('Approve', ids.approver);
    await run.told('The run waits for a person');
    expect(await run.replicas()).toBe(0);
    await run.press('Done', ids.bystander);
    await refusalTo(ids.bystander, 'or an approver can answer this step');

    await run.press('Done', ids.requester);
    expect(await chat.ending(run.message)).toMatch(/Succeeded[^]*Every stage is done/);
    await run.told('step: Start');
    expect([await run.replicas(), await run.shop.colour()]).toEqual([2, 'blue']);
    const { entries } = await cli('audit', run.id);
    expect(entries.map(({ event, person, detail }) => [event, person?.id, detail].filter(Boolean).join(' '))).toEqual([
      'requested U0REQUESTER',
      'step Looked at the findings (step: Look first)',
      'approved U0APPROVER',
      'started',
      'step Done: Update Deployment/web (step: Stop)',
      'step Stage 1 of 2 is done. Applied. No revision was written. The pods of Deployment/web were not checked.',
      'awaiting-manual-step Snapshot: Take a snapshot of shop.',
      'refused U0BYSTANDER done: Only requester or an approver can answer this step.',
      'step U0REQUESTER Done by requester: Snapshot',
      'started',
      'step Skipped: Paint, since its condition is false: inputs.pods > 2',
      'step Done: Update Deployment/web (step: Start)',
      'step The checks passed',
      expect.stringMatching(/^succeeded Every stage is done\. Stage 2: Applied\./),
    ]);
    expect((await cli('runs', '-n', run.shop.namespace)).runs).toMatchObject([{ id: run.id, state: 'succeeded' }]);
  });

  it('asks anew for a stage that has changed, and takes no click that was meant for the old plan', async ({
    expect,
  }) => {
    const run = await ask('window', 'pods=3');
    const first = structuredClone(run.message);
    await run.press('Approve', ids.approver);
    await run.offers('Done');
    await run.shop.paint('red');
    await run.press('Done', ids.approver);
    await run.told('The run waits until its new plan is approved');
    await run.offers('Approve');
    expect(textOf(run.message)).toContain('ConfigMap/settings data.colour was blue, and is now red');
    await chat.slack.click(first, 'Approve', { user: ids.approver });
    await refusalTo(ids.approver, `Run ${run.id} has moved on`);
    expect([await run.replicas(), await run.shop.colour()]).toEqual([0, 'red']);

    await run.press('Approve', ids.approver);
    expect(await chat.ending(run.message)).toContain('Succeeded');
    expect([await run.replicas(), await run.shop.colour()]).toEqual([3, 'green']);
  });

  it('goes back to the person when the next stage is refused, and after Abort says what stays and undoes it', async ({
    expect,
  }) => {
    const run = await ask('window', 'pods=3');
    await run.press('Approve', ids.approver);
    await run.offers('Done');
    await run.shop.kubectl('delete', 'configmap/settings');
    await run.press('Done', ids.requester);
    await run.told('The next steps were refused: ConfigMap/settings is not in the cluster');
    await run.press('Abort', ids.requester);
    const ending = await chat.ending(run.message);
    expect(ending).toContain('The run stopped in stage 2 of 2, and what stage 1 wrote stays in effect.');
    expect(ending).toContain(`To take it back: /kedge undo ${run.id}`);
    expect(await run.replicas()).toBe(0);

    const undo = await chat.ask(`undo ${run.id}`, `undo of ${run.id}-1`);
    await chat.approve(undo);
    await waitFor('the run to show that it is undone', () => textOf(run.message).includes('Undone'));
    expect(await run.replicas()).toBe(2);
  });

  it('skips a manual step whose condition is false by then, and lets another expire', async ({ expect }) => {
    const run = await ask('hasty');
    await run.press('Approve', ids.approver);
    expect(await chat.ending(run.message)).toMatch(
      /Expired[^]*stage 3 of 3[^]*Nobody answered the manual step "Confirm"/,
    );
    const thread = await run.told('has expired');
    expect(thread).toContain('Skipped: Only while it is blue, since its condition is false');
    expect([await run.replicas(), await run.shop.colour()]).toEqual([1, 'green']);
  });

  it('needs no approval until a stage that could not be planned has its turn', async ({ expect }) => {
    const run = await ask('later');
    await run.offers('Done');
    expect(textOf(run.message)).toContain('Cannot be planned yet');
    await run.shop.kubectl('patch', 'configmap/settings', '-p', '{"data":{"pods":"5"}}');
    await run.press('Done', ids.requester);
    await run.offers('Approve');
    expect(await run.replicas()).toBe(2);
    await run.press('Approve', ids.approver);
    expect(await chat.ending(run.message)).toContain('Succeeded');
    expect(await run.replicas()).toBe(5);
  });
});

it('lets a reader run a runbook that only inspects, with no approval and no write', async ({ expect }) => {
  const run = await ask('look', '', { user: ids.bystander });
  await run.told('Looked at the pods');
  expect(await chat.ending(run.message)).toContain('Nothing was written.');
  expect(buttonsOf(run.message)).not.toContain('Approve');
  expect(await run.shop.kubectl('get', 'secrets', '-l', 'owner=kedge', '-o', 'name')).toBe('');
});

it.for(['rotate-later', 'rotate-never'])(
  'takes no secret for a step that is not planned now: %s',
  async (runbook, { expect }) => {
    const shop = await installShop();
    const refused = await chat.ask(
      `run ${runbook} ${shop.release} password=plain-words-here`,
      'does not accept secrets',
    );
    expect(textOf(refused)).not.toContain('plain-words-here');
  },
);
