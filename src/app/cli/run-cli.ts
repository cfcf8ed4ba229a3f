import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { KedgeError, messageOf } from '../../base/errors.js';
import { dataOf } from '../../commands/command.js';
import { helpView } from '../../commands/help.js';
import { parseInvocation } from '../../commands/parse.js';
import { withRunbookAsCommand } from '../../commands/runbook-command.js';
import { paragraph } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import { ignoreClosedPipes, show, write } from './output.js';

/** Runs one command line, and gives its exit status. */
export async function runCli(words: readonly string[], env: NodeJS.ProcessEnv): Promise<number> {
  ignoreClosedPipes();
  try {
    return await dispatch(words, env);
  } catch (error) {
    const expected = error instanceof KedgeError;
    const hint = expected
      ? [error.hint, error.terminalHint].filter(Boolean).join(' ')
      : 'This is a fault in Kedge. LOG_LEVEL=debug shows where.';
    const trace = !expected && env.LOG_LEVEL === 'debug' ? (error as Error).stack : undefined;
    show(
      process.stderr,
      [`Error: ${messageOf(error)}`, trace ?? hint].flatMap((line) => (line ? [paragraph(line)] : [])),
    );
    return 1;
  }
}

async function dispatch(words: readonly string[], env: NodeJS.ProcessEnv): Promise<number> {
  if (words[0] === '--version' || words[0] === 'version') {
    const { version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8')) as {
      version: string;
    };
    write(process.stdout, `${version}\n`);
    return 0;
  }
  const invocation = parseInvocation(await withRunbookAsCommand(words, () => configFor(words, env)), 'terminal');
  if ('topic' in invocation) {
    show(process.stdout, helpView(invocation.topic, 'terminal'));
    return 0;
  }
  const { command, input } = invocation;
  const outcome = await (await import('./terminal-commands.js')).runInTerminal(command, input, env);
  const data = dataOf(outcome, input.flags.output);
  if (data === undefined) show(process.stdout, outcome.view(), input.flags);
  else write(process.stdout, data);
  if (input.flags.output === 'jsonl') {
    // JSON Lines have no place for what an export lacks.
    const { unchecked = [] } = outcome.json as { unchecked?: { cluster: string; reason: string }[] };
    show(
      process.stderr,
      unchecked.map(({ cluster, reason }) => paragraph(`Not checked: ${cluster}: ${reason}`)),
    );
  }
  return outcome.exitCode ?? 0;
}

async function configFor(words: readonly string[], env: NodeJS.ProcessEnv): Promise<Config> {
  const { config } = parseArgs({ args: [...words], options: { config: { type: 'string' } }, strict: false }).values;
  return (await import('../../platform/config/config.js')).loadConfig(
    typeof config === 'string' ? config : env.KEDGE_CONFIG,
  );
}
