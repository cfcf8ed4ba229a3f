import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  input?: string;
  cwd?: string;
}

export interface Daemon {
  process: ChildProcess;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

const running = new Set<ChildProcess>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** Runs a program to its end. A non-zero exit is a result, not an error. */
export async function runProgram(
  program: string,
  args: readonly string[],
  options: RunOptions = {},
): Promise<Finished> {
  const child = track(spawn(program, args, { env: { ...process.env, ...options.env }, cwd: options.cwd }));
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(options.input);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code: child.exitCode, stdout, stderr };
}

/** Starts a server that logs to a file and dies with this process. */
export function startDaemon(
  program: string,
  args: readonly string[],
  log: string,
  env?: NodeJS.ProcessEnv,
  options: Pick<SpawnOptions, 'cwd' | 'uid' | 'gid'> = {},
): Daemon {
  const output = openSync(log, 'a');
  const child = track(
    spawn(program, args, { ...options, stdio: ['ignore', output, output], env: { ...process.env, ...env } }),
  );
  closeSync(output);
  const exited = once(child, 'exit');
  return {
    process: child,
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      await exited;
    },
  };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Polls until `probe` gives something truthy. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs: number = 90_000,
): Promise<NonNullable<Exclude<T, false>>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
    const value = await probe();
    if (value) return value as NonNullable<Exclude<T, false>>;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

function track<Child extends ChildProcess>(child: Child): Child {
  running.add(child);
  child.on('exit', () => running.delete(child));
  return child;
}
