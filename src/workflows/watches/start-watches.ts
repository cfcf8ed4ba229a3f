import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import { FORMAT } from '../../base/stored-format.js';
import { Tasks } from '../../base/tasks.js';
import { clustersIn, parseScope } from '../../model/finding/report-scope.js';
import type { Config } from '../../platform/config/config.js';
import type { Database } from '../../platform/redis/database.js';
import type { Policy } from '../access/policy.js';
import { AnnouncementStore } from '../announcements/announcement-store.js';
import { ClusterWatch } from './cluster-watch.js';
import { WatchMetrics } from './watch-metrics.js';
import { type WatchStart, WatchStore } from './watch-store.js';

export interface WatchParts {
  config: Config;
  policy: Policy;
  database: Database;
  registry: Registry;
  leaseMs: number;
  log: Logger;
}

const TAKE_OVER_MS = 1000;

/** One worker at a time holds each watch on each cluster, and the others stand by. It gives the way to stop them. */
export function startWatches({ config, policy, database, registry, leaseMs, log }: WatchParts): () => Promise<void> {
  const tasks = new Tasks(log);
  const metrics = new WatchMetrics(registry);
  const shared = { config, policy, database, metrics, log, announcements: new AnnouncementStore(database) };
  // The cluster's times are whole seconds.
  const at = Math.floor(Date.now() / 1000) * 1000;

  for (const watch of config.watches) {
    const { name, scope } = watch;
    const clusters = clustersIn(scope, policy.clusterNames);
    if (clusters.length === 0) {
      log.error({ watch: name, scope, clusters: policy.clusterNames }, 'The scope of a watch names no cluster');
      const down = { isUp: () => ({ secret: false, configmap: false }), followed: () => 0 };
      metrics.held.set({ watch: name, cluster: parseScope(scope).cluster }, down);
    }
    for (const cluster of clusters) {
      const store = new WatchStore(database, `${name}:${cluster}`);
      const namespaces = [
        config.clusters[cluster]?.namespaces ?? null,
        policy.environmentOf(cluster).namespaces ?? null,
      ];
      const start: WatchStart = { format: FORMAT, scope, namespaces, at };
      const hold = async (lockLost: AbortSignal): Promise<void> => {
        const stored = await store.open(start);
        await new ClusterWatch({ ...shared, watch, cluster, store }, stored).run(
          anyAborted(lockLost, tasks.stopSignal),
        );
      };
      tasks.repeat(`watch ${name} on ${cluster}`, TAKE_OVER_MS, async () => {
        await database.withLock(`watch:${name}:${cluster}`, leaseMs, hold);
      });
    }
  }
  return () => tasks.finish();
}

function anyAborted(...signals: AbortSignal[]): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      for (const signal of signals) signal.removeEventListener('abort', end);
      resolve();
    };
    for (const signal of signals) signal.addEventListener('abort', end);
    if (signals.some(({ aborted }) => aborted)) end();
  });
}
