import { type Processor, Queue, Worker } from 'bullmq';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { connectRedis, type Database, isFromReplica } from './database.js';

const prefix = 'kedge:queue';

/** It shares the store's connection, so adding a job fails at once while Redis is down. */
export function openQueue<Data>(name: string, { redis }: Database): Queue<Data> {
  const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
  const queue = new Queue<Data>(name, { connection: redis, prefix, skipWaitingForReady: true, defaultJobOptions });
  return queue.on('error', () => {});
}

export interface WorkerSettings {
  url: string;
  concurrency: number;
  /** A dead worker's job goes to another after about this long. */
  leaseMs: number;
  log: Logger;
}

/** It gives the way to stop it, which waits for the jobs in hand. */
export function startWorker<Data>(
  name: string,
  processor: Processor<Data>,
  settings: WorkerSettings,
): () => Promise<void> {
  const { url, concurrency, leaseMs, log } = settings;
  const connection = connectRedis(url, { maxRetriesPerRequest: null });
  // Redis rejects a fraction here, and no dead worker's job would ever be taken over.
  const stalledInterval = Math.ceil(leaseMs / 3);
  const lease = { lockDuration: leaseMs, stalledInterval, maxStalledCount: 100, runRetryDelay: 1000 };
  const worker = new Worker<Data>(name, processor, { connection, prefix, concurrency, ...lease });
  // A lost connection or a failover is reported elsewhere, and would be repeated here at every retry.
  worker.on('error', (error) =>
    log[error.name === 'ReplyError' && !isFromReplica(error) ? 'error' : 'debug'](
      { queue: name, reason: messageOf(error) },
      'Queue error',
    ),
  );
  worker.on('failed', (job, error) =>
    log.error({ queue: name, job: job?.id, reason: messageOf(error) }, 'A job failed'),
  );
  return async () => {
    await worker.close();
    connection.disconnect();
  };
}
