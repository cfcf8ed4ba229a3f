import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { labConfig, writeConfig } from '../../lab/bot.js';
import { startGitea } from '../../lab/forges/gitea.js';
import { stageDroppedField } from '../../lab/incidents/dropped-field.js';
import { chartPath, pipelineFor } from '../../lab/incidents/staging.js';
import { freePort } from '../../lab/processes.js';
import { activeMarkup, buttonsOf, ids, textOf } from '../../lab/slack/index.js';
import { runIdOf, startChat } from '../support/chat.js';
import { runCommand, runConfirmed } from '../support/in-process.js';
import { kedge } from '../support/kedge.js';
import { lab } from '../support/lab.js';
import { openTerminal } from '../support/terminal.js';

const FILE = 'gitlab/prod.yaml';
const VALUES = `# Production. The pipeline adds the database's password.
web:
  image: 'registry.example.com/gitlab/web:13.9.2' # see the change log

backup:
  password: heron-basket-5520
`;
const FIXED = `${VALUES}shell:\n  service:\n    loadBalancerIP: 203.0.113.22\n`;

let gitea, repository, chat, repositories;
beforeAll(async () => {
  gitea = await startGitea();
  repository = await gitea.createRepository({ [FILE]: VALUES, 'moving.yaml': VALUES });
  repositories = [
    { ...repository.settings, release: 'moving-*/gitlab', file: 'moving.yaml' },
    { ...repository.settings, release: 'gitlab', file: FILE },
  ];
  chat = await startChat({ config: { ...labConfig, repositories }, env: repository.env });
});
afterAll(() => Promise.all([chat?.stop(), gitea?.stop()]));

const pullRequestsOf = async (id, where = repository) =>
  (await where.pullRequests()).filter(({ branch }) => branch === `kedge/${id}`);
const linksIn = (plan) =>
  chat.slack.messages.filter((message) => message.threadTs === plan.ts && textOf(message).includes('/pulls/'));

async function stage(prefix) {
  const namespace = await lab.namespace(prefix);
  const staged = await stageDroppedField(lab, { helm: 4, namespace });
  const release = `${namespace}/gitlab`;
  const restore = ['run', 'restore-field', release, 'object=Service/gl-shell', 'field=spec.loadBalancerIP', 'from=1'];
  return { ...staged, release, restore };
}

async function approved(plan) {
  await chat.approve(plan);
  expect(await chat.ending(plan)).toContain('Succeeded');
  await expect.poll(() => buttonsOf(plan)).toContain('Open a pull request');
  return runIdOf(plan);
}

it('takes a dropped IP through its repair and a pull request, until the source has it', async () => {
  const { namespace, release, ip, password } = await stage('lasting');
  const pipeline = pipelineFor(lab, { helm: 4, namespace }, 'gitlab');
  const fromRepository = async () => {
    const folder = await lab.folder({ 'values.yaml': await repository.read(FILE) });
    return ['-f', join(folder, 'values.yaml'), '--set', `database.password=${password}`];
  };
  const preflight = async () => {
    const rendered = await pipeline.render(chartPath('gitlab'), await fromRepository());
    return runCommand(['preflight', release, '--against', rendered]);
  };
  const findings = async () => (await runCommand(['explain', release])).json.findings;

  const plan = await chat.press(await chat.say(`explain ${release}`), /Restore/);
  const id = await approved(plan);
  expect(await findings()).toMatchObject([{ code: 'fix-not-in-source', severity: 'info' }]);
  expect(await preflight()).toMatchObject({ code: 2, text: expect.stringContaining(id) });

  expect(textOf(await chat.press(plan, 'Open a pull request', { user: ids.bystander }))).toContain('may not ask');
  const diff = await chat.press(plan, 'Open a pull request');
  expect(textOf(diff)).toContain(`   password: (masked)\n+shell:\n+  service:\n+    loadBalancerIP: ${ip}`);
  expect(await repository.branches()).toEqual(['main']);

  // Two people at once.
  await Promise.all(
    [ids.requester, ids.approver].map((user) => chat.slack.click(diff, 'Open the pull request', { user })),
  );
  const answers = () =>
    chat.slack.messages.filter((each) => !each.threadTs && textOf(each).includes('Kedge never merges'));
  await expect.poll(answers).toHaveLength(2);
  const [pullRequest, ...others] = await repository.pullRequests();
  expect(others).toEqual([]);
  expect(pullRequest).toMatchObject({ state: 'open', base: 'main', branch: `kedge/${id}` });
  expect(pullRequest.body).toMatch(new RegExp(`restore-field[^]*${id}[^]*Approved by:\\*\\* approver[^]*${ip}`));
  expect([await repository.read(FILE), await repository.read(FILE, pullRequest.branch)]).toEqual([VALUES, FIXED]);
  await expect.poll(() => linksIn(plan).map(activeMarkup)).toEqual([[`<${pullRequest.url}>`]]);
  expect(buttonsOf(plan)).toEqual([]);

  await repository.merge(pullRequest.number);
  expect(await preflight()).toMatchObject({ code: 0 });
  expect(await pipeline.upgrade(chartPath('gitlab'), await fromRepository())).toMatchObject({ code: 0 });
  expect((await lab.get(namespace, 'service/gl-shell')).spec.loadBalancerIP).toBe(ip);
  expect(await findings()).toEqual([]);

  expect(textOf(await chat.say(`propose ${id}`))).toMatch(new RegExp(`${pullRequest.url}[^]*It is merged`));
  const { entries } = (await kedge(['audit', id, '-o', 'json'], { env: chat.env })).json;
  expect(entries.filter(({ event }) => event === 'proposed')).toMatchObject([{ detail: pullRequest.url }]);
  expect(entries.filter(({ event }) => event === 'refused')).toMatchObject([{ person: { id: ids.bystander } }]);
  expect(linksIn(plan)).toHaveLength(1);
  expect(chat.slack.rejections).toEqual([]);
  const seen = JSON.stringify([chat.slack.traffic, pullRequest, entries]) + chat.bots[0].log();
  for (const secret of [password, 'heron-basket-5520', repository.tokens.write]) expect(seen).not.toContain(secret);
});

it(
  'commits only the diff that Slack showed, and learns of a pull request from a terminal',
  { tags: 'slow' },
  async () => {
    const { restore } = await stage('moving');
    const plan = await chat.say(restore.join(' '));
    const id = await approved(plan);
    const diff = await chat.say(`propose ${id}`);
    await repository.commit({ 'moving.yaml': `${VALUES}hostname: git.example.com\n` });
    const again = await chat.press(diff, 'Open the pull request');
    expect(textOf(again)).toMatch(/has moved on since that diff was shown[^]* hostname: git.example.com\n\+shell:/);
    expect(await pullRequestsOf(id)).toEqual([]);

    const env = { ...repository.env, KEDGE_CONFIG: chat.env.KEDGE_CONFIG };
    const { stdout } = await kedge(['propose', id, '--yes'], { env });
    const [{ url }] = await pullRequestsOf(id);
    expect(stdout).toContain(`/kedge propose ${id}`);
    expect(textOf(await chat.say(`audit ${id}`))).toContain(url);
    expect(textOf(await chat.press(again, 'Open the pull request'))).toContain('has a pull request already');
    await expect.poll(() => linksIn(plan)).toHaveLength(1);
    expect(textOf(await chat.say(`audit ${id}`)).split(url)).toHaveLength(2);
  },
);

describe('in a terminal without Redis', { tags: 'slow' }, () => {
  let staged, own, env, id, printed;
  const envWith = async (settings = {}, token = own.tokens.write) => {
    const listed = settings && [{ ...own.settings, release: 'gitlab', file: FILE, ...settings }];
    return { KEDGE_CONFIG: await writeConfig(lab, { version: 1, repositories: listed ?? [] }), FORGE_TOKEN: token };
  };
  const propose = (flags, over = env) => kedge(['propose', id, '-n', staged.namespace, ...flags], { env: over });

  beforeAll(async () => {
    const files = {
      [FILE]: VALUES,
      'sops.yaml': 'web: ENC[AES256_GCM,data:x]\nsops:\n  mac: ENC[x]\n',
      'template.yaml': 'web:\n  image: {{ .Values.image }}\n',
      'moved.yaml': FIXED.replace('113.22', '113.99'),
      'one-line.yaml': '{backup: {password: heron-basket-5520}}\n',
      'fixed.yaml': FIXED,
    };
    [staged, own] = await Promise.all([stage('terminal'), gitea.createRepository(files)]);
    env = await envWith();
    printed = (await kedge([...staged.restore, '--yes', '--reason', '/close @team fixes #1'], { env })).stdout;
    [, id] = /kedge undo (\w+)/.exec(printed);
  });

  it('prints the command after the run, and with the run', async () => {
    const command = `kedge propose ${id} -n ${staged.namespace}`;
    expect(printed).toContain(command);
    expect((await kedge(['runs', id, '-n', staged.namespace], { env })).stdout).toContain(command);
  });

  it.each([
    ['an encrypted file', () => envWith({ file: 'sops.yaml' }), 'encrypted with SOPS'],
    ['a template', () => envWith({ file: 'template.yaml' }), 'is a template'],
    ['a file that moved on', () => envWith({ file: 'moved.yaml' }), 'has moved on'],
    ['a secret on a changed line', () => envWith({ file: 'one-line.yaml' }), 'never commits one'],
    ['a missing file', () => envWith({ file: 'none.yaml' }), 'none.yaml'],
    ['no repository', () => envWith(null), 'lists no repository'],
    ['no token', () => envWith({}, ''), 'FORGE_TOKEN is not set'],
    ['a refused token', () => envWith({}, 'expired'), 'FORGE_TOKEN'],
    ['a token that only reads', () => envWith({}, own.tokens.read), 'FORGE_TOKEN'],
    ['a forge that is down', async () => envWith({ url: `http://127.0.0.1:${await freePort()}/a/b` }), '127.0.0.1'],
  ])('gives the YAML to paste for %s, and leaves nothing', async (_name, over, cause) => {
    const { code, output } = await propose(['--yes'], await over());
    expect(output).toContain(cause);
    expect(output).toMatch(
      /Could not open a pull request[^]*\n {2}shell:\n {4}service:\n {6}loadBalancerIP: 203.0.113.22/,
    );
    expect(output).not.toContain('heron-basket-5520');
    expect([code, await own.branches()]).toEqual([1, ['main']]);
  });

  it('says that a file has the change already', async () => {
    const { code, json } = await propose(['--yes', '-o', 'json'], await envWith({ file: 'fixed.yaml' }));
    expect([code, json.state]).toEqual([0, 'unchanged']);
  });

  it('writes nothing in a dry run, without a terminal, or after a no', async () => {
    const dryRun = await propose(['--dry-run', '-o', 'json']);
    expect(dryRun).toMatchObject({ code: 0, json: { state: 'planned', file: FILE, pullRequest: null } });
    expect(dryRun.output).not.toContain('heron-basket-5520');
    expect(await propose([])).toMatchObject({ code: 1, stderr: expect.stringContaining('no terminal to ask on') });
    const terminal = openTerminal(['propose', id, '-n', staged.namespace], env);
    await terminal.answer('Open this pull request? [y/N]', '\n');
    expect(await terminal.ended).toMatchObject({ code: 1, screen: expect.stringContaining('Nothing was written') });
    expect(await own.branches()).toEqual(['main']);
  });

  it('refuses if the file changes while the prompt waits', async () => {
    const terminal = openTerminal(['propose', id, '-n', staged.namespace], env);
    await terminal.prompt('[y/N]');
    await own.commit({ [FILE]: `# Reviewed.\n${VALUES}` });
    await terminal.answer('[y/N]', 'y\n');
    const { code, screen } = await terminal.ended;
    expect(screen).toMatch(/Could not open a pull request[^]*To make it last/);
    expect([code, await own.branches()]).toEqual([1, ['main']]);
  });

  it('opens one pull request however it is asked, also after it is closed, and audits it', async () => {
    const ask = () => runConfirmed(['propose', id, '-n', staged.namespace], { env });
    const answers = await Promise.all([ask(), ask(), ask()]);
    const [{ number, url, body }, ...others] = await pullRequestsOf(id, own);
    expect(others).toEqual([]);
    expect(answers).toMatchObject(Array(3).fill({ code: 0, json: { pullRequest: { url }, warnings: [] } }));
    expect(body).toContain('- **Reason:** /close `@team` fixes `#1`');
    await own.close(number);
    expect(await ask()).toMatchObject({ code: 0, json: { state: 'exists', pullRequest: { url, state: 'closed' } } });
    expect(await pullRequestsOf(id, own)).toHaveLength(1);
    expect((await propose([], await envWith({}, ''))).stdout).toMatch(new RegExp(`${url}[^]*could not be checked`));
    const { entries } = (await kedge(['audit', id, '-n', staged.namespace, '-o', 'json'])).json;
    expect(entries.filter(({ event }) => event === 'proposed')).toMatchObject([{ detail: url }]);
  });
});
