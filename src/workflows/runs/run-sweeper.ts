import type { Queue } from 'bullmq';
import type { Logger } from 'pino';
import type { Opened } from '../../base/stored-format.js';
import { isFinished } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import type { Policy } from '../access/policy.js';
import { consultJournal, evidenceFor } from './journal-evidence.js';
import { followJournal } from './journal-transitions.js';
import { hasExpired, isDue, isWaiting } from './run-change.js';
import { enqueueRun, type RunJob } from './run-queue.js';
import type { RunStore } from './run-store.js';
import { expireRun } from './transitions.js';

const JOURNAL_DEADLINE_MS = 10_000;

export interface SweeperParts {
  runs: RunStore;
  runQueue: Queue<RunJob>;
  policy: Pick<Policy, 'limitedFleet'>;
  leaseMs: number;
  log: Logger;
}

/** Moves on the runs that no click and no job will. Any process may do so at any time. */
export class RunSweeper {
  private readonly reported = new Set<string>();
  private readonly looks = new Map<string, { at: number; wasOpen: boolean }>();

  constructor(private readonly parts: SweeperParts) {}

  /** Gives a job to each approved run that lost its own, as when a process died between the two. */
  async requeue(): Promise<void> {
    const { runs, runQueue } = this.parts;
    for (const run of this.readable(await runs.open())) if (isDue(run)) await enqueueRun(runQueue, run.id);
  }

  /** Expires plans, and once in each lease holds every run that waits or is unconfirmed against its journal. */
  async checkJournals(): Promise<void> {
    const { runs, leaseMs } = this.parts;
    const watched = [...this.readable(await runs.open()).filter(isWaiting), ...this.readable(await runs.unconfirmed())];
    for (const id of this.looks.keys()) if (!watched.some((run) => run.id === id)) this.looks.delete(id);
    const needsLook = (run: StoredRun): boolean =>
      (isWaiting(run) && hasExpired(run)) ||
      Date.now() - (this.looks.get(run.id)?.at ?? (run.unconfirmed ? 0 : Date.parse(run.createdAt))) >= leaseMs;
    await Promise.all(watched.filter(needsLook).map((run) => this.check(run)));
  }

  private async check(run: StoredRun): Promise<void> {
    const { runs, policy } = this.parts;
    const evidence = await consultJournal(() => policy.limitedFleet(), run, JOURNAL_DEADLINE_MS);
    const isOpen = evidence.journal === 'found' && !isFinished(evidence.run.state);
    const { wasOpen } = this.looks.get(run.id) ?? {};
    this.looks.set(run.id, { at: Date.now(), wasOpen: isOpen });
    // A worker that is still at the run puts Redis right by itself, before the next look.
    if (isOpen && !wasOpen) return;
    await runs.change(run.id, (now) => {
      const known = evidenceFor(now, run, evidence);
      return isWaiting(now) && hasExpired(now) ? expireRun(now, known) : followJournal(now, known);
    });
  }

  private readable({ values, skipped }: Opened<StoredRun>): StoredRun[] {
    for (const { key, reason } of skipped) {
      if (!this.reported.has(key)) this.parts.log.warn({ run: key, reason }, 'Skipped a stored run');
      this.reported.add(key);
    }
    return values;
  }
}
