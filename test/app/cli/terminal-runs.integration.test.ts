import { beforeAll, beforeEach, expect, it } from 'vitest';
import { labConfig, writeConfig } from '../../../lab/bot.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { installShop } from '../../support/shop.js';
import { openTerminal } from '../../support/terminal.js';

let shop, words;
beforeAll(async () => {
  shop = await installShop();
  words = shop.repaint.split(' ');
});
beforeEach(() => shop.paint('red'));

/** Runs it on a pseudo-terminal, and answers the prompt once `meanwhile` is done. */
async function atPrompt(answer, meanwhile = async () => {}) {
  const terminal = openTerminal(words);
  await terminal.prompt('[y/N]');
  await meanwhile();
  await terminal.answer('[y/N]', answer);
  return terminal.ended;
}

it('only plans with --dry-run, and gives the same digest twice', async () => {
  const [first, second] = await Promise.all([1, 2].map(() => kedge([...words, '--dry-run', '-o', 'json'])));
  expect([first.code, first.json.state, first.json.plan.digest]).toEqual([0, 'planned', second.json.plan.digest]);
  expect(await shop.colour()).toBe('red');
  expect(await shop.kubectl('get', 'secrets,events', '-l', 'owner!=helm,!app.kubernetes.io/managed-by')).toBe('');
});

it('never takes a missing terminal for consent', async () => {
  expect(await kedge(words, { input: 'y\n' })).toMatchObject({ code: 1, stderr: expect.stringContaining('Add --yes') });
  expect(await shop.colour()).toBe('red');
});

it.each([
  ['y\n', 0, 'Succeeded', 'blue'],
  ['\n', 1, 'Cancelled', 'red'],
  ['\x03', 1, 'Cancelled', 'red'],
])('takes %j at the prompt', async (answer, code, state, colour) => {
  expect(await atPrompt(answer)).toEqual({ code, screen: expect.stringContaining(state) });
  expect(await shop.colour()).toBe(colour);
});

it('writes nothing if the field moved while the prompt was open', async () => {
  expect(await atPrompt('y\n', () => shop.paint('green'))).toEqual({
    code: 1,
    screen: expect.stringContaining('Stale'),
  });
  expect(await shop.colour()).toBe('green');
});

it('needs --break-glass where the config requires approvals, and records the reason', async () => {
  const env = { KEDGE_CONFIG: await writeConfig(lab, labConfig) };
  expect(await kedge([...words, '--yes'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--break-glass REASON'),
  });
  const { id } = (await kedge([...words, '--yes', '--break-glass', 'Slack is down', '-o', 'json'], { env })).json;
  expect((await kedge(['runs', id, '-o', 'json'])).json).toMatchObject({
    state: 'succeeded',
    breakGlass: 'Slack is down',
  });
  expect(await lab.get(shop.namespace, `event/kedge.${id}`)).toMatchObject({
    involvedObject: { kind: 'ConfigMap', name: 'settings' },
    message: expect.stringContaining('break-glass: Slack is down'),
  });
  expect((await kedge(['audit', shop.release])).stdout).toContain('break-glass: Slack is down');
  expect((await kedge(['undo', id, '--yes'], { env })).stderr).toContain('--break-glass REASON');
});

it.each([
  [['run', 'reaply', 'x'], 'Did you mean reapply?'],
  [['run', 'reapply', 'RELEASE', 'object=ConfigMap/setings'], 'Did you mean ConfigMap/settings?'],
  [['run', 'reapply', 'RELEASE', 'object=ConfigMap/settings', 'field=data.color'], 'Did you mean data.colour?'],
  [['run', 'reapply', 'RELEASE', 'object=Deployment/web'], 'nothing to do'],
  [
    ['run', 'restore-field', 'RELEASE', 'object=ConfigMap/settings', 'field=data.colour', 'from=7'],
    'Stored revisions: 1.',
  ],
  [['undo', 'rnosuchrun', '-n', 'default'], 'There is no run rnosuchrun'],
])('answers %j with one clear message', async (args, why) => {
  const { code, stdout, stderr } = await kedge([...args.map((arg) => arg.replace('RELEASE', shop.release)), '--yes']);
  expect([code, stdout, stderr]).toEqual([1, '', expect.stringContaining(why)]);
  expect(stderr.trim().split('\n').length).toBeLessThanOrEqual(2);
});
