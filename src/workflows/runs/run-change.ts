import type { Person, Run, RunResult, RunState } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { type AuditEntry, entryFor } from '../audit/audit-entry.js';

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

export function hasExpired({ expiresAt }: StoredRun): boolean {
  return Date.now() > Date.parse(expiresAt);
}

/** Whether it has neither started nor ended, as far as Redis knows. */
export function isWaiting({ state }: Run): boolean {
  return state === 'awaiting-approval' || state === 'queued';
}

/** Whether it is approved, and has not ended. */
export function isDue({ state }: Run): boolean {
  return state === 'queued' || state === 'running';
}

export function markStarted(run: StoredRun): RunChange | undefined {
  return run.state === 'queued' ? { run: { state: 'running' }, audit: [entryFor(run, 'started')] } : undefined;
}

export function addLog(run: StoredRun, log: Run['log']): RunChange {
  const fresh = log.filter(({ at, text }) => !run.log.some((line) => line.at === at && line.text === text));
  return {
    run: { log: [...run.log, ...fresh], progress: undefined },
    audit: fresh.map(({ at, text }) => entryFor(run, 'step', { at, detail: text })),
  };
}

export function combine(...changes: RunChange[]): RunChange {
  return {
    run: Object.assign({}, ...changes.map(({ run }) => run)) as RunChange['run'],
    audit: changes.flatMap(({ audit = [] }) => audit),
  };
}

export function ending(run: StoredRun, state: RunState, result: RunResult, person?: Person): RunChange {
  const detail = [result.message, ...result.details].join(' ');
  return {
    run: { state, result, finishedAt: new Date().toISOString() },
    audit: [entryFor(run, state, { person, detail })],
  };
}
