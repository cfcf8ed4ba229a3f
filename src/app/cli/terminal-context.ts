import { userInfo } from 'node:os';
import type { Context } from '../../commands/command.js';
import type { Flags } from '../../commands/flags.js';
import type { Person } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import { terminalCaller } from '../../workflows/access/terminal-caller.js';
import type { Store } from '../../workflows/store.js';
import { showProgress } from './output.js';
import type { TerminalSubmitter } from './terminal-submitter.js';

export interface TerminalContext extends Context {
  env: NodeJS.ProcessEnv;
  submitter(): Promise<TerminalSubmitter>;
  close(): Promise<void>;
}

/** Each part is loaded when a command first asks for it. */
export function terminalContext(flags: Flags, env: NodeJS.ProcessEnv, config: Config): TerminalContext {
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
  let submitter: Promise<TerminalSubmitter> | undefined;
  const context: TerminalContext = {
    caller: terminalCaller(operator()),
    config,
    defaults: { prefersContextNamespace: true },
    env,
    fleet: () => (fleet ??= loadFleet()),
    store: () => (store ??= openStore()),
    submitter: () =>
      (submitter ??= import('./terminal-submitter.js').then((loaded) => new loaded.TerminalSubmitter(context, flags))),
    proposer: async () => (await import('./terminal-proposer.js')).terminalProposer(flags, env),
    reportHost: async (opened) => (await import('../../workflows/reports/report-host.js')).remoteReportHost(opened),
    progress: showProgress,
    close: async () => (await store?.catch(() => undefined))?.close(),
  };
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
