import { type KedgeError, refusal } from '../../base/errors.js';
import { formatTime } from '../../base/words.js';
import { isFinished, type Person, resultOf, type Run, type RunResult, type RunState } from '../../model/run/run.js';
import { entryFor } from '../audit/audit-entry.js';
import type { Store } from '../store.js';
import type { RunChange, StoredRun } from './run-store.js';

// Each is one compare-and-set, so double clicks and simultaneous approvers take effect once.

export function hasExpired({ expiresAt }: StoredRun): boolean {
  return Date.now() > Date.parse(expiresAt);
}

export function ending(run: StoredRun, state: RunState, result: RunResult, person?: Person): RunChange {
  const detail = [result.message, ...result.details].join(' ');
  return {
    run: { state, result, finishedAt: new Date().toISOString() },
    audit: [entryFor(run, state, { person, detail })],
  };
}

export function expiry(run: StoredRun): RunChange {
  return ending(
    run,
    'expired',
    resultOf(`It was not approved and started by ${formatTime(run.expiresAt)}. Nothing was written.`),
  );
}

/** The caller has checked that this person may approve, or with no approvals needed, confirm. */
export function approveRun(store: Store, id: string, person: Person): Promise<StoredRun> {
  return store.runs.change(id, (run) => {
    if (run.state !== 'awaiting-approval') throw tooLate(run);
    if (hasExpired(run)) return expiry(run);
    if (run.approvalsNeeded === 0) return { run: { state: 'queued' }, audit: [entryFor(run, 'confirmed', { person })] };
    if (run.approvers.some((approver) => approver.id === person.id))
      throw refusal('You have already approved this plan.', 'It needs someone else too.');
    const approvers = [...run.approvers, person];
    return {
      run: { approvers, state: approvers.length >= run.approvalsNeeded ? 'queued' : run.state },
      audit: [entryFor(run, 'approved', { person })],
    };
  });
}

export function rejectRun(store: Store, id: string, person: Person): Promise<StoredRun> {
  return withdraw(store, id, (run) =>
    ending(run, 'rejected', resultOf(`Rejected by ${person.name}. Nothing was written.`), person),
  );
}

export function explainRejection(store: Store, id: string, person: Person, reason: string): Promise<StoredRun> {
  const line = `Reason, from ${person.name}: ${reason}`;
  return store.runs.change(id, ({ result, ...run }) =>
    run.state !== 'rejected' || !result || result.details.includes(line)
      ? undefined
      : {
          run: { result: { ...result, details: [...result.details, line] } },
          audit: [entryFor(run, 'reason', { person, detail: reason })],
        },
  );
}

export function cancelRun(store: Store, id: string, person: Person, reason: string | undefined): Promise<StoredRun> {
  const result = {
    ...resultOf(`Cancelled by ${person.name}. Nothing was written.`),
    details: reason ? [`Reason: ${reason}`] : [],
  };
  return withdraw(store, id, (run) => ending(run, 'cancelled', result, person));
}

/** Adds the journal's new log lines, and once the run has `ended`, its outcome. */
export function recordProgress(store: Store, id: string, log: Run['log'], ended?: Run): Promise<StoredRun> {
  return store.runs.change(id, (run) => {
    if (isFinished(run.state)) return undefined;
    const fresh = log.filter(({ at, text }) => !run.log.some((line) => line.at === at && line.text === text));
    const end = ended && ending(run, ended.state, ended.result ?? resultOf(''));
    return {
      run: { log: [...run.log, ...fresh], ...end?.run },
      audit: [...fresh.map(({ at, text }) => entryFor(run, 'step', { at, detail: text })), ...(end?.audit ?? [])],
    };
  });
}

function withdraw(store: Store, id: string, end: (run: StoredRun) => RunChange): Promise<StoredRun> {
  return store.runs.change(id, (run) => {
    if (run.state !== 'awaiting-approval' && run.state !== 'queued') throw tooLate(run);
    return end(run);
  });
}

function tooLate({ id, state }: StoredRun): KedgeError {
  return refusal(
    `Run ${id} is already ${state}.`,
    state === 'running' || state === 'succeeded'
      ? `Once it has succeeded, take it back with: undo ${id}`
      : `See: runs ${id}`,
  );
}
