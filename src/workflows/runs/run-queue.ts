import { DelayedError, type Job, type Queue } from 'bullmq';
import { startWorker } from '../../platform/redis/queues.js';
import { backOff } from '../../platform/slack-api/retry.js';
import { watchForLateUninstall } from './late-uninstall.js';
import { storeUndos } from './undone.js';
import { type Next, type RunWorkerParts, workOnRun } from './work-on-run.js';

/** A job is only a nudge. Its id is the run's, and all else is read from the store. */
export interface RunJob {
  /** How often the cluster has failed. */
  failures: number;
  /** How often Slack could not say whether the run's people still have their rights. */
  slackFailures?: number;
}

export const RUN_QUEUE = 'runs';
const RELEASES_AT_ONCE = 8;
const TRIES = 5;
const WAIT_MS = 500;

export async function enqueueRun(queue: Queue<RunJob>, id: string): Promise<void> {
  await queue.add('run', { failures: 0 }, { jobId: id });
}

/** It gives the way to stop it: the write in flight finishes, and the rest is left in the journal for another worker. */
export function startRunWorker(parts: RunWorkerParts): () => Promise<void> {
  const { database, leaseMs, log } = parts;
  const stopping = new AbortController();
  const stop = startWorker<RunJob>(
    RUN_QUEUE,
    async (job, token) => {
      const isLastTry = job.data.failures + 1 >= TRIES;
      const next = await workOnRun(job.id!, { ...parts, shutdown: stopping.signal, isLastTry });
      const pauseMs = await pauseBefore(next, job, parts);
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

/** Undefined ends the job. */
async function pauseBefore(next: Next, job: Job<RunJob>, parts: RunWorkerParts): Promise<number | undefined> {
  const { failures, slackFailures = 0 } = job.data;
  if (next === 'done') {
    // As part of the job, so that it survives a restart.
    const run = await parts.runs.get(job.id!);
    if (run) await storeUndos(parts.runs, parts.policy.limitedFleet(), run);
    return watchForLateUninstall(parts, job.id!);
  }
  if (next === 'wait') return WAIT_MS;
  if (next === 'retry') {
    await job.updateData({ ...job.data, failures: failures + 1 });
    return 1000 * 2 ** failures;
  }
  // The run's expiry is the end of these tries.
  const pauseMs = backOff(next.slackFailed, slackFailures + 1);
  parts.log.warn({ run: job.id, reason: next.slackFailed.message, pauseMs }, 'A run waits for Slack');
  await job.updateData({ ...job.data, slackFailures: slackFailures + 1 });
  return pauseMs;
}
