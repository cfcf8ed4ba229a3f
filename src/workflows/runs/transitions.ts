import { type KedgeError, refusal } from '../../base/errors.js';
import { formatTime } from '../../base/words.js';
import { recoveryCommands, unblockCommands } from '../../model/run/recovery-commands.js';
import { isApplied, isFinished, type Person, resultOf, type Run } from '../../model/run/run.js';
import { hasStages, journalLines, needsApproval } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { entryFor, pullRequestEntries } from '../audit/audit-entry.js';
import type { JournalEvidence } from './journal-evidence.js';
import { adoptJournal, endUnstarted } from './journal-transitions.js';
import {
  addLog,
  combine,
  ending,
  expiryIn,
  hasExpired,
  inTurn,
  isDue,
  isWaiting,
  type RunChange,
} from './run-change.js';
import {
  askAgain,
  confirmManualStep,
  describeAbort,
  describeCancel,
  describeLapse,
  endStage,
} from './stage-transitions.js';

// The changes of a stored run's state. Each is pure, and `RunStore.change` applies it as one compare-and-set,
// so double clicks and simultaneous approvers take effect once. Undefined changes nothing.
// Whatever ends a run before its start takes the evidence of its journal, since Redis may be behind.

interface ApprovalTerms extends Pick<StoredRun, 'approvalsNeeded' | 'approverIds' | 'command'> {
  expiresInMs: number;
  channel: string;
}

/** A run that plans no write waits for no approval. One that only inspects has ended by now. */
export function awaitApproval(planned: Run, terms: ApprovalTerms): StoredRun {
  const { approvalsNeeded, approverIds, command, expiresInMs, channel } = terms;
  return {
    ...planned,
    approvalsNeeded,
    approverIds,
    state: isFinished(planned.state) ? planned.state : needsApproval(planned) ? 'awaiting-approval' : 'queued',
    expiresAt: expiryIn(expiresInMs),
    ...(planned.stages && { expiresInMs }),
    command,
    version: 1,
    message: { channel, version: 0, logged: 0 },
  };
}

/** The caller has checked that this person may approve, or with no approvals needed, confirm. */
export function approveRun(run: StoredRun, person: Person, evidence: JournalEvidence): RunChange {
  if (run.state !== 'awaiting-approval') throw tooLate(run);
  if (hasExpired(run)) return expireRun(run, evidence);
  const queued = { state: 'queued', result: undefined } as const;
  if (run.approvalsNeeded === 0) return { run: queued, audit: [entryFor(run, 'confirmed', { person })] };
  if (run.approvers.some((approver) => approver.id === person.id))
    throw refusal('You have already approved this plan.', 'It needs someone else too.');
  const approvers = [...run.approvers, person];
  return {
    run: { approvers, ...(approvers.length >= run.approvalsNeeded && queued) },
    audit: [entryFor(run, 'approved', { person })],
  };
}

/** The caller has checked that this is the requester or an approver. */
export function answerManualStep(
  run: StoredRun,
  answer: 'done' | 'abort',
  person: Person,
  evidence: JournalEvidence,
): RunChange {
  if (run.state !== 'awaiting-manual-step')
    throw refusal(`Run ${run.id} does not wait for a manual step: it is ${run.state}.`, `See: runs ${run.id}`);
  if (hasExpired(run)) return expireRun(run, evidence);
  if (answer === 'done') return confirmManualStep(run, person);
  return endUnstarted(run, 'cancelled', describeAbort(run, person), evidence, person);
}

/** A yes counts only for the question that its button was drawn for. */
export function assertStillAsked(run: StoredRun, question: number): void {
  if (question !== (run.question ?? 0) && !isFinished(run.state))
    throw refusal(`Run ${run.id} has moved on since that button was shown.`, `Read what it asks now: runs ${run.id}`);
}

/** `terms` are those of the plans in `fresh`. */
export function askApproversAgain(
  run: StoredRun,
  fresh: Run,
  terms: Pick<StoredRun, 'approvalsNeeded' | 'approverIds'>,
): RunChange {
  const message = { ...run.message, attached: undefined, planPosted: undefined };
  return combine(askAgain(run, fresh), { run: { ...terms, message } });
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
  request: NonNullable<StoredRun['cancelRequest']>,
  evidence: JournalEvidence,
): RunChange {
  return endUnstarted(run, 'cancelled', describeCancel(request), evidence, request.person);
}

export function expireRun(run: StoredRun, evidence: JournalEvidence): RunChange {
  if (run.state === 'awaiting-manual-step') return endUnstarted(run, 'expired', describeLapse(run), evidence);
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

/** Adds the journal's new log lines, and once the stage has `ended`, its outcome. */
export function recordProgress(
  run: Run & Pick<StoredRun, 'cancelRequest'>,
  log: Run['log'],
  ended?: Run,
): RunChange | undefined {
  if (isFinished(run.state)) return undefined;
  if (!ended) return addLog(run, log);
  const result = ended.result ?? resultOf('');
  const late =
    run.cancelRequest && isApplied(ended)
      ? [`${run.cancelRequest.person.name} cancelled the run after its last write, so nothing was taken back.`]
      : [];
  return inTurn(
    run,
    (now) => addLog(now, log),
    (now) => endStage(now, ended.state, { ...result, details: [...late, ...result.details] }),
    () => ({ run: { afterwards: ended.afterwards } }),
  );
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
  const written = journalLines(run).map(({ text }) => text);
  return ending(run, 'needs-attention', {
    message: `Kedge cannot tell how far the run got: ${reason}`,
    details: [
      ...(written.length > 0
        ? written
        : [`If ${hasStages(run) ? 'this stage' : 'it'} has no journal, nothing was written.`]),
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

/** Only the first counts, so the thread and the audit trail get the link once. */
export function markProposed(run: StoredRun, pullRequest: Run['pullRequest']): RunChange | undefined {
  return run.pullRequest ? undefined : { run: { pullRequest }, audit: pullRequestEntries({ ...run, pullRequest }) };
}

function tooLate({ id, state }: StoredRun): KedgeError {
  return refusal(
    `Run ${id} is already ${state}.`,
    { running: `To stop it: cancel ${id}`, succeeded: `To take it back: undo ${id}` }[state as string] ??
      `See: runs ${id}`,
  );
}
