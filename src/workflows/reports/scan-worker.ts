import { once } from 'node:events';
import type { Logger } from 'pino';
import { remember } from '../../base/collections.js';
import { attempt, describeError, KedgeError } from '../../base/errors.js';
import { parseSpan } from '../../base/words.js';
import type { Config } from '../../platform/config/config.js';
import { Cluster, Connection } from '../../platform/kube/cluster.js';
import type { Database } from '../../platform/redis/database.js';
import { startWorker } from '../../platform/redis/queues.js';
import type { Policy } from '../access/policy.js';
import { delegate, putOff, reportQueues, SCAN_QUEUE, type ScanJob } from './queues.js';
import { failedScan, type Scan } from './scan.js';
import { scanCluster } from './scan-cluster.js';

const CLUSTERS_AT_ONCE = 8;
/** How long a scan may wait for a free worker. */
const QUEUE_MS = 10 * 60_000;

export interface ScanWorkerParts {
  config: Config;
  policy: Pick<Policy, 'limitedFleet'>;
  database: Database;
  /** It gives the function that stops the clock. */
  timeScan(cluster: string): () => void;
  leaseMs: number;
  log: Logger;
}

function scanTimeout(config: Config, cluster: string): string {
  return config.clusters[cluster]?.scanTimeout ?? '2m';
}

/** Has any worker scan the cluster. Whatever goes wrong there is an unchecked cluster, not a lost report. */
export async function requestScan(
  { config, database }: Pick<ScanWorkerParts, 'config' | 'database'>,
  job: ScanJob,
  signal: AbortSignal,
): Promise<Scan> {
  const patience = QUEUE_MS + parseSpan(scanTimeout(config, job.cluster))!;
  const scan = await attempt(delegate<Scan>(reportQueues(database).scans, job, patience, signal));
  if (scan instanceof KedgeError)
    return failedScan(
      job.cluster,
      job.scope,
      "The scan failed because of a fault in Kedge. The bot's log has the details.",
    );
  return scan ?? failedScan(job.cluster, job.scope, 'No worker was free to scan it. Run more workers.');
}

export function startScanWorker(parts: ScanWorkerParts, stopping: AbortSignal): () => Promise<void> {
  const { config, policy, database, timeScan, leaseMs, log } = parts;
  // A connection has a few slots, and a fix must not wait behind a scan for one.
  const connections = new Map<string, Connection>();
  const scan = async ({ cluster: name, scope, known }: ScanJob, signal: AbortSignal): Promise<Scan> => {
    const { context, access } = await policy.limitedFleet().member(name).open();
    const callMs = parseSpan(config.clusters[name]?.timeout ?? '');
    const connection = remember(connections, name, () => new Connection(context, callMs));
    return scanCluster(
      new Cluster(name, connection, { access, readOnly: true }).with({ signal }),
      scope,
      config,
      known,
    );
  };

  return startWorker<ScanJob>(
    SCAN_QUEUE,
    async (job, token) => {
      const { cluster, scope } = job.data;
      const timeout = scanTimeout(config, cluster);
      const cut = new AbortController();
      const abort = (): void => cut.abort();
      const timer = setTimeout(abort, parseSpan(timeout));
      stopping.addEventListener('abort', abort);
      const stopClock = timeScan(cluster);
      // Discovery and credential plugins do not heed the signal, so the deadline is also raced.
      const result = await Promise.race([
        once(cut.signal, 'abort').then(() => {}),
        attempt(scan(job.data, cut.signal)),
      ]).finally(() => {
        clearTimeout(timer);
        stopping.removeEventListener('abort', abort);
      });
      if (stopping.aborted) return putOff(job, token, 0);
      stopClock();
      if (result instanceof KedgeError) return failedScan(cluster, scope, describeError(result));
      return (
        result ??
        failedScan(
          cluster,
          scope,
          `The scan did not finish within ${timeout}. To allow more time, raise scanTimeout in Kedge's config.`,
        )
      );
    },
    { url: database.url, concurrency: CLUSTERS_AT_ONCE, leaseMs, log },
  );
}
