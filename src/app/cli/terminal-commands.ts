import type { Command, Input, Outcome, TerminalCommand } from '../../commands/command.js';
import { loadConfig } from '../../platform/config/config.js';
import { type TerminalContext, terminalContext } from './terminal-context.js';

type TerminalHandler = (input: Input, context: TerminalContext) => Promise<Outcome>;

interface Loader {
  load(): Promise<TerminalHandler>;
  /** It reads the config file itself, to report a broken one. */
  loadsConfig?: boolean;
}

/** The handlers of the commands that work only in a terminal. */
const loaders: Record<TerminalCommand['name'], Loader> = {
  'runbooks lint': { load: async () => (await import('../../commands/runbooks.js')).lintRunbooks },
  resume: { load: async () => (await import('./resume.js')).resume },
  serve: { load: async () => (await import('../server/serve.js')).serve },
  doctor: { load: async () => (await import('../doctor/doctor.js')).doctor, loadsConfig: true },
};

export async function runInTerminal(command: Command, input: Input, env: NodeJS.ProcessEnv): Promise<Outcome> {
  const { load, loadsConfig }: Loader = command.terminalOnly ? loaders[command.name] : command;
  const handle = await load();
  const config = await loadConfig(loadsConfig ? undefined : (input.flags.config ?? env.KEDGE_CONFIG));
  const context = terminalContext(input.flags, env, config);
  return handle(input, context).finally(context.close);
}
