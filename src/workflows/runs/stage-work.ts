import { attempt, describeError, hasCode, KedgeError, refusal } from '../../base/errors.js';
import { resultOf, stepLine, type Inputs, type InspectionTime, type LogLine, type Run } from '../../model/run/run.js';
import { currentStage, isBehindManualStep, isLastStage, needsJournal } from '../../model/run/stages.js';
import { describeSkipped } from '../../model/run/step-title.js';
import { checks } from '../../remediation/checks/index.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import { Planner } from '../../remediation/engine/plan/planner.js';
import {
  failedInspection,
  inspectStage,
  readManualStep,
  type StageReading,
} from '../../remediation/runbooks/read-steps.js';
import { stagesOf } from '../../remediation/runbooks/stages.js';
import { reopen, requestOf, runbookChanged, type Planning } from './plan-run.js';
import type { RunChange } from './run-change.js';
import { awaitManualStep, markStageOpen, NOTHING_WRITTEN, skipManualStep } from './stage-transitions.js';

// What a stage needs from the cluster before and after its writes. `inputs` are unmasked.

export type StageChange = (run: Run) => RunChange;

/** What a stage that follows a manual step needs before it is planned. Undefined once it needs nothing. */
export async function openStage(run: Run, inputs: Inputs, planning: Planning): Promise<StageChange | undefined> {
  const { manual, isOpen } = currentStage(run) ?? {};
  if (!manual || isOpen) return undefined;
  if (manual.outcome) {
    const lines = await inspect(run, inputs, planning, 'before');
    return (now) => markStageOpen(now, lines);
  }
  // A person can be asked while the cluster is down.
  if (!manual.condition && !manual.isComputed) return awaitManualStep;
  const reading = await attempt(readStage(run, inputs, planning).then((stage) => readManualStep(stage, run.inputs)));
  if (hasCode(reading, 'unreachable')) throw reading;
  if (reading instanceof KedgeError) return (now) => awaitManualStep(now, { problem: reading.message });
  return (now) => ('skip' in reading ? skipManualStep(now, reading.skip) : awaitManualStep(now, reading));
}

/** A refusal after a manual step loses nothing: the person can put it right, and say Done again. */
export function backToManualStep(error: KedgeError): StageChange {
  const problem = `The next steps were refused: ${describeError(error)} Put that right and answer Done again, or abort.`;
  return (run) => awaitManualStep(run, { problem });
}

/** The run as its first approver sees it. One with nothing to write and nobody to wait for has ended by now. */
export async function inspectFirst({ run: planned, plan }: Planned, planning: Planning): Promise<Run> {
  if (isBehindManualStep(planned)) return planned;
  const run = { ...planned, log: await inspect(planned, plan.inputs, planning, 'before') };
  if (run.stages || needsJournal(run.plan)) return run;
  const ended = await closeStage(withoutWrites(run), plan.inputs, planning);
  const [shown, failed] = [ended.log.some(({ view }) => view), ended.log.find(({ failed }) => failed)];
  if (failed && !shown) throw refusal(failed.text, `See the steps with: runbooks ${run.runbook.name}`);
  const lines = [...run.log, ...(run.plan.skipped ?? []).map((step) => stepLine(describeSkipped(step)))];
  return { ...ended, log: [...lines, ...ended.log.slice(run.log.length)], finishedAt: new Date().toISOString() };
}

/** How a stage ends that needs no journal. */
export function withoutWrites(run: Run): Run {
  return { ...run, state: 'succeeded', result: resultOf(NOTHING_WRITTEN) };
}

/** Adds the stage's last inspections to the log of its ending, whatever that is. After the last success, it checks what is still wrong. */
export async function closeStage(
  ended: Run,
  inputs: Inputs,
  planning: Planning,
  explains: boolean = true,
): Promise<Run> {
  const run = { ...ended, log: [...ended.log, ...(await inspect(ended, inputs, planning, 'after'))] };
  if (!explains || !isLastStage(run)) return run;
  const { withAfterwards } = await import('./afterwards.js');
  return withAfterwards(planning, run);
}

async function inspect(run: Run, inputs: Inputs, planning: Planning, time: InspectionTime): Promise<LogLine[]> {
  const due = run.plan.inspections?.filter((each) => each.time === time) ?? [];
  if (due.length === 0) return [];
  const reading = await attempt(readStage(run, inputs, planning));
  if (!(reading instanceof KedgeError)) return inspectStage(reading, time);
  return due.map(({ name, inspect: what }) => failedInspection(name ?? `the ${what}`, reading));
}

async function readStage(run: Run, inputs: Inputs, planning: Planning): Promise<StageReading> {
  const { runbook, target } = await reopen(run, planning);
  if (runbook.digest !== run.runbook.digest) throw runbookChanged();
  const planner = await Planner.open(target, { config: planning.config, checks }, requestOf(run));
  return { runbook, stage: stagesOf(runbook)[(run.stage ?? 1) - 1]!, inputs, planner };
}
