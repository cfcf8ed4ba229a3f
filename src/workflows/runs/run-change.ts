import { listOf } from '../../base/words.js';
import type { Person, Run, RunResult, RunState } from '../../model/run/run.js';
import { describeInEffect } from '../../model/run/stages-view.js';
import { hasStages, isLastStage, stagesInEffect } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { type AuditEntry, entryFor, stepEntry } from '../audit/audit-entry.js';

// What the transitions of a stored run are built from.

export interface RunChange {
  run: Partial<StoredRun>;
  audit?: AuditEntry[];
}

/** A change to anything but the message's own bookkeeping is a new version, which Slack has yet to show. */
export function applyChange(before: StoredRun, change: RunChange): StoredRun {
  const isVisible = Object.keys(change.run).some((key) => key !== 'message');
  return { ...before, ...change.run, version: isVisible ? before.version + 1 : before.version };
}

export function hasExpired({ expiresAt }: Run): boolean {
  return expiresAt !== undefined && Date.now() > Date.parse(expiresAt);
}

export function expiryIn(ms: number): string {
  return new Date(Date.now() + ms).toISOString();
}

/** Whether its current stage has neither started nor ended, as far as Redis knows. */
export function isWaiting({ state }: Run): boolean {
  return state === 'awaiting-approval' || state === 'awaiting-manual-step' || state === 'queued';
}

/** Whether it is approved, and has not ended. */
export function isDue({ state }: Run): boolean {
  return state === 'queued' || state === 'running';
}

export function markStarted(run: Run): RunChange | undefined {
  return run.state === 'queued'
    ? { run: { state: 'running', result: undefined }, audit: [entryFor(run, 'started')] }
    : undefined;
}

export function addLog(run: Run, log: Run['log']): RunChange {
  const fresh = log.filter(({ at, text }) => !run.log.some((line) => line.at === at && line.text === text));
  return {
    run: { log: [...run.log, ...fresh], progress: undefined },
    audit: fresh.map((line) => stepEntry(run, line)),
  };
}

export function combine(...changes: RunChange[]): RunChange {
  return {
    run: Object.assign({}, ...changes.map(({ run }) => run)) as RunChange['run'],
    audit: changes.flatMap(({ audit = [] }) => audit),
  };
}

/** One change after another, each made from the run as the last one leaves it. */
export function inTurn<Changed extends Run>(
  run: Changed,
  ...steps: ((run: Changed) => RunChange | undefined)[]
): RunChange {
  return steps.reduce((done: RunChange, step) => combine(done, step({ ...run, ...done.run }) ?? { run: {} }), {
    run: {},
  });
}

export function ending(run: Run, state: RunState, outcome: RunResult, person?: Person): RunChange {
  const result = hasStages(run) && state !== 'succeeded' ? cutShort(run, outcome) : outcome;
  const detail = [result.message, ...result.details].join(' ');
  return {
    run: { state, result, finishedAt: new Date().toISOString() },
    audit: [entryFor(run, state, { person, detail })],
  };
}

/** No stage is taken back for the sake of a later one, so the result starts with what stays. */
function cutShort(run: Run, { applied, ...result }: RunResult): RunResult {
  const earlier = stagesInEffect(run).flatMap(({ number }) => (number < run.stage! ? number : []));
  const stays =
    earlier.length > 0
      ? `, and what ${earlier.length > 1 ? 'stages' : 'stage'} ${listOf(earlier)} wrote stays in effect`
      : '';
  return {
    ...result,
    message: `The run stopped in stage ${run.stage} of ${run.stages!.length}${stays}. ${result.message}`,
    details: [...describeInEffect(run), ...result.details],
    ...(applied && isLastStage(run) && { applied }),
  };
}
