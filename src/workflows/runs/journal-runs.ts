import { groupBy } from '../../base/collections.js';
import { canonicalJson } from '../../model/manifest/json.js';
import { isFinished, resultOf, type LogLine, type Run } from '../../model/run/run.js';
import { currentStage, journalIdOf, runIdOf } from '../../model/run/stages.js';
import { Journal } from '../../remediation/engine/journal/journal.js';
import { hasExpired } from './run-change.js';
import { describeLapse, endStage, stopBeforeStage } from './stage-transitions.js';

// The engine knows no stages. It is given each as a run of its own, and the latest journal tells of the whole.

type Later = Pick<Run, 'state' | 'stage' | 'stages' | 'question' | 'expiresAt' | 'log' | 'result' | 'finishedAt'>;

interface JournalRun extends Run {
  /** The run's log until this stage began. */
  earlierLog?: LogLine[];
  /** What has become of a run from a terminal since this stage ended. */
  later?: Later;
}

export function toJournalRun(run: Run): JournalRun {
  return { ...run, id: journalIdOf(run), log: [], ...(run.log.length > 0 && { earlierLog: withoutViews(run.log) }) };
}

/** A terminal has no Redis, so it keeps a run's place between two stages in its latest journal. */
export async function keepInJournal(journal: Journal, run: Run): Promise<void> {
  const { state, stage, stages, question, expiresAt, result, finishedAt } = run;
  const later = { state, stage, stages, question, expiresAt, result, finishedAt, log: withoutViews(run.log) };
  const kept: Partial<JournalRun> = { later };
  await journal.save({}, kept);
}

/** Whether another process has since gone on with the run, or ended it. */
export function hasMovedOn(before: Journal, now: Journal): boolean {
  const [then, later] = [before, now].map(({ run }: { run: JournalRun }) => canonicalJson(run.later));
  return then !== later;
}

/** The whole run, as far as this journal knows it. */
export function fromJournalRun({ earlierLog, later, ...stage }: JournalRun): Run {
  const run = { ...stage, id: runIdOf(stage.id), log: wholeLogOf({ earlierLog, log: stage.log }) };
  if (!run.stages || !isFinished(run.state)) return run;
  const ended = later ? { ...run, result: undefined, finishedAt: undefined, ...later } : afterStage(run);
  const whole = { ...ended, plan: currentStage(ended)!.plan };
  if (isFinished(whole.state)) return whole;
  if (whole.door === 'slack')
    return {
      ...whole,
      state: 'awaiting-manual-step',
      result: resultOf(
        `Its journals end after stage ${run.stage}. If the run is still open in Slack, it goes on there. If not, no later stage runs; to take this one back: undo ${stage.id}`,
      ),
    };
  // Whatever it was doing, it goes on from its manual step.
  const waiting = { ...whole, state: 'awaiting-manual-step' } as const;
  if (!hasExpired(whole)) return waiting;
  return {
    ...waiting,
    ...stopBeforeStage(waiting, 'expired', describeLapse(waiting)).run,
    finishedAt: whole.expiresAt,
  };
}

export function wholeLogOf({ earlierLog = [], log }: Pick<JournalRun, 'earlierLog' | 'log'>): LogLine[] {
  return [...earlierLog, ...log];
}

function afterStage(run: Run): Run {
  const { finishedAt, expiresInMs = 0 } = run;
  const next = { ...run, ...endStage(run, run.state, run.result ?? resultOf('')).run };
  if (isFinished(next.state)) return { ...next, finishedAt };
  const waitMs = currentStage(next)!.manual?.timeoutMs ?? expiresInMs;
  const log = next.log.with(-1, { ...next.log.at(-1)!, at: finishedAt! });
  return { ...next, log, finishedAt: undefined, expiresAt: new Date(Date.parse(finishedAt!) + waitMs).toISOString() };
}

/** By the ID of their run, in the order of their stages. */
export function journalsByRun(journals: readonly Journal[]): Map<string, Journal[]> {
  const inOrder = journals.toSorted((a, b) => (a.run.stage ?? 1) - (b.run.stage ?? 1));
  return groupBy(inOrder, ({ run }) => runIdOf(run.id));
}

function withoutViews(log: readonly LogLine[]): LogLine[] {
  return log.map(({ view, ...line }) => line);
}
