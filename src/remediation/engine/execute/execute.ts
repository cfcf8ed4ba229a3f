import { attempt, describeError, hasCode, KedgeError } from '../../../base/errors.js';
import { commandLine } from '../../../base/words.js';
import { isFinished, resultOf, type Run, type RunResult, type RunState } from '../../../model/run/run.js';
import { hasStages, runOrStage } from '../../../model/run/stages.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import { unfinishedRuns } from '../../../sources/journals/unfinished-runs.js';
import { Journal, JournalLost } from '../journal/journal.js';
import { expireJournals } from '../journal/journals.js';
import type { Plan } from '../plan.js';
import { applyPlan, awaitClosing, NotReconciled, PodsNotReady } from './apply-plan.js';
import { leaveEvent } from './event.js';
import { type ExecuteOptions, Execution, StoppedForShutdown } from './execution.js';
import { takeBackLateWrite } from './late-write.js';
import { ClusterChanged } from './live-writes.js';
import { notReadyResult, notReconciledResult, successResult } from './results.js';
import { revertPlan } from './revert-plan.js';
import { learnFromCluster, maskerOfPlan } from './run-masker.js';
import { describeUnfinished } from './unfinished.js';

export interface RunEnding {
  run: Run;
  /** The cluster stopped answering midway. The journal is still open, and resuming it finishes the run. */
  resumable: boolean;
}

/** Journals the plan and carries it out. If this throws before the journal exists, nothing was written. */
export async function startRun(cluster: Cluster, run: Run, plan: Plan, options: ExecuteOptions): Promise<RunEnding> {
  return drive(await Journal.create(cluster, run, plan), options, 'holds');
}

/** Finishes or reverts a run from its journal alone. It never plans again. */
export async function resumeRun(journal: Journal, options: ExecuteOptions): Promise<RunEnding> {
  if (isFinished(journal.run.state)) return { run: journal.run, resumable: false };
  return drive(journal, options, 'takes-over');
}

async function drive(journal: Journal, options: ExecuteOptions, role: 'holds' | 'takes-over'): Promise<RunEnding> {
  journal.lockLost = options.lockLost;
  const masker = await maskerOfPlan(journal.plan);
  const execution = new Execution(journal, masker, options);
  const reasonOf = (error: unknown): string => {
    if (error instanceof JournalLost || error instanceof StoppedForShutdown) throw error;
    return masker.text(describeError(error));
  };
  try {
    if (role === 'takes-over') await journal.takeOver();
    if (isFinished(journal.run.state)) return { run: journal.run, resumable: false };
    const alone = isUntouched(journal) ? assertAlone(journal) : undefined;
    // Its verdict counts only if the run goes forward.
    alone?.catch(() => {});
    await learnFromCluster(masker, execution);
    const [state, result] = await conclude(execution, alone, reasonOf);
    journal.assertLocked();
    const unlogged = state === 'stale' ? undefined : await attempt(leaveEvent(journal, state));
    if (unlogged) result.details.push(`No Kubernetes Event was left: ${reasonOf(unlogged)}`);
    await Promise.all([
      journal.save({}, { state, result, finishedAt: new Date().toISOString() }),
      attempt(expireJournals(journal.cluster, journal.run.target.namespace)),
    ]);
  } catch (error) {
    if (error instanceof JournalLost) await attempt(takeBackLateWrite(execution));
    const result = await describeUnfinished(execution, reasonOf(error));
    return { run: { ...journal.run, state: 'needs-attention', result }, resumable: true };
  }
  return { run: journal.run, resumable: false };
}

function isUntouched({ progress, run }: Journal): boolean {
  return !progress.opened && progress.started === 0 && run.log.length === 0;
}

async function conclude(
  execution: Execution,
  alone: Promise<void> | undefined,
  reasonOf: (error: unknown) => string,
): Promise<[RunState, RunResult]> {
  const { journal, transaction } = execution;
  const { revision, writes } = journal.plan;
  let wasMoved = false;
  if (journal.progress.applied) return concludeApplied(execution, undefined);
  if (journal.progress.revertReason === undefined && !(await transaction?.isCommitted())) {
    try {
      await alone;
      await applyPlan(execution);
    } catch (error) {
      if (error instanceof PodsNotReady) return endNotReady(execution, error);
      // A deletion cannot be taken back, so from there on a failing cluster is waited for.
      const isDeleting = writes
        .slice(0, journal.progress.started)
        .some(({ verb }) => verb === 'delete' || verb === 'recreate');
      if (isDeleting && hasCode(error, 'unreachable', 'conflict')) throw error;
      wasMoved = error instanceof ClusterChanged;
      await journal.save({ revertReason: reasonOf(error) });
    }
  }
  // The write that marks the revision deployed may have landed although it seemed to fail.
  if (journal.progress.revertReason === undefined || (await transaction?.isCommitted())) {
    if (!revision) return concludeApplied(execution, undefined);
    const later = await attempt(transaction!.complete());
    if (!(later instanceof KedgeError)) {
      await execution.report(`Marked revision ${revision.number} deployed`);
      return concludeApplied(execution, later);
    }
    if (!(later instanceof ClusterChanged)) throw later;
    await journal.save({ revertReason: later.message, committing: false });
  }
  // If that write lands now, a resumed run must not take a half-reverted one for applied.
  if (journal.progress.committing) await journal.save({ committing: false });
  const untouched = isUntouched(journal);
  await revertPlan(execution);
  const { revertReason, leftovers, keptForHelm, notes = [] } = journal.progress;
  if (untouched)
    return [
      wasMoved ? 'stale' : 'reverted',
      resultOf(`${revertReason} Nothing was changed${hasStages(journal.run) ? ' in this stage' : ''}.`),
    ];
  const except = keptForHelm ? ', except where the deployed revision has the same values' : '';
  if (leftovers.length === 0)
    return [
      'reverted',
      {
        ...resultOf(`${revertReason} What ${runOrStage(journal.run)} wrote was taken back${except}.`),
        details: [...notes],
      },
    ];
  const { name, namespace } = journal.run.target;
  const commands = [
    ...new Set(leftovers.map(({ command }) => command)),
    ...(journal.plan.newest ? [commandLine(['kedge', 'explain', name, '-n', namespace])] : []),
  ];
  return [
    'needs-attention',
    {
      message: `${revertReason} Not all of the run could be taken back.`,
      details: [...leftovers.map(({ text }) => text), ...notes],
      commands,
    },
  ];
}

/** `afterword` is what Helm has done since, which leaves no pods of this run to wait for. */
async function concludeApplied(execution: Execution, afterword: string | undefined): Promise<[RunState, RunResult]> {
  const { journal } = execution;
  if (!afterword && execution.appliedAt < journal.plan.writes.length) {
    if (!journal.progress.applied) await journal.save({ applied: true });
    try {
      await awaitClosing(execution);
    } catch (error) {
      if (error instanceof PodsNotReady) return endNotReady(execution, error);
      if (error instanceof NotReconciled) return ['needs-attention', notReconciledResult(error.message)];
      throw error;
    }
  }
  return ['succeeded', successResult(journal, afterword)];
}

function endNotReady(execution: Execution, { report, index }: PodsNotReady): [RunState, RunResult] {
  const { journal } = execution;
  const skipped = journal.plan.writes.flatMap(({ verb }, at) =>
    at > index && verb !== 'wait' ? [execution.titleOf(at)] : [],
  );
  return ['needs-attention', notReadyResult(journal, report, skipped)];
}

/** Looking only after its own journal exists, a run cannot miss another that starts at the same moment. */
async function assertAlone({ cluster, run }: Journal): Promise<void> {
  const other = (await retryWrite(() => unfinishedRuns(cluster, run.target))).find((id) => id !== run.id);
  if (other) throw new ClusterChanged(`Run ${other} is still running on the same target.`);
}
