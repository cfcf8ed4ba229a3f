import { uniqueBy } from '../../base/collections.js';
import {
  isApplied,
  isFinished,
  type LogLine,
  type Person,
  type Run,
  type ShownPlan,
  type ShownStep,
  type Stage,
} from './run.js';

// A run without a manual step counts as one stage.

export const MOST_STAGES = 9;

type Staged = Pick<Run, 'plan' | 'stages' | 'stage'>;

/** Whether it has several. */
export function hasStages({ stages = [] }: Pick<Run, 'stages'>): boolean {
  return stages.length > 1;
}

export function runOrStage(run: Pick<Run, 'stages'>): string {
  return hasStages(run) ? 'this stage' : 'the run';
}

export function currentStage({ stages, stage = 1 }: Staged): Stage | undefined {
  return stages?.[stage - 1];
}

export function isLastStage({ stages = [], stage = 1 }: Staged): boolean {
  return stage >= stages.length;
}

/** The run's stages, with the current one changed. */
export function withCurrentStage(run: Staged, change: Partial<Stage>): Stage[] | undefined {
  return run.stages?.map((stage) => (stage === currentStage(run) ? { ...stage, ...change } : stage));
}

/** Whether the current stage is yet to pass its manual step. */
export function isBehindManualStep(run: Staged): boolean {
  const manual = currentStage(run)?.manual;
  return !!manual && !manual.outcome;
}

export function plansOf({ plan, stages }: Staged): ShownPlan[] {
  return stages?.map((each) => each.plan) ?? [plan];
}

/** The current plan, and those of the later stages. */
export function plansAhead(run: Staged): ShownPlan[] {
  return plansOf(run).slice((run.stage ?? 1) - 1);
}

/** Whether there is a write, a wait or a check. Any other plan needs no approval and no journal. */
export function needsJournal({ steps, checks }: ShownPlan): boolean {
  return steps.length + checks.length > 0;
}

export function needsApproval(run: Staged): boolean {
  return plansAhead(run).some(needsJournal);
}

/** Each of several stages has a journal of its own. */
export function journalIdOf(run: Pick<Run, 'id' | 'stages' | 'stage'>, stage: number | undefined = run.stage): string {
  return hasStages(run) ? `${runIdOf(run.id)}-${stage}` : run.id;
}

export function runIdOf(journalId: string): string {
  return journalId.replace(/-\d$/, '');
}

/** The lines that the current stage's journal has given. */
export function journalLines({ log }: Run): LogLine[] {
  return log.slice(log.findLastIndex(({ outsideJournal }) => outsideJournal) + 1);
}

export function stepsThatWrite({ steps }: Pick<ShownPlan, 'steps'>): ShownStep[] {
  return steps.filter(({ verb }) => verb !== 'wait');
}

/** The stages that have written something, and left all of it in effect. */
export function stagesInEffect(run: Run): { number: number; id: string; plan: ShownPlan }[] {
  const done = run.stages?.map((stage) => stage.done && stage.plan) ?? [isApplied(run) && run.plan];
  return done.flatMap((plan, index) =>
    plan && stepsThatWrite(plan).length > 0 ? { number: index + 1, id: journalIdOf(run, index + 1), plan } : [],
  );
}

export function isReversible({ steps }: Pick<ShownPlan, 'steps'>): boolean {
  return steps.every(({ verb, irreversible }) => !irreversible && verb !== 'status');
}

/** The journals that can be undone, the latest first. A stage stays if a later one that stays has written over it. */
export function reversibleStages(run: Run): string[] {
  const staying = new Set<string | null>();
  return stagesInEffect(run)
    .reverse()
    .flatMap(({ id, plan }) => {
      const objects = stepsThatWrite(plan).map(({ object }) => object);
      if (isReversible(plan) && !objects.some((object) => staying.has(object))) return id;
      for (const object of objects) staying.add(object);
      return [];
    });
}

/** What to give `undo`, in this order, to take back all of the run that can be. */
export function undoIdsOf(run: Run): string[] {
  const ids = isFinished(run.state) && !run.undoneBy ? reversibleStages(run) : [];
  return stagesInEffect(run).length === 1 ? ids.map(runIdOf) : ids;
}

/** All who approved any of it. */
export function allApprovers({ stages = [], approvers }: Run): Person[] {
  const all = [...stages.flatMap(({ done }) => done?.approvers ?? []), ...approvers];
  return uniqueBy(all, ({ id }) => id);
}
