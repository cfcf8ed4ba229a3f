import { type Input, type Outcome, whereOf } from '../../commands/command.js';
import { findRun } from '../../workflows/runs/find-runs.js';
import type { TerminalContext } from './terminal-context.js';

export async function resume(input: Input, context: TerminalContext): Promise<Outcome> {
  const found = await findRun(context, whereOf(input, context), input.args[0]!);
  return (await context.submitter()).resume(found);
}
