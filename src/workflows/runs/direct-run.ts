import { describeError, KedgeError } from '../../base/errors.js';
import { parseSpan } from '../../base/words.js';
import { whatMoved } from '../../model/run/plan-changes.js';
import { type Inputs, isFinished, type LogLine, type Person, resultOf, type Run } from '../../model/run/run.js';
import {
  currentStage,
  hasStages,
  isBehindManualStep,
  isLastStage,
  needsJournal,
  withCurrentStage,
} from '../../model/run/stages.js';
import { describeInEffect } from '../../model/run/stages-view.js';
import { retryWrite } from '../../platform/kube/retry-write.js';
import { checks } from '../../remediation/checks/index.js';
import { resumeRun, type RunEnding, startRun } from '../../remediation/engine/execute/execute.js';
import type { ExecuteOptions } from '../../remediation/engine/execute/execution.js';
import { Journal, JournalLost } from '../../remediation/engine/journal/journal.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import { environmentFor } from '../access/rules.js';
import { fromJournalRun, hasMovedOn, keepInJournal, toJournalRun } from './journal-runs.js';
import { type Planning, replan } from './plan-run.js';
import type { RunChange } from './run-change.js';
import {
  askAgain,
  confirmManualStep,
  describeAbort,
  describeCancel,
  describeLapse,
  describeUnanswered,
  NOTHING_WRITTEN,
  startStage,
  stopBeforeStage,
} from './stage-transitions.js';
import { backToManualStep, closeStage, openStage, withoutWrites } from './stage-work.js';
import { recordProgress } from './transitions.js';

// A run from a terminal. It is executed in this process, with the operator's own credentials and no approval.

type Controls = Pick<ExecuteOptions, 'cancel' | 'onStep' | 'progress'>;

/** The person at the terminal. */
export interface Operator {
  person: Person;
  /** Whether they read the result, and so want to know what is still wrong. */
  wantsAfterwards: boolean;
  /** Calls `execute` with the terminal's signals and progress attached. */
  supervise(run: Run, execute: (controls: Controls) => Promise<RunEnding>): Promise<RunEnding>;
  tell(lines: LogLine[]): void;
  approves(run: Run): Promise<boolean>;
  /** `away` if they have left without an answer. */
  answerManualStep(run: Run): Promise<'done' | 'abort' | 'expired' | 'away'>;
}

export function declineDirectRun(run: Run): Run {
  return { ...run, state: 'cancelled', result: resultOf(NOTHING_WRITTEN) };
}

/** Takes a run from stage to stage, until it ends or its operator leaves. */
export class DirectRun {
  /** Of its latest stage that has one. */
  private journal: Journal | undefined;
  /** Whether the plans ahead were shown in this process. A journal can be forged, so what it says was approved counts for nothing. */
  private isConfirmed = false;

  private constructor(
    private readonly planning: Planning,
    private readonly operator: Operator,
    private run: Run,
    /** Not masked. */
    private readonly inputs: Inputs,
  ) {}

  /** With `hasWaited`, as at a prompt, the request is planned again first. */
  static async start(planning: Planning, operator: Operator, planned: Planned, hasWaited: boolean): Promise<Run> {
    const { expires } = environmentFor(planning.config, planning.fleet.member(planned.run.target.cluster));
    const run: Run = {
      ...planned.run,
      state: 'queued',
      ...(planned.run.stages && { expiresInMs: parseSpan(expires) }),
    };
    const direct = new DirectRun(planning, operator, run, planned.plan.inputs);
    direct.isConfirmed = true;
    if (!hasWaited && !isBehindManualStep(run)) await direct.execute(planned);
    return direct.finish();
  }

  /** Finishes an interrupted stage, or with a `revertReason`, takes it back. The later stages of a run from Slack are left to its worker. */
  static async resume(planning: Planning, operator: Operator, journal: Journal, revertReason?: string): Promise<Run> {
    const direct = DirectRun.from(planning, operator, journal);
    const reverting = revertReason ? { cancel: AbortSignal.abort(revertReason) } : {};
    await direct.drive((options) => resumeRun(journal, { ...options, ...reverting }));
    if (isFinished(direct.run.state)) return direct.run;
    if (direct.run.door === 'slack') return fromJournalRun(journal.run);
    return revertReason ? direct.cancel() : direct.finish();
  }

  /** Goes on with a run that its terminal left at a manual step. */
  static proceed(planning: Planning, operator: Operator, journal: Journal): Promise<Run> {
    const direct = DirectRun.from(planning, operator, journal);
    const { manual } = currentStage(direct.run)!;
    const stages = withCurrentStage(direct.run, { manual: { ...manual!, outcome: undefined }, isOpen: false });
    direct.run = { ...direct.run, state: 'queued', stages };
    return direct.finish();
  }

  static cancelWaiting(planning: Planning, operator: Operator, journal: Journal, reason?: string): Promise<Run> {
    return DirectRun.from(planning, operator, journal).cancel(reason);
  }

  private static from(planning: Planning, operator: Operator, journal: Journal): DirectRun {
    const direct = new DirectRun(planning, operator, fromJournalRun(journal.run), journal.plan.inputs);
    direct.journal = journal;
    return direct;
  }

  private async cancel(reason?: string): Promise<Run> {
    const { person } = this.operator;
    await this.apply(stopBeforeStage(this.run, 'cancelled', describeCancel({ person, reason }), person));
    return this.run;
  }

  private async finish(): Promise<Run> {
    try {
      while (!isFinished(this.run.state)) {
        if (this.run.state === 'queued') await this.advance();
        else if (this.run.state === 'awaiting-approval') await this.askForApproval();
        else if (!(await this.askForManualStep())) break;
      }
      return this.run;
    } catch (error) {
      throw withStagesInEffect(error, this.run);
    }
  }

  private async advance(): Promise<void> {
    const { run, inputs, planning } = this;
    const opening = await openStage(run, inputs, planning);
    if (opening) return this.apply(opening(run));
    const now = await replan(run, inputs, planning);
    if (now.state === 'same' && (this.isConfirmed || !needsJournal(now.planned.run.plan)))
      return this.execute(now.planned);
    if (now.state === 'same') return this.apply(askAgain(run, now.planned.run, 'The run was resumed.'));
    if (currentStage(run)?.manual)
      return this.apply(now.state === 'refused' ? backToManualStep(now.error)(run) : askAgain(run, now.fresh));
    const { reason, details } =
      now.state === 'refused' ? { reason: describeError(now.error), details: [] } : whatMoved(run, now.fresh);
    return this.apply(stopBeforeStage(run, 'stale', { ...resultOf(reason), details }));
  }

  private async askForApproval(): Promise<void> {
    this.isConfirmed = await this.operator.approves(this.run);
    await (this.isConfirmed ? this.apply({ run: { state: 'queued' } }) : this.cancel());
  }

  /** False if the run is left waiting. */
  private async askForManualStep(): Promise<boolean> {
    const { run, operator } = this;
    const answer = await operator.answerManualStep(run);
    // Without a journal there is nothing to go on from, and nothing was written.
    if (answer === 'away' && this.journal) return false;
    if (answer === 'done') await this.apply(confirmManualStep(run, operator.person));
    else if (answer === 'expired') await this.apply(stopBeforeStage(run, 'expired', describeLapse(run)));
    else if (answer === 'away') await this.apply(stopBeforeStage(run, 'cancelled', describeUnanswered(run)));
    else await this.apply(stopBeforeStage(run, 'cancelled', describeAbort(run, operator.person), operator.person));
    return true;
  }

  private async execute({ run: fresh, plan }: Planned): Promise<void> {
    await this.apply(startStage(this.run, fresh));
    const stage = toJournalRun(this.run);
    if (!needsJournal(stage.plan)) return this.close(withoutWrites(stage));
    const cluster = await this.planning.fleet.member(stage.target.cluster).open();
    await this.drive((options) => startRun(cluster, stage, plan, options));
  }

  private async drive(execute: (options: ExecuteOptions) => Promise<RunEnding>): Promise<void> {
    const { config, fleet } = this.planning;
    const { run: ended, resumable } = await this.operator.supervise(this.run, (controls) =>
      execute({ config, checks, ...controls }),
    );
    this.journal = undefined;
    if (!resumable && hasStages(ended) && !isLastStage(ended)) {
      const cluster = await fleet.member(ended.target.cluster).open();
      this.journal = await retryWrite(() => Journal.read(cluster, ended.target.namespace, ended.id));
    }
    await this.close(ended);
  }

  private async close(stage: Run): Promise<void> {
    const ended = await closeStage(stage, this.inputs, this.planning, this.operator.wantsAfterwards);
    await this.apply(recordProgress({ ...this.run, state: 'running' }, ended.log, ended)!);
  }

  private async apply(change: RunChange): Promise<void> {
    const { journal } = this;
    const now =
      journal && (await retryWrite(() => Journal.read(journal.cluster, journal.run.target.namespace, journal.run.id)));
    if (journal && (!now || hasMovedOn(journal, now))) throw new JournalLost(this.run.id);
    // The engine has told of its own lines.
    this.operator.tell(change.run.log?.slice(this.run.log.length).filter(({ outsideJournal }) => outsideJournal) ?? []);
    this.run = { ...this.run, ...change.run };
    this.journal = now;
    if (now) await keepInJournal(now, this.run);
  }
}

/** Credentials can expire during a manual step, and such an error must not read as if nothing had been written. */
function withStagesInEffect(error: unknown, run: Run): unknown {
  const inEffect = describeInEffect(run);
  if (!(error instanceof KedgeError) || error instanceof JournalLost || inEffect.length === 0) return error;
  const next = `To go on with the run: kedge resume ${run.id} -n ${run.target.namespace}`;
  return new KedgeError(error.code, [error.message, ...inEffect].join(' '), {
    hint: [error.terminalHint ?? error.hint, next].filter(Boolean).join(' '),
    cause: error,
  });
}
