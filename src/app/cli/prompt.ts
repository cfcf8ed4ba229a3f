import { createInterface } from 'node:readline/promises';
import { refusal } from '../../base/errors.js';
import type { Flags } from '../../commands/flags.js';
import type { Block } from '../../model/view/view.js';
import { show } from './output.js';

/** Only `--yes` or a typed yes is consent. A missing terminal never is. */
export async function showAndConfirm(
  view: Block[],
  question: string,
  flags: Flags,
  unwritten: 'nothing' | 'nothing more' = 'nothing',
): Promise<boolean> {
  const isJson = flags.output === 'json';
  if (!flags.yes || !isJson) show(isJson ? process.stderr : process.stdout, view, flags);
  if (flags.yes) return true;
  if (!process.stdin.isTTY)
    throw refusal(
      `There is no terminal to ask on, so ${unwritten} was written.`,
      'Add --yes to go ahead, or --dry-run to only plan.',
    );
  return /^y(es)?$/i.test((await ask(`\n${question} [y/N] `)) ?? '');
}

/** Undefined if the person closes the prompt, or the time runs out. */
export async function ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
  if (process.stdin.readableEnded) return undefined;
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => prompt.once('close', () => resolve(undefined)));
  const answer = await Promise.race([prompt.question(question, { signal }).catch(() => undefined), closed]);
  prompt.close();
  return answer?.trim();
}
