import { terminalContext } from '../../src/app/cli/terminal-context.js';
import { TerminalSubmitter } from '../../src/app/cli/terminal-submitter.js';
import { parseInvocation } from '../../src/commands/parse.js';
import { renderTerminal } from '../../src/model/view/terminal.js';
import { loadFleet } from '../../src/platform/clusters/fleet.js';
import { noConfig } from '../../src/platform/config/config.js';
import { terminalCaller } from '../../src/workflows/access/terminal-caller.js';
import { lab } from './lab.js';

let labFleet;

/** Calls a command's handler as a terminal without Redis would, at a fraction of the CLI's cost. */
export async function callCommand(words, { config, fleet }) {
  const { command, input } = parseInvocation(words, 'terminal');
  const context = {
    ...terminalContext(input.flags, {}, config),
    caller: terminalCaller({ id: 'terminal:test', name: 'test' }),
    fleet,
    submitter: async () => new TerminalSubmitter(context, input.flags),
    progress() {},
  };
  return { exitCode: 0, ...(await (await command.load())(input, context)) };
}

/** Runs a command against the lab in this process, and gives what it would print. */
export async function runCommand(words, config = {}) {
  const { json, view, exitCode } = await callCommand(words, {
    config: { ...noConfig, ...config },
    fleet: () => (labFleet ??= loadFleet(noConfig, { env: lab.env })),
  });
  return { json, text: renderTerminal(view()), code: exitCode };
}
