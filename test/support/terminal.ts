import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { waitFor } from '../../lab/processes.js';
import { commandLine } from '../../src/base/words.js';
import { kedgeProgram } from './kedge.js';
import { lab } from './lab.js';

/** The built CLI on a pseudo-terminal. */
export function openTerminal(words, env = {}) {
  const command = `echo "pid $$" && exec ${commandLine([process.execPath, kedgeProgram, ...words])}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    env: { ...process.env, KEDGE_CONFIG: '', REDIS_URL: '', ...lab.env, NO_COLOR: '1', SHELL: '/bin/sh', ...env },
  });
  let [screen, read] = ['', 0];
  child.stdout.on('data', (chunk) => (screen += String(chunk).replaceAll('\r', '')));
  const ended = once(child, 'close').then(([code]) => ({ code, screen }));
  const terminal = {
    ended,
    screen: () => screen,
    /** Waits for a prompt that has not been answered yet. */
    async prompt(text) {
      await waitFor(text, () => screen.includes(text, read)).catch((cause) => {
        throw new Error(`No prompt "${text}" in:\n${screen}`, { cause });
      });
    },
    async answer(text, keys) {
      await terminal.prompt(text);
      read = screen.length;
      child.stdin.write(keys);
    },
    kill() {
      process.kill(Number(/pid (\d+)/.exec(screen)[1]), 'SIGKILL');
      return ended;
    },
  };
  return terminal;
}
