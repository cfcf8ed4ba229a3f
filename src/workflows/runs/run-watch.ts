import { attempt } from '../../base/errors.js';
import { asSentence } from '../../base/words.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { restoreStart } from './journal-transitions.js';
import type { RunChange } from './run-change.js';
import type { RunStore } from './run-store.js';

const POLL_MS = 1000;

/** A worker's link to the stored run while it executes it. It hears of a cancel, and mends a Redis that has gone back. */
export class RunWatch {
  private readonly cancelled = new AbortController();
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly runs: RunStore,
    private readonly started: StoredRun,
  ) {
    this.notice(started);
    this.timer = setInterval(() => void attempt(this.refresh()), POLL_MS);
  }

  /** Its reason says who cancelled the run, and why. */
  get cancel(): AbortSignal {
    return this.cancelled.signal;
  }

  async change(decide: (run: StoredRun) => RunChange | undefined): Promise<void> {
    await this.refresh();
    // A worker that has stalled must not write the end of its stage into a later one.
    const isCurrent = (run: StoredRun): boolean => run.stage === this.started.stage;
    this.notice(await this.runs.change(this.started.id, (run) => (isCurrent(run) ? decide(run) : undefined)));
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async refresh(): Promise<void> {
    this.notice(await this.runs.change(this.started.id, (run) => restoreStart(run, this.started)));
  }

  private notice({ cancelRequest }: StoredRun): void {
    if (!cancelRequest) return;
    const { person, reason } = cancelRequest;
    this.cancelled.abort(asSentence(`${person.name} cancelled the run${reason ? `: ${reason}` : ''}`));
  }
}
