import { setMaxListeners } from 'node:events';
import type { Job } from 'bullmq';
import type { Bot } from '../../app/server/wiring.js';
import { attempt } from '../../base/errors.js';
import { startWorker } from '../../platform/redis/queues.js';
import { type Admission, admitReport, clusterNames } from './admit-report.js';
import { putOff, REPORT_QUEUE, type ReportJob, reportQueues } from './queues.js';
import { ReportSender } from './report-sender.js';
import { startScanWorker } from './scan-worker.js';
import { offerConfig, syncSchedulers } from './schedulers.js';
import { workOnTick } from './tick.js';

const REPORTS_AT_ONCE = 16;
const WAIT_MS = 500;

/** Keeps the schedules in step and, in a worker, scans and posts. It gives the way to stop, which leaves unfinished jobs to other workers. */
export async function startReports(bot: Bot, isWorker: boolean): Promise<() => Promise<unknown>> {
  const { store, metrics, tasks, leaseMs, log } = bot;
  const { reports, scans } = reportQueues(store.database);
  metrics.queues.push(reports, scans);
  metrics.latestScans = () => store.reports.latest();
  const startedAt = Date.now();
  // First, so that a tick that is waiting goes by this config and not by the last.
  await attempt(offerConfig(bot, clusterNames(bot), startedAt));
  tasks.repeat('schedule reports', leaseMs / 3, async () => {
    await offerConfig(bot, clusterNames(bot), startedAt);
    await syncSchedulers(store);
  });
  if (!isWorker) return async () => {};

  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const sender = new ReportSender(bot, signal);
  const work = async (job: Job<ReportJob>, token?: string): Promise<Admission | void> => {
    if ('admit' in job.data) {
      const problem = await attempt(admitReport(bot, job.data.admit));
      return { problem: problem ? { code: problem.code, message: problem.message, hint: problem.hint } : undefined };
    }
    const { report, asked = false } = job.data;
    const dueAt = job.opts.prevMillis ?? job.timestamp;
    const tick = { id: `${job.id}:${dueAt}`, report, dueAt, asked };
    const done = await store.database
      .withLock(`report:${report}`, leaseMs, () => workOnTick(bot, sender, tick, signal))
      .catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
    if (!done) await putOff(job, token, WAIT_MS);
  };
  const stops = [
    startWorker(REPORT_QUEUE, work, { url: store.database.url, concurrency: REPORTS_AT_ONCE, leaseMs, log }),
    startScanWorker(bot, signal),
  ];
  return () => {
    stopping.abort();
    return Promise.all(stops.map((stop) => stop()));
  };
}
