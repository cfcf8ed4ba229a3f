import { formatTime } from '../../base/words.js';
import { whatMoved } from '../../model/run/plan-changes.js';
import {
  isApplied,
  resultOf,
  stepLine,
  type LogLine,
  type ManualStep,
  type Person,
  type Run,
  type RunResult,
  type RunState,
} from '../../model/run/run.js';
import { describeInEffect } from '../../model/run/stages-view.js';
import {
  currentStage,
  hasStages,
  isLastStage,
  needsJournal,
  stagesInEffect,
  withCurrentStage,
} from '../../model/run/stages.js';
import { describeSkipped } from '../../model/run/step-title.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { entryFor, plannedIn } from '../audit/audit-entry.js';
import { addLog, combine, ending, expiryIn, inTurn, markStarted, type RunChange } from './run-change.js';

// How a run passes from stage to stage. Each is pure, and serves a terminal as it does a worker.

/** A stage has ended with this outcome. Only a success leads on to the next. */
export function endStage(run: Run & Pick<StoredRun, 'cancelRequest'>, state: RunState, result: RunResult): RunChange {
  const { approvers, cancelRequest, stage = 1 } = run;
  const done =
    isApplied({ state, result }) && run.stages ? { stages: withCurrentStage(run, { done: { approvers } }) } : {};
  return inTurn(
    run,
    () => ({ run: done }),
    (now) => {
      if (state !== 'succeeded') return ending(now, state, result);
      if (isLastStage(now)) return ending(now, state, hasStages(now) ? resultOfAll(now, result) : result);
      const line = stepLine(`Stage ${stage} of ${now.stages!.length} is done. ${result.message}`);
      return inTurn(
        now,
        (each) => addLog(each, [line]),
        (each) => ({ run: { ...requeued(each), stage: stage + 1, plan: each.stages![stage]!.plan } }),
        (each) =>
          cancelRequest && stopBeforeStage(each, 'cancelled', describeCancel(cancelRequest), cancelRequest.person),
      );
    },
  );
}

function resultOfAll(run: Run, last: RunResult): RunResult {
  const wrote = needsJournal(run.plan) ? ` Stage ${run.stage}: ${last.message}` : '';
  const none = stagesInEffect(run).length === 0 ? ` ${NOTHING_WRITTEN}` : '';
  return { ...last, message: `Every stage is done.${wrote || none}` };
}

export const NOTHING_WRITTEN = 'Nothing was written.';

export function nothingWritten(run: Run): string {
  return stagesInEffect(run).length > 0 ? `Stage ${run.stage} wrote nothing.` : NOTHING_WRITTEN;
}

/** For a caller that knows that the current stage has no journal. */
export function stopBeforeStage(run: Run, state: RunState, result: RunResult, person?: Person): RunChange {
  return ending(run, state, { ...result, message: `${result.message} ${nothingWritten(run)}` }, person);
}

export function describeCancel({ person, reason }: NonNullable<StoredRun['cancelRequest']>): RunResult {
  return { ...resultOf(`Cancelled by ${person.name}.`), details: reason ? [`Reason: ${reason}`] : [] };
}

export function describeAbort(run: Run, person: Person): RunResult {
  return resultOf(`${person.name} aborted it at the manual step "${currentStage(run)!.manual!.name}".`);
}

export function describeUnanswered(run: Run): RunResult {
  return resultOf(
    `The manual step "${currentStage(run)!.manual!.name}" needs a person, and the terminal gave no answer.`,
  );
}

export function describeLapse(run: Run): RunResult {
  const { name } = currentStage(run)!.manual!;
  return resultOf(`Nobody answered the manual step "${name}" by ${formatTime(run.expiresAt)}.`);
}

/** Stops for a person. If it was answered before, `problem` says why the run is back here. */
export function awaitManualStep(run: Run, now: Partial<Pick<ManualStep, 'text' | 'problem'>> = {}): RunChange {
  const manual = { ...currentStage(run)!.manual!, problem: undefined, outcome: undefined, ...now };
  const detail = [`${manual.name}: ${manual.text}`, manual.problem].filter(Boolean).join(' ');
  return {
    run: {
      state: 'awaiting-manual-step',
      stages: withCurrentStage(run, { manual, isOpen: false }),
      result: undefined,
      ...asking(run, manual.timeoutMs),
    },
    audit: [entryFor(run, 'awaiting-manual-step', { detail })],
  };
}

export function confirmManualStep(run: Run, person: Person): RunChange {
  const { name } = currentStage(run)!.manual!;
  const line = { ...stepLine(`Done by ${person.name}: ${name}`), person };
  return passManualStep(run, `Done by ${person.name} at ${formatTime(line.at)}.`, line);
}

export function skipManualStep(run: Run, reason: string): RunChange {
  const { name } = currentStage(run)!.manual!;
  return passManualStep(run, `Skipped, since ${reason}`, stepLine(describeSkipped({ name, reason })));
}

function passManualStep(run: Run, outcome: string, line: LogLine): RunChange {
  const manual = { ...currentStage(run)!.manual!, problem: undefined, outcome };
  return combine(addLog(run, [line]), { run: { ...requeued(run), stages: withCurrentStage(run, { manual }) } });
}

export function markStageOpen(run: Run, inspected: LogLine[]): RunChange {
  return combine(addLog(run, inspected), { run: { stages: withCurrentStage(run, { isOpen: true }) } });
}

/** The stage starts with `fresh`, which is the approved plan made again. */
export function startStage(run: Run, fresh: Run): RunChange {
  const { plan } = fresh;
  const skipped = run.state === 'queued' ? (plan.skipped ?? []) : [];
  return inTurn(
    run,
    () => (run.stages ? { run: { plan, stages: withCurrentStage(run, { plan }) } } : undefined),
    markStarted,
    (now) =>
      skipped.length > 0
        ? addLog(
            now,
            skipped.map((step) => stepLine(describeSkipped(step))),
          )
        : undefined,
  );
}

/** The plans of `fresh` take the place of those ahead, and no approval so far counts for them. */
export function askAgain(
  run: Run,
  fresh: Run,
  why: string | undefined = run.plan.unplanned && 'It could not be planned before its turn.',
): RunChange {
  const stages = run.stages!.map((stage, index) => {
    const { plan, approvedAs, manual } = fresh.stages![index]!;
    if (index + 1 < run.stage!) return stage;
    return { ...stage, plan, approvedAs, ...(index + 1 > run.stage! && { manual }) };
  });
  const { reason, details } = why ? { reason: why, details: [] } : whatMoved(run, fresh);
  const message = `${hasStages(run) ? `Stage ${run.stage}` : 'The plan'} needs a new approval. ${reason}`;
  const next = {
    plan: fresh.plan,
    stages,
    approvers: [],
    result: { ...resultOf(message), details: [...details, ...describeInEffect(run)] },
  };
  return {
    run: { ...next, state: 'awaiting-approval', ...asking(run) },
    audit: [
      entryFor({ ...run, ...next }, 'awaiting-approval', {
        detail: [message, ...details].join(' '),
        ...plannedIn(fresh),
      }),
    ],
  };
}

function requeued(run: Run): Partial<Run> {
  return { state: 'queued', result: undefined, expiresAt: expiryIn(run.expiresInMs ?? 0) };
}

function asking(run: Run, waitMs: number = run.expiresInMs ?? 0): Partial<Run> {
  return { question: (run.question ?? 0) + 1, expiresAt: expiryIn(waitMs) };
}
