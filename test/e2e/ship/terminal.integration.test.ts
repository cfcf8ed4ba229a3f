import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, expect, it } from 'vitest';
import { kubeconfigText } from '../../../lab/control-plane.js';
import { commandLine } from '../../../src/base/words.js';
import { listening } from '../../platform/kube/support.js';
import { kedge, kedgeProgram } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { scaledRelease } from './support.js';

const ESCAPE = '\x1b[';
let release;
beforeAll(async () => void (release = await scaledRelease('terminal')));

const plainEnv = { PATH: process.env.PATH, TERM: 'xterm-256color', ...lab.env };

/** util-linux's `script` gives the command a terminal. */
function inTerminal(args, env = {}) {
  const command = commandLine([process.execPath, kedgeProgram, ...args]);
  const child = spawn('script', ['--quiet', '--command', command, '/dev/null'], { env: { ...plainEnv, ...env } });
  let screen = '';
  child.stdout.on('data', (chunk) => (screen += chunk));
  return { sofar: () => screen, finished: once(child, 'close').then(() => screen) };
}

it('shows progress on a terminal while a scan waits, and clears it', async (test) => {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const gate = createServer(async (socket) => {
    await opened;
    const upstream = connect(new URL(lab.plane.server).port, '127.0.0.1').on('error', () => {});
    socket
      .on('close', () => upstream.destroy())
      .pipe(upstream)
      .pipe(socket);
  });
  const server = `https://127.0.0.1:${(await listening(gate, test)).port}`;
  const KUBECONFIG = join(await lab.folder({ config: kubeconfigText({ ...lab.plane, server }) }), 'config');
  const { sofar, finished } = inTerminal(['drift', '-n', release.namespace], { KUBECONFIG });
  await expect.poll(sofar).toContain('Listing releases…');
  open();
  const lastDrawn = (await finished).split(`\r${ESCAPE}K`).at(-1);
  expect(lastDrawn).toContain('spec.replicas');
  expect(lastDrawn).toContain(ESCAPE);
  expect(lastDrawn).not.toMatch(/… \d+ s/);
});

it('uses no colour under NO_COLOR, and neither colour nor progress in a pipe', async () => {
  const screen = await inTerminal(['drift', release.name], { NO_COLOR: '1' }).finished;
  expect(screen).toContain('spec.replicas');
  expect(screen.replaceAll(`${ESCAPE}K`, '')).not.toContain(ESCAPE);
  const { stdout, stderr } = await kedge(['drift', release.name]);
  expect([stdout.includes(ESCAPE), stderr]).toEqual([false, '']);
});

it('finishes a run quietly when its reader has gone', async () => {
  const child = spawn(process.execPath, [kedgeProgram, ...release.fix, '--yes'], { env: plainEnv });
  child.stdout.destroy();
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  expect([code, await release.replicas()]).toEqual([0, 2]);
  expect(stderr).not.toMatch(/EPIPE|Error/);
});
