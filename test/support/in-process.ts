import { expect } from 'vitest';
import { runInTerminal } from '../../src/app/cli/terminal-commands.js';
import { terminalContext } from '../../src/app/cli/terminal-context.js';
import { TerminalSubmitter } from '../../src/app/cli/terminal-submitter.js';
import { remember } from '../../src/base/collections.js';
import { describeError, KedgeError } from '../../src/base/errors.js';
import { parseInvocation } from '../../src/commands/parse.js';
import { renderTerminal } from '../../src/model/view/terminal.js';
import { loadFleet } from '../../src/platform/clusters/fleet.js';
import { noConfig } from '../../src/platform/config/config.js';
import { terminalCaller } from '../../src/workflows/access/terminal-caller.js';
import { lab } from './lab.js';

/** One for each test file, since a fleet remembers which kinds its cluster serves. */
const labFleets = new Map();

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
    fleet: () => remember(labFleets, expect.getState().testPath, () => loadFleet(noConfig, { env: lab.env })),
  });
  return { json, text: renderTerminal(view()), code: exitCode };
}

/** Does what `kedge … --yes -o json` does, with its own config and connections, and saves the start of a process. */
export async function runConfirmed(words, { env = {} } = {}) {
  const { command, input } = parseInvocation([...words, '--yes', '-o', 'json'], 'terminal');
  try {
    const { json, exitCode = 0 } = await runInTerminal(command, input, { ...lab.env, ...env });
    return { code: exitCode, json: JSON.parse(JSON.stringify(json)) };
  } catch (error) {
    if (!(error instanceof KedgeError)) throw error;
    return { code: 1, error: describeError(error) };
  }
}
