import { DelayedError, type Queue } from 'bullmq';
import { startWorker } from '../../platform/redis/queues.js';
import { watchForLateUninstall } from './late-uninstall.js';
import type { RunStore } from './run-store.js';
import { expireRun, hasExpired } from './transitions.js';
import { type RunWorkerParts, workOnRun } from './work-on-run.js';

/** A job is only a nudge. Its id is the run's, and all else is read from the store. */
export interface RunJob {
  failures: number;
}

export const RUN_QUEUE = 'runs';
const RELEASES_AT_ONCE = 8;
const TRIES = 5;
const WAIT_MS = 500;

export async function enqueueRun(queue: Queue<RunJob>, id: string): Promise<void> {
  await queue.add('run', { failures: 0 }, { jobId: id });
}

/** Expires plans, and gives a job to each approved run that lost its own, as when a process died between the two. */
export async function sweepRuns(runs: RunStore, runQueue: Queue<RunJob>): Promise<void> {
  for (const run of await runs.open()) {
    if (run.state !== 'running' && hasExpired(run))
      await runs.change(run.id, (now) => (now.state === run.state ? expireRun(now) : undefined));
    else if (run.state !== 'awaiting-approval') await enqueueRun(runQueue, run.id);
  }
}

/** It gives the way to stop it: the write in flight finishes, and the rest is left in the journal for another worker. */
export function startRunWorker(parts: RunWorkerParts): () => Promise<void> {
  const { database, leaseMs, log } = parts;
  const stopping = new AbortController();
  const stop = startWorker<RunJob>(
    RUN_QUEUE,
    async (job, token) => {
      const { failures } = job.data;
      const next = await workOnRun(job.id!, { ...parts, shutdown: stopping.signal, isLastTry: failures + 1 >= TRIES });
      if (next === 'retry') await job.updateData({ failures: failures + 1 });
      const pauses = { wait: WAIT_MS, retry: 1000 * 2 ** failures };
      const pauseMs = next === 'done' ? await watchForLateUninstall(parts, job.id!) : pauses[next];
      if (pauseMs === undefined) return;
      await job.moveToDelayed(Date.now() + pauseMs, token);
      throw new DelayedError();
    },
    { url: database.url, concurrency: RELEASES_AT_ONCE, leaseMs, log },
  );
  return () => {
    stopping.abort();
    return stop();
  };
}
