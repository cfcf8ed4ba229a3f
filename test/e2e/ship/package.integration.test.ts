import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { freePort, runProgram, startDaemon, waitFor } from '../../../lab/processes.js';
import { startSlack } from '../../../lab/slack/index.js';
import { projectRoot } from '../../../lab/tools.js';
import { startValkey } from '../../../lab/valkey.js';
import { lab } from '../../support/lab.js';
import { scaledRelease } from './support.js';

const INSTALL_MS = 600_000;
const quietNpm = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false' };
let slack, valkey, checkout;

async function run(cwd, program, args, env = {}) {
  const { code, stdout, stderr } = await runProgram(program, args, { cwd, env: { ...quietNpm, ...env } });
  expect(code, `${program} ${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout.trim();
}

beforeAll(async () => {
  [slack, valkey, checkout] = await Promise.all([startSlack(), startValkey(), lab.folder({})]);
  const unshared = /^(\.git|\.lab|\.env|node_modules|dist|secrets|test)$/;
  await cp(projectRoot, checkout, { recursive: true, filter: (path) => !unshared.test(relative(projectRoot, path)) });
  const git = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Test']]) await run(checkout, 'git', [...git, ...args]);
});
afterAll(() => Promise.all([slack.stop(), valkey.stop()]));

/** Runs explain, run and serve from an empty folder. `whileServing` gets the environment. */
async function useInstalled(program, { env: own = {}, serve = ['serve'], whileServing = async () => {} } = {}) {
  const [release, cwd] = await Promise.all([scaledRelease('package'), lab.folder({})]);
  const local = { REDIS_URL: valkey.url, KEDGE_CONFIG: '', HOST: '127.0.0.1', PORT: String(await freePort()) };
  const env = { ...own, ...lab.env, ...slack.socketEnv, ...local };
  const explained = await runProgram(program, ['explain', release.name], { cwd, env });
  expect([explained.code, explained.stdout]).toEqual([2, expect.stringContaining('kedge run reapply')]);
  await run(cwd, program, [...release.fix, '--yes'], env);
  expect(await release.replicas()).toBe(2);

  const log = join(cwd, 'log');
  const bot = startDaemon(program, serve, log, env);
  try {
    await waitFor('the bot', async () => bot.process.exitCode !== null || /is ready/.test(await readFile(log, 'utf8')));
    expect(await readFile(log, 'utf8')).toContain('Kedge is ready');
    const after = slack.messages.length;
    await slack.command('runbooks');
    await slack.waitForMessage('restore-field', { after });
    await whileServing(env);
  } finally {
    await bot.stop('SIGTERM');
  }
  expect(bot.process.exitCode).toBe(0);
}

it('installs from a git URL, and globally from what npm pack makes', { timeout: INSTALL_MS }, async () => {
  const project = await lab.folder({ 'package.json': '{}' });
  await run(project, 'npm', ['install', `git+file://${checkout}`]);
  await useInstalled(join(project, 'node_modules/.bin/kedge'));

  // Borrowing the compiler saves a second install of the development packages.
  await run(checkout, 'ln', ['-s', join(projectRoot, 'node_modules')]);
  await mkdir(join(checkout, 'dist'));
  await writeFile(join(checkout, 'dist/stale.js'), '');
  const prefix = await lab.folder({});
  const tarball = (await run(checkout, 'npm', ['pack', '--silent', '--pack-destination', prefix])).split('\n').at(-1);
  await run(prefix, 'npm', ['install', '--global', '--ignore-scripts', '--prefix', prefix, `./${tarball}`]);
  const installed = join(prefix, 'lib/node_modules/kedge');
  expect(await readdir(installed)).toEqual(expect.arrayContaining(['LICENSE', 'deploy', 'kedge.example.yaml']));
  expect(['src', 'lab', 'dist/stale.js'].filter((path) => existsSync(join(installed, path)))).toEqual([]);
  await useInstalled(join(prefix, 'bin/kedge'));
});

/** Follows the Dockerfile with a folder for each stage's /app and this machine's Node for its base image. */
async function buildWithoutDocker() {
  const read = (name) => readFile(join(checkout, name), 'utf8');
  const sent = (await read('.dockerignore')).match(/(?<=^!).+/gm);
  const [stages, image] = [new Map(), { env: {} }];
  for (const [, word, rest] of (await read('Dockerfile')).replaceAll('\\\n', '').matchAll(/^([A-Z]+) (.*)/gm)) {
    const args = rest.split(' ');
    if (word === 'FROM') stages.set(`--from=${args[2]}`, (image.app = await lab.folder({})));
    else if (word === 'RUN') await run(image.app, 'sh', ['-c', rest]);
    else if (word === 'ENV') {
      const expanded = args.map((pair) => pair.replace('/app', image.app).replace('$PATH', process.env.PATH));
      image.env = Object.fromEntries(expanded.map((pair) => pair.split(/=(.*)/)));
    } else if (word === 'COPY' && stages.has(args[0])) {
      await run(image.app, 'cp', ['-al', `${stages.get(args[0])}/.`, args[2]]);
    } else if (word === 'COPY') {
      const [target, sources] = [args.at(-1), args.slice(0, -1)];
      expect(sent).toEqual(expect.arrayContaining(sources));
      await mkdir(dirname(join(image.app, `${target}x`)), { recursive: true });
      await run(checkout, 'cp', ['-r', ...sources, join(image.app, target)]);
    } else if (rest.includes('[')) image[word] = JSON.parse(rest.slice(rest.indexOf('[')));
  }
  return image;
}

// It costs one more full install and means most on the image's Node, so the workflow asks for it there.
const whenAsked = it.runIf(process.env.KEDGE_TEST_IMAGE === 'true');

whenAsked('runs from what the Dockerfile builds, and passes its health check', { timeout: INSTALL_MS }, async () => {
  const { app, env, ENTRYPOINT, CMD, HEALTHCHECK } = await buildWithoutDocker();
  expect(existsSync(join(app, 'node_modules/typescript'))).toBe(false);
  const whileServing = (running) => run(app, HEALTHCHECK[0], HEALTHCHECK.slice(1), running);
  await useInstalled(ENTRYPOINT[0], { env, serve: CMD, whileServing });
});

it('locks versions without naming where to download them', async () => {
  const { packages } = JSON.parse(await readFile(join(projectRoot, 'package-lock.json'), 'utf8'));
  expect(Object.keys(packages).filter((name) => packages[name].resolved)).toEqual([]);
});
