import { unique } from '../../base/collections.js';
import { refusal } from '../../base/errors.js';
import { resultOf } from '../../model/run/run.js';
import type { RunMessageState, StoredRun } from '../../model/run/stored-run.js';
import { ending, type RunChange } from './run-change.js';

// The transitions that follow from what became of a run's message.

/** The message `ts` shows this run. It becomes the run's own if there is none, and otherwise loses its buttons. */
export function noteMessage(run: StoredRun, ts: string): RunChange | undefined {
  const { message } = run;
  if (message.ts === ts) return undefined;
  return message.ts
    ? retire(run, ts, {})
    : retire(run, message.question, { ts, sentAt: undefined, question: undefined });
}

export function askToPostAgain(run: StoredRun): RunChange {
  const { ts, question } = run.message;
  if (ts || !question) throw refusal(`Run ${run.id} already has a message.`, `To see it: runs ${run.id}`);
  return retire(run, question, { sentAt: undefined, question: undefined });
}

/** Slack has been given `shown`. If Redis has gone back meanwhile, that is no version of this run, so a new one is due. */
export function markShown({ version, state, message }: StoredRun, shown: StoredRun): RunChange {
  const hasGoneBack = version < shown.version || (version === shown.version && state !== shown.state);
  return { run: hasGoneBack ? { version } : { message: { ...message, version: shown.version, retry: undefined } } };
}

/** Slack will never take this `version` of the message. A plan that no approver can read is cancelled. */
export function abandonMessage(run: StoredRun, version: number, isPlanPosted: boolean): RunChange {
  const { state } = run;
  const message = { ...run.message, retry: undefined };
  if (isPlanPosted || state !== 'awaiting-approval') return { run: { message: { ...message, version } } };
  const end = ending(run, 'cancelled', resultOf('Its plan could not be posted.'));
  // The ending is a version too, and without a message there is nowhere to show it.
  return { ...end, run: { ...end.run, message: { ...message, version: message.ts ? version : run.version + 1 } } };
}

/** Naming `version` makes it a new one, so that the publisher acts on it. */
function retire({ message, version }: StoredRun, ts: string | undefined, more: Partial<RunMessageState>): RunChange {
  const duplicates = ts ? unique([...(message.duplicates ?? []), ts]) : message.duplicates;
  return { run: { version, message: { ...message, ...more, duplicates } } };
}
