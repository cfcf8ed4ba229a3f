import { userInfo } from 'node:os';
import type { Context } from '../../commands/command.js';
import type { Flags } from '../../commands/flags.js';
import type { Person } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { loadConfig } from '../../platform/config/config.js';
import type { Store } from '../../workflows/store.js';
import { showProgress } from './output.js';

/** Each part is loaded when a command first asks for it. */
export async function terminalContext(
  flags: Flags,
  env: NodeJS.ProcessEnv,
  withoutConfig?: boolean,
): Promise<Context & { close(): Promise<void> }> {
  const config = await loadConfig(withoutConfig ? undefined : (flags.config ?? env.KEDGE_CONFIG));
  const loadFleet = async (): Promise<Fleet> =>
    (await import('../../platform/clusters/fleet.js')).loadFleet(
      config,
      { path: flags.kubeconfig, env },
      flags['kube-context'],
    );
  const openStore = async (): Promise<Store | undefined> =>
    env.REDIS_URL ? (await import('../../workflows/store.js')).Store.open(env.REDIS_URL) : undefined;
  let fleet: Promise<Fleet> | undefined;
  let store: Promise<Store | undefined> | undefined;
  const context = {
    door: 'terminal' as const,
    person: operator(),
    config,
    env,
    fleet: () => (fleet ??= loadFleet()),
    store: () => (store ??= openStore()),
    desk: async () => new (await import('./terminal-submitter.js')).TerminalSubmitter(context, flags),
    progress: showProgress,
    close: async () => (await store?.catch(() => undefined))?.close(),
  } as Context & { close(): Promise<void> };
  return context;
}

function operator(): Person {
  let name: string;
  try {
    name = userInfo().username;
  } catch {
    // A container's user often has no passwd entry.
    name = `uid-${process.getuid?.()}`;
  }
  return { id: `terminal:${name}`, name };
}
