import { type KedgeError, refusal } from '../../base/errors.js';
import { formatTime } from '../../base/words.js';
import { recoveryCommands, unblockCommands } from '../../model/run/recovery-commands.js';
import { isFinished, type Person, resultOf, type Run, type RunResult, type RunState } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { type AuditEntry, entryFor } from '../audit/audit-entry.js';

// Every change of a stored run's state. Each is pure, and `RunStore.change` applies it as one compare-and-set,
// so double clicks and simultaneous approvers take effect once. Undefined changes nothing.

export interface RunChange {
  run: Partial<StoredRun>;
  audit?: AuditEntry[];
}

/** A change to anything but the message's own bookkeeping is a new version, which Slack has yet to show. */
export function applyChange(before: StoredRun, change: RunChange): StoredRun {
  const isVisible = Object.keys(change.run).some((key) => key !== 'message');
  return { ...before, ...change.run, version: isVisible ? before.version + 1 : before.version };
}

export function hasExpired({ expiresAt }: StoredRun): boolean {
  return Date.now() > Date.parse(expiresAt);
}

/** Whether it is approved, and has not ended. */
export function isDue({ state }: Run): boolean {
  return state === 'queued' || state === 'running';
}

interface ApprovalTerms extends Pick<StoredRun, 'approvalsNeeded' | 'approverIds' | 'command'> {
  expiresInMs: number;
  channel: string;
}

export function awaitApproval(planned: Run, terms: ApprovalTerms): StoredRun {
  const { approvalsNeeded, approverIds, command, expiresInMs, channel } = terms;
  return {
    ...planned,
    approvalsNeeded,
    approverIds,
    state: 'awaiting-approval',
    expiresAt: new Date(Date.now() + expiresInMs).toISOString(),
    command,
    version: 1,
    message: { channel, version: 0, logged: 0 },
  };
}

/** The caller has checked that this person may approve, or with no approvals needed, confirm. */
export function approveRun(run: StoredRun, person: Person): RunChange {
  if (run.state !== 'awaiting-approval') throw tooLate(run);
  if (hasExpired(run)) return expireRun(run);
  if (run.approvalsNeeded === 0) return { run: { state: 'queued' }, audit: [entryFor(run, 'confirmed', { person })] };
  if (run.approvers.some((approver) => approver.id === person.id))
    throw refusal('You have already approved this plan.', 'It needs someone else too.');
  const approvers = [...run.approvers, person];
  return {
    run: { approvers, state: approvers.length >= run.approvalsNeeded ? 'queued' : run.state },
    audit: [entryFor(run, 'approved', { person })],
  };
}

export function rejectRun(run: StoredRun, person: Person): RunChange {
  return withdraw(run, 'rejected', resultOf(`Rejected by ${person.name}. Nothing was written.`), person);
}

export function explainRejection(run: StoredRun, person: Person, reason: string): RunChange | undefined {
  const { state, result } = run;
  const line = `Reason, from ${person.name}: ${reason}`;
  if (state !== 'rejected' || !result || result.details.includes(line)) return undefined;
  return {
    run: { result: { ...result, details: [...result.details, line] } },
    audit: [entryFor(run, 'reason', { person, detail: reason })],
  };
}

export function cancelRun(run: StoredRun, person: Person, reason?: string): RunChange {
  const result = resultOf(`Cancelled by ${person.name}. Nothing was written.`);
  return withdraw(run, 'cancelled', { ...result, details: reason ? [`Reason: ${reason}`] : [] }, person);
}

/** Slack will never take this `version` of the message. A plan that no approver can read is cancelled. */
export function abandonMessage(run: StoredRun, version: number, isPlanPosted: boolean): RunChange {
  const { state, message } = run;
  if (isPlanPosted || state !== 'awaiting-approval') return { run: { message: { ...message, version } } };
  const end = ending(run, 'cancelled', resultOf('Its plan could not be posted.'));
  // The ending is a version too, and without a message there is nowhere to show it.
  return { ...end, run: { ...end.run, message: { ...message, version: message.ts ? version : run.version + 1 } } };
}

export function expireRun(run: StoredRun): RunChange {
  const message = `It was not approved and started by ${formatTime(run.expiresAt)}. Nothing was written.`;
  return ending(run, 'expired', resultOf(message));
}

export function markStale(run: StoredRun, reason: string): RunChange {
  return ending(run, 'stale', staleResult(reason));
}

export function staleResult(reason: string): RunResult {
  return resultOf(`${reason} Nothing was written.`);
}

export function markStarted(run: StoredRun): RunChange | undefined {
  return run.state === 'queued' ? { run: { state: 'running' }, audit: [entryFor(run, 'started')] } : undefined;
}

/** Adds the journal's new log lines, and once the run has `ended`, its outcome. */
export function recordProgress(run: StoredRun, log: Run['log'], ended?: Run): RunChange | undefined {
  if (isFinished(run.state)) return undefined;
  const fresh = log.filter(({ at, text }) => !run.log.some((line) => line.at === at && line.text === text));
  const end = ended && ending(run, ended.state, ended.result ?? resultOf(''));
  return {
    run: { log: [...run.log, ...fresh], progress: undefined, ...end?.run },
    audit: [...fresh.map(({ at, text }) => entryFor(run, 'step', { at, detail: text })), ...(end?.audit ?? [])],
  };
}

/** It is shown in the run's message, and neither logged nor audited. */
export function recordWaiting(run: StoredRun, progress: string): RunChange | undefined {
  return run.state === 'running' ? { run: { progress } } : undefined;
}

/** The worker cannot go on. Without a journal, Kedge cannot resume or revert the run either. */
export function giveUp(run: StoredRun, reason: string, lacksJournal: boolean): RunChange | undefined {
  if (!isDue(run)) return undefined;
  if (run.state === 'queued') return markStale(run, reason);
  const { newRevision } = run.plan;
  return ending(run, 'needs-attention', {
    message: `Kedge cannot tell how far the run got: ${reason}`,
    details: [
      ...(run.log.length > 0 ? run.log.map(({ text }) => text) : ['If it has no journal, nothing was written.']),
      ...(newRevision ? [`Revision ${newRevision} may be pending, which blocks helm upgrade.`] : []),
    ],
    commands: lacksJournal ? unblockCommands(run) : recoveryCommands(run),
  });
}

/** Tells of something that happened after the run ended: in its message, its thread and the audit trail, once. */
export function addAfterword(run: StoredRun, text: string): RunChange | undefined {
  const { result, log } = run;
  if (!result || result.details.includes(text)) return undefined;
  return {
    run: {
      result: { ...result, details: [...result.details, text] },
      log: [...log, { at: new Date().toISOString(), text }],
    },
    audit: [entryFor(run, 'step', { detail: text })],
  };
}

function withdraw(run: StoredRun, state: RunState, result: RunResult, person: Person): RunChange {
  if (run.state !== 'awaiting-approval' && run.state !== 'queued') throw tooLate(run);
  return ending(run, state, result, person);
}

function ending(run: StoredRun, state: RunState, result: RunResult, person?: Person): RunChange {
  const detail = [result.message, ...result.details].join(' ');
  return {
    run: { state, result, finishedAt: new Date().toISOString() },
    audit: [entryFor(run, state, { person, detail })],
  };
}

function tooLate({ id, state }: StoredRun): KedgeError {
  return refusal(
    `Run ${id} is already ${state}.`,
    state === 'running' || state === 'succeeded'
      ? `Once it has succeeded, take it back with: undo ${id}`
      : `See: runs ${id}`,
  );
}
