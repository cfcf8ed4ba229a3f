import type { Queue } from 'bullmq';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Database } from '../../platform/redis/database.js';
import { currentFindings, type LatestScan } from '../../workflows/reports/latest.js';

/** What `/metrics` serves. Counters and histograms count this process's own work. */
export class Metrics {
  readonly registry = new Registry();

  readonly runs = new Counter({
    name: 'kedge_runs_total',
    help: 'Runs that ended, by runbook and outcome.',
    labelNames: ['runbook', 'outcome'],
    registers: [this.registry],
  });

  readonly scanSeconds = new Histogram({
    name: 'kedge_scan_duration_seconds',
    help: 'Time to scan one cluster for a report.',
    labelNames: ['cluster'],
    buckets: [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300],
    registers: [this.registry],
  });

  constructor(
    /** The queues whose depth is reported. */
    queues: readonly Pick<Queue, 'name' | 'getJobCounts'>[],
    /** From Redis, so that every replica gives the same figures. */
    latestScans: () => Promise<LatestScan[]>,
    database: Pick<Database, 'assertWritable'>,
  ) {
    collectDefaultMetrics({ register: this.registry });
    new Gauge({
      name: 'kedge_queue_depth',
      help: 'Jobs in each queue, by state.',
      labelNames: ['queue', 'state'],
      registers: [this.registry],
      async collect() {
        // With Redis down there is no figure, which is not the same as zero.
        const counts = await Promise.all(
          queues.map((queue) => queue.getJobCounts('waiting', 'active', 'delayed').catch(() => ({}))),
        );
        this.reset();
        counts.forEach((byState, index) => {
          for (const [state, jobs] of Object.entries(byState)) this.set({ queue: queues[index]!.name, state }, jobs);
        });
      },
    });
    new Gauge({
      name: 'kedge_redis_writable',
      help: '1 while Redis takes writes from this process. At 0, fixes and reports have stopped.',
      registers: [this.registry],
      async collect() {
        this.set(
          await database.assertWritable().then(
            () => 1,
            () => 0,
          ),
        );
      },
    });
    const scans = (): Promise<LatestScan[]> => latestScans().catch(() => []);
    new Gauge({
      name: 'kedge_findings',
      help: 'Findings of the latest report scans, snoozed ones included. An unchecked cluster keeps its last figures.',
      labelNames: ['cluster', 'code', 'severity'],
      registers: [this.registry],
      async collect() {
        const findings = currentFindings(await scans());
        this.reset();
        for (const { cluster, code, severity } of findings) this.inc({ cluster, code, severity });
      },
    });
    new Gauge({
      name: 'kedge_last_scan_timestamp_seconds',
      help: 'When a report last reached each cluster, or 0 if none has.',
      labelNames: ['cluster'],
      registers: [this.registry],
      async collect() {
        const times = (await scans()).map(({ cluster, reachedAt }) => ({
          cluster,
          ms: reachedAt ? Date.parse(reachedAt) : 0,
        }));
        this.reset();
        for (const { cluster, ms } of times.sort((a, b) => a.ms - b.ms)) this.set({ cluster }, ms / 1000);
      },
    });
  }
}
