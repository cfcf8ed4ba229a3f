import { recoveryCommands } from '../../model/run/recovery-commands.js';
import { isFinished, type Person, resultOf, type Run, type RunResult, type RunState } from '../../model/run/run.js';
import { isBehindManualStep, isLastStage } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { JOURNAL_DAYS } from '../../remediation/engine/journal/journal.js';
import { entryFor } from '../audit/audit-entry.js';
import type { JournalEvidence } from './journal-evidence.js';
import { wholeLogOf } from './journal-runs.js';
import { addLog, combine, ending, inTurn, isDue, isWaiting, markStarted, type RunChange } from './run-change.js';
import { endStage, nothingWritten } from './stage-transitions.js';

// The transitions for a Redis that may be behind the journal, as after a restore or a failover.

const NOT_CONFIRMED = 'Kedge will not start it, but cannot yet confirm that it did not run earlier.';
const TOO_OLD = `Kedge cannot tell whether it ran earlier: journals are kept for ${JOURNAL_DAYS} days.`;
const UNREADABLE = 'Its journal could not be read:';
const NO_LATER_STAGE = 'The later stages have not run, since Redis holds no approval that lets Kedge go on with them.';
const FROM_JOURNAL = 'Redis had no record of this, so it is taken from the run’s journal.';

/** The one place that says of a stored run that nothing was written. */
export function endUnstarted(
  run: StoredRun,
  state: RunState,
  result: RunResult,
  evidence: JournalEvidence,
  person?: Person,
): RunChange {
  if (evidence.journal === 'found') return adoptJournal(run, evidence.run);
  const verdict = { absent: nothingWritten(run), lapsed: TOO_OLD, unreadable: NOT_CONFIRMED }[evidence.journal];
  const message = `${result.message} ${verdict}`;
  if (evidence.journal !== 'unreadable') return ending(run, state, { ...result, message }, person);
  const details = [...result.details, `${UNREADABLE} ${evidence.reason}`];
  return combine(ending(run, state, { ...result, message, details }, person), { run: { unconfirmed: true } });
}

/**
 * Whoever can write a Secret can forge a journal. So a worker goes on from an open one only if Redis holds the
 * approval, and otherwise a person decides.
 */
export function adoptJournal(run: StoredRun, journalled: Run): RunChange {
  const isOpen = !isFinished(journalled.state);
  const isAhead = journalled.stage !== run.stage || journalled.plan.digest !== run.plan.digest;
  const isApproved = isDue(run) && !isBehindManualStep(run) && !isAhead;
  if (isOpen && isApproved) return markStarted(run) ?? { run: {} };
  const result = isOpen
    ? {
        message: 'The run has started and not ended, and Redis holds no approval that lets Kedge go on with it.',
        details: journalled.plan.newRevision
          ? [`Revision ${journalled.plan.newRevision} may be pending, which blocks helm upgrade.`]
          : [],
        commands: recoveryCommands(run),
      }
    : (journalled.result ?? resultOf(''));
  const state = isOpen ? 'needs-attention' : journalled.state;
  const { stage, stages, plan } = journalled;
  const adopted = { ...result, details: [...result.details, FROM_JOURNAL] };
  const mustStop = state === 'succeeded' && !isLastStage(journalled) && !isApproved;
  const stopped = { ...adopted, message: `${adopted.message} ${NO_LATER_STAGE}`, applied: true } as const;
  return inTurn(
    run,
    () => (run.stages && !isApproved ? { run: { stage, stages, plan } } : undefined),
    (now) => addApprovers(now, journalled, FROM_JOURNAL),
    (now) => addLog(now, wholeLogOf(journalled)),
    (now) => (mustStop ? endStage(now, 'needs-attention', stopped) : endStage(now, state, adopted)),
    (now) => ({
      run: isOpen
        ? { unconfirmed: true }
        : { unconfirmed: undefined, finishedAt: isFinished(now.state) ? journalled.finishedAt : undefined },
    }),
  );
}

/** Redis has gone back to before the start of a run that this worker is executing. `known` is the run as it began. */
export function restoreStart(run: StoredRun, known: StoredRun): RunChange | undefined {
  const { stage = 1, stages, plan, question, log } = known;
  const stored = run.stage ?? 1;
  if (stored > stage || (stored === stage && !isWaiting(run) && !run.unconfirmed)) return undefined;
  const running = {
    ...(stages && { stage, stages, plan, question, log }),
    ...({ state: 'running', result: undefined, finishedAt: undefined, unconfirmed: undefined } as const),
  };
  const detail = 'Redis had no record of this, so it is taken from the worker.';
  return combine(addApprovers(run, known, detail), { run: running, audit: [entryFor(run, 'started')] });
}

/** Brings a run that Redis holds as waiting, or as ended without proof, into line with its journal. */
export function followJournal(run: StoredRun, evidence: JournalEvidence): RunChange | undefined {
  if ((!isWaiting(run) && !run.unconfirmed) || evidence.journal === 'unreadable') return undefined;
  if (evidence.journal === 'found')
    return run.state === 'needs-attention' && !isFinished(evidence.run.state)
      ? undefined
      : adoptJournal(run, evidence.run);
  if (!run.unconfirmed || !run.result) return undefined;
  if (!run.result.message.endsWith(NOT_CONFIRMED)) return { run: { unconfirmed: undefined } };
  const verdict = evidence.journal === 'absent' ? nothingWritten(run) : TOO_OLD;
  const result = {
    ...run.result,
    message: run.result.message.slice(0, -NOT_CONFIRMED.length) + verdict,
    details: run.result.details.filter((line) => !line.startsWith(UNREADABLE)),
  };
  return {
    run: { result, unconfirmed: undefined },
    audit: [entryFor(run, 'step', { detail: `The run has no journal. ${verdict}` })],
  };
}

/** The time of an approval is lost, but it was no later than the first write. */
function addApprovers(run: StoredRun, { approvers, log }: Run, detail: string): RunChange {
  const at = log[0]?.at ?? new Date().toISOString();
  const fresh = approvers.filter(({ id }) => !run.approvers.some((known) => known.id === id));
  return {
    run: { approvers: [...run.approvers, ...fresh] },
    audit: fresh.map((person) => entryFor(run, 'approved', { at, person, detail })),
  };
}
