import { DelayedError, type Queue } from 'bullmq';
import type { Bot } from '../../app/server/wiring.js';
import { startWorker } from '../../platform/redis/queues.js';
import { watchForLateUninstall } from './late-uninstall.js';
import { expiry, hasExpired } from './transitions.js';
import { workOnRun } from './work-on-run.js';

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
export async function sweepRuns({ store, runQueue }: Bot): Promise<void> {
  for (const run of await store.runs.open()) {
    if (run.state !== 'running' && hasExpired(run))
      await store.runs.change(run.id, (now) => (now.state === run.state ? expiry(now) : undefined));
    else if (run.state !== 'awaiting-approval') await enqueueRun(runQueue, run.id);
  }
}

/** It gives the way to stop it: the write in flight finishes, and the rest is left in the journal for another worker. */
export function startRunWorker(bot: Bot): () => Promise<void> {
  const stopping = new AbortController();
  const stop = startWorker<RunJob>(
    RUN_QUEUE,
    async (job, token) => {
      const { failures } = job.data;
      const next = await workOnRun(job.id!, { bot, shutdown: stopping.signal, isLastTry: failures + 1 >= TRIES });
      if (next === 'retry') await job.updateData({ failures: failures + 1 });
      const pauses = { wait: WAIT_MS, retry: 1000 * 2 ** failures };
      const pauseMs = next === 'done' ? await watchForLateUninstall(bot, job.id!) : pauses[next];
      if (pauseMs === undefined) return;
      await job.moveToDelayed(Date.now() + pauseMs, token);
      throw new DelayedError();
    },
    { url: bot.store.database.url, concurrency: RELEASES_AT_ONCE, leaseMs: bot.leaseMs, log: bot.log },
  );
  return () => {
    stopping.abort();
    return stop();
  };
}
