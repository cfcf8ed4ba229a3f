import { cp, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { freePort, runProgram, startDaemon, waitFor } from '../../../lab/processes.js';
import { startSlack } from '../../../lab/slack/index.js';
import { projectRoot } from '../../../lab/tools.js';
import { startValkey } from '../../../lab/valkey.js';
import { lab } from '../../support/lab.js';
import { scaledRelease } from './support.js';

export const INSTALL_MS = 600_000;

const quietNpm = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false' };

export async function run(cwd, program, args, env = {}) {
  const { code, stdout, stderr } = await runProgram(program, args, { cwd, env: { ...quietNpm, ...env } });
  expect(code, `${program} ${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout.trim();
}

/** Runs explain, run and serve from an empty folder. `whileServing` gets the environment. */
export async function useInstalled(program, { env: own = {}, serve = ['serve'], whileServing = async () => {} } = {}) {
  const [slack, valkey] = await Promise.all([startSlack(), startValkey()]);
  onTestFinished(() => Promise.all([slack.stop(), valkey.stop()]));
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

/** The project as someone gets it from git. */
export async function copyCheckout() {
  const checkout = await lab.folder({});
  const unshared = /^(\.git|\.lab|\.env|node_modules|dist|secrets|test)$/;
  await cp(projectRoot, checkout, { recursive: true, filter: (path) => !unshared.test(relative(projectRoot, path)) });
  const git = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Test']]) await run(checkout, 'git', [...git, ...args]);
  return checkout;
}
