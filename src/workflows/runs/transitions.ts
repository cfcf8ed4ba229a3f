import { type KedgeError, refusal } from '../../base/errors.js';
import { formatTime } from '../../base/words.js';
import { recoveryCommands, unblockCommands } from '../../model/run/recovery-commands.js';
import { isApplied, isFinished, type Person, resultOf, type Run, type RunResult } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { entryFor } from '../audit/audit-entry.js';
import type { JournalEvidence } from './journal-evidence.js';
import { adoptJournal, endUnstarted, NOTHING_WRITTEN } from './journal-transitions.js';
import { addLog, combine, ending, hasExpired, isDue, isWaiting, type RunChange } from './run-change.js';

// The changes of a stored run's state. Each is pure, and `RunStore.change` applies it as one compare-and-set,
// so double clicks and simultaneous approvers take effect once. Undefined changes nothing.
// Whatever ends a run before its start takes the evidence of its journal, since Redis may be behind.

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
export function approveRun(run: StoredRun, person: Person, evidence: JournalEvidence): RunChange {
  if (run.state !== 'awaiting-approval') throw tooLate(run);
  if (hasExpired(run)) return expireRun(run, evidence);
  if (run.approvalsNeeded === 0) return { run: { state: 'queued' }, audit: [entryFor(run, 'confirmed', { person })] };
  if (run.approvers.some((approver) => approver.id === person.id))
    throw refusal('You have already approved this plan.', 'It needs someone else too.');
  const approvers = [...run.approvers, person];
  return {
    run: { approvers, state: approvers.length >= run.approvalsNeeded ? 'queued' : run.state },
    audit: [entryFor(run, 'approved', { person })],
  };
}

export function rejectRun(run: StoredRun, person: Person, evidence: JournalEvidence): RunChange {
  if (!isWaiting(run)) throw tooLate(run);
  return endUnstarted(run, 'rejected', resultOf(`Rejected by ${person.name}.`), evidence, person);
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

/** A running run is only asked to stop. Its worker takes back what it can, and gives the result. */
export function cancelRun(run: StoredRun, person: Person, evidence: JournalEvidence, reason?: string): RunChange {
  if (isWaiting(run)) return cancelUnstarted(run, { person, reason }, evidence);
  if (run.state !== 'running') throw tooLate(run);
  if (run.cancelRequest)
    throw refusal(`${run.cancelRequest.person.name} has already cancelled run ${run.id}.`, 'Wait for its result.');
  return {
    run: { cancelRequest: { person, reason } },
    audit: [entryFor(run, 'cancel-requested', { person, detail: reason })],
  };
}

export function cancelUnstarted(
  run: StoredRun,
  { person, reason }: NonNullable<StoredRun['cancelRequest']>,
  evidence: JournalEvidence,
): RunChange {
  const result = { ...resultOf(`Cancelled by ${person.name}.`), details: reason ? [`Reason: ${reason}`] : [] };
  return endUnstarted(run, 'cancelled', result, evidence, person);
}

export function expireRun(run: StoredRun, evidence: JournalEvidence): RunChange {
  const time = formatTime(run.expiresAt);
  const message =
    evidence.journal === 'absent' ? `It was not approved and started by ${time}.` : `Its time ran out at ${time}.`;
  return endUnstarted(run, 'expired', resultOf(message), evidence);
}

export function markStale(
  run: StoredRun,
  reason: string,
  evidence: JournalEvidence,
  details: string[] = [],
): RunChange {
  return endUnstarted(run, 'stale', { ...resultOf(reason), details }, evidence);
}

export function staleResult(reason: string, details: string[] = []): RunResult {
  return { ...resultOf(`${reason} ${NOTHING_WRITTEN}`), details };
}

/** Adds the journal's new log lines, and once the run has `ended`, its outcome. */
export function recordProgress(run: StoredRun, log: Run['log'], ended?: Run): RunChange | undefined {
  if (isFinished(run.state)) return undefined;
  if (!ended) return addLog(run, log);
  const result = ended.result ?? resultOf('');
  const late =
    run.cancelRequest && isApplied(ended)
      ? [`${run.cancelRequest.person.name} cancelled the run after its last write, so nothing was taken back.`]
      : [];
  const end = ending(run, ended.state, { ...result, details: [...late, ...result.details] });
  return combine(addLog(run, log), end, { run: { afterwards: ended.afterwards } });
}

/** It is shown in the run's message, and neither logged nor audited. */
export function recordWaiting(run: StoredRun, progress: string): RunChange | undefined {
  return run.state === 'running' ? { run: { progress } } : undefined;
}

/** The worker cannot go on. Without a journal, Kedge cannot resume or revert the run either. */
export function giveUp(
  run: StoredRun,
  reason: string,
  lacksJournal: boolean,
  evidence: JournalEvidence,
): RunChange | undefined {
  if (!isDue(run)) return undefined;
  if (evidence.journal === 'found' && isFinished(evidence.run.state)) return adoptJournal(run, evidence.run);
  if (run.state === 'queued' && evidence.journal !== 'found') return markStale(run, reason, evidence);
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

/** Without `undoneBy`, the undo has itself been undone. */
export function markUndone(run: StoredRun, undoneBy: string | undefined): RunChange | undefined {
  return run.undoneBy === undoneBy ? undefined : { run: { undoneBy } };
}

function tooLate({ id, state }: StoredRun): KedgeError {
  return refusal(
    `Run ${id} is already ${state}.`,
    { running: `To stop it: cancel ${id}`, succeeded: `To take it back: undo ${id}` }[state as string] ??
      `See: runs ${id}`,
  );
}
