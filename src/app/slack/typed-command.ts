import { withRunbookAsCommand } from '../../commands/runbook-command.js';
import { personOf, type SlackParts, type SlackRequest } from './request.js';
import { runCommand } from './run-command.js';
import { offerRunForm } from './run-form.js';

/** Runs what a person typed. A runbook's name serves as a command, and a fix that lacks an input opens its form. */
export async function runTyped(parts: SlackParts, request: SlackRequest, typed: readonly string[]): Promise<void> {
  const person = await personOf(parts, request);
  const words = await withRunbookAsCommand(typed, async () => parts.config);
  if (!(await offerRunForm(parts, request, person, words))) await runCommand(parts, request, person, words);
}
