import { setMaxListeners } from 'node:events';
import { type Job, UnrecoverableError } from 'bullmq';
import { attempt } from '../../base/errors.js';
import { startWorker } from '../../platform/redis/queues.js';
import type { Messenger } from '../../platform/slack-api/messenger.js';
import { describeFailure } from '../../platform/slack-api/refusals.js';
import { pauseAfter } from '../../platform/slack-api/retry.js';
import { type Admission, type AdmissionParts, admitReport } from './admit-report.js';
import { putOff, REPORT_QUEUE, type ReportJob } from './queues.js';
import { ReportSender } from './report-sender.js';
import { type ScanWorkerParts, startScanWorker } from './scan-worker.js';
import { type TickParts, workOnTick } from './tick.js';

const REPORTS_AT_ONCE = 16;
const WAIT_MS = 500;

export interface ReportWorkerParts extends TickParts, AdmissionParts, Omit<ScanWorkerParts, 'policy'> {
  messenger: Messenger;
}

/** Scans and posts. It gives the way to stop, which leaves unfinished jobs to other workers. */
export function startReportWorkers(parts: ReportWorkerParts): () => Promise<unknown> {
  const { database, reports, messenger, leaseMs, log } = parts;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const sender = new ReportSender(messenger, reports, log);
  const work = async (job: Job<ReportJob>, token?: string): Promise<Admission | void> => {
    if ('admit' in job.data) {
      const answer = await attempt(admitReport(parts, job.data.admit));
      if (Array.isArray(answer)) return { warnings: answer };
      return { problem: { code: answer.code, message: answer.message, hint: answer.hint } };
    }
    const { report, asked = false, failures = 0 } = job.data;
    const dueAt = job.opts.prevMillis ?? job.timestamp;
    const tick = { id: `${job.id}:${dueAt}`, report, dueAt, asked };
    const done = await database
      .withLock(`report:${report}`, leaseMs, (lockLost) => {
        const stop = AbortSignal.any([signal, lockLost]);
        setMaxListeners(0, stop);
        return workOnTick(parts, sender, tick, stop);
      })
      .catch(async (error: unknown) => {
        if (signal.aborted) return undefined;
        const pauseMs = pauseAfter(error, failures + 1, 'report');
        const reason = describeFailure(error);
        if (pauseMs === undefined) {
          await sender.giveUp(report, tick.id, reason);
          throw new UnrecoverableError(`Gave up on report ${report}: ${reason}`);
        }
        log.warn({ report, reason, pauseMs }, 'A report is put off');
        await job.updateData({ report, asked, failures: failures + 1 });
        return putOff(job, token, pauseMs);
      });
    if (!done) await putOff(job, token, WAIT_MS);
  };
  const stops = [
    startWorker(REPORT_QUEUE, work, { url: database.url, concurrency: REPORTS_AT_ONCE, leaseMs, log }),
    startScanWorker(parts, signal),
  ];
  return () => {
    stopping.abort();
    return Promise.all(stops.map((stop) => stop()));
  };
}
