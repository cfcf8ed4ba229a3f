import { describeError, refusal } from '../../base/errors.js';
import { whatMoved } from '../../model/run/plan-changes.js';
import { isFinished, isReversible, resultOf, type Run, type TargetName } from '../../model/run/run.js';
import type { Config } from '../../platform/config/config.js';
import { checks } from '../../remediation/checks/index.js';
import { resumeRun, type RunEnding, startRun } from '../../remediation/engine/execute/execute.js';
import type { ExecuteOptions } from '../../remediation/engine/execute/execution.js';
import type { Journal } from '../../remediation/engine/journal/journal.js';
import { assertSafeToResume } from '../../remediation/engine/journal/journal-reach.js';
import { busyRefusal } from '../../remediation/engine/journal/journals.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import { unfinishedRuns } from '../../sources/journals/unfinished-runs.js';
import { assertMayRunDirectly } from '../access/terminal-caller.js';
import type { FoundRun } from './find-runs.js';
import { type Planning, replan, type Replanned } from './plan-run.js';
import { staleResult } from './transitions.js';

// A run from a terminal. It is executed in this process, with the operator's own credentials and no approval.

/** Calls `execute` with the terminal's signals and progress attached. */
export type Supervise = (
  execute: (controls: Pick<ExecuteOptions, 'cancel' | 'onStep' | 'progress'>) => Promise<RunEnding>,
) => Promise<RunEnding>;

/** Refuses, before any planning, a run that lacks its approvals or would meet another. */
export async function admitDirectRun(
  { fleet, config }: Planning,
  target: TargetName,
  runbook: string,
  breakGlass: string | undefined,
): Promise<void> {
  const cluster = fleet.member(target.cluster);
  assertMayRunDirectly(config, cluster, runbook, breakGlass);
  const [other] = await unfinishedRuns(await cluster.open(), target);
  if (other) throw busyRefusal(other, target);
}

export function declineDirectRun(run: Run): Run {
  return { ...run, state: 'cancelled', result: resultOf('Nothing was written.') };
}

/** With `hasWaited`, as at a prompt, the request is planned again first. */
export async function startDirectRun(
  planning: Planning,
  planned: Planned,
  hasWaited: boolean,
  supervise: Supervise,
): Promise<Run> {
  const { fleet, config } = planning;
  const { run, plan } = planned;
  const now: Replanned = hasWaited ? await replan(run, plan.inputs, planning) : { state: 'same', planned };
  if (now.state !== 'same') {
    const { reason, details } =
      now.state === 'refused' ? { reason: describeError(now.error), details: [] } : whatMoved(run, now.fresh);
    return { ...run, state: 'stale', result: staleResult(reason, details) };
  }
  const cluster = await fleet.member(run.target.cluster).open();
  return (await supervise((controls) => startRun(cluster, run, now.planned.plan, { config, checks, ...controls }))).run;
}

/** The journal of an interrupted run, if it is safe to go on from. */
export async function interruptedJournal({ run, journal }: FoundRun, everywhere: boolean): Promise<Journal> {
  if (!journal || isFinished(journal.run.state)) {
    throw refusal(
      `Run ${run.id} is ${run.state}, not interrupted.`,
      isReversible(run) ? `To reverse it: undo ${run.id}` : `See: runs ${run.id}`,
    );
  }
  await assertSafeToResume(journal, everywhere);
  return journal;
}

/** Finishes an interrupted run, or with a `revertReason`, takes it back. */
export async function resumeDirectRun(
  config: Config,
  journal: Journal,
  revertReason: string | undefined,
  supervise: Supervise,
): Promise<Run> {
  const reverting = revertReason ? { cancel: AbortSignal.abort(revertReason) } : {};
  return (await supervise((controls) => resumeRun(journal, { config, checks, ...controls, ...reverting }))).run;
}
