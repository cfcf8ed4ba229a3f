import { setTimeout as sleep } from 'node:timers/promises';
import { DelayedError, type Job, type Queue } from 'bullmq';
import { remember } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import type { Database } from '../../platform/redis/database.js';
import { openQueue } from '../../platform/redis/queues.js';
import type { KnownDrift } from './scan.js';
import type { Schedule } from './schedule.js';

export type ReportJob =
  /** `asked` comes from `report now`, and posts even when a quiet report would not. */
  | { report: string; asked?: boolean; failures?: number }
  /** A terminal has the bot check a new report, since only the bot can reach Slack. */
  | { admit: Schedule };

export interface ScanJob {
  cluster: string;
  scope: string;
  known?: KnownDrift;
}

export interface ReportQueues {
  reports: Queue<ReportJob>;
  scans: Queue<ScanJob>;
}

export const [REPORT_QUEUE, SCAN_QUEUE] = ['reports', 'scans'];
const POLL_MS = 200;
const UNCOLLECTED = { age: 3600 };

const opened = new WeakMap<Database, ReportQueues>();

export function reportQueues(database: Database): ReportQueues {
  return remember(opened, database, () => ({
    reports: openQueue<ReportJob>(REPORT_QUEUE, database),
    scans: openQueue<ScanJob>(SCAN_QUEUE, database),
  }));
}

/** Has any worker do a job, and gives its result: undefined if none came in time. */
export async function delegate<Result>(
  queue: Queue,
  data: ReportJob | ScanJob,
  patienceMs: number,
  signal?: AbortSignal,
): Promise<Result | undefined> {
  const { id } = await queue.add('delegated', data, { removeOnComplete: UNCOLLECTED, removeOnFail: UNCOLLECTED });
  try {
    for (const end = Date.now() + patienceMs; Date.now() < end; await sleep(POLL_MS, undefined, { signal })) {
      const job = await queue.getJob(id!);
      if (job?.finishedOn && job.failedReason) throw new KedgeError('rejected', job.failedReason);
      if (!job || job.finishedOn) return job?.returnvalue as Result | undefined;
    }
    return undefined;
  } finally {
    await queue.remove(id!);
  }
}

/** Hands a job back to its queue without counting a failure. */
export async function putOff(job: Job, token: string | undefined, delayMs: number): Promise<never> {
  await job.moveToDelayed(Date.now() + delayMs, token);
  throw new DelayedError();
}
