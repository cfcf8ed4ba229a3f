import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from './errors.js';

/** The work that goes on in the background, so that a shutdown can wait for it. */
export class Tasks {
  private readonly running = new Set<Promise<void>>();
  private readonly stopping = new AbortController();

  constructor(private readonly log: Logger) {}

  get stopSignal(): AbortSignal {
    return this.stopping.signal;
  }

  /** `work` must not reject. */
  async track(work: Promise<void>): Promise<void> {
    this.running.add(work);
    await work.finally(() => this.running.delete(work));
  }

  /** Now, and then `intervalMs` after each end. A failure is logged once, until it changes or clears. */
  repeat(name: string, intervalMs: number, work: () => Promise<void>): void {
    const { signal } = this.stopping;
    const loop = async (): Promise<void> => {
      for (
        let last: string | undefined;
        !signal.aborted;
        await sleep(intervalMs, undefined, { signal }).catch(() => {})
      ) {
        const reason = await work().then(() => undefined, messageOf);
        if (reason && reason !== last) this.log.warn({ task: name, reason }, 'A background task failed');
        last = reason;
      }
    };
    void this.track(loop());
  }

  async finish(): Promise<void> {
    this.stopping.abort();
    while (this.running.size > 0) await Promise.all(this.running);
  }
}
