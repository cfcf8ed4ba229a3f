import { unique } from '../../base/collections.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { OptionalReads } from '../../platform/kube/optional-reads.js';
import { type AssessOptions, assessWorkload } from './assess.js';
import { assessCronJob, tellingRuns } from './cron-runs.js';
import type { WorkloadHealth } from './health.js';
import { withLastLines } from './logs.js';
import { SnapshotReader } from './read-snapshot.js';
import { assessRemains, ofLastInstance } from './remains.js';

export interface HealthOptions extends AssessOptions {
  optional: OptionalReads;
  /** Adds the last lines of a crashed container's log, where the cluster's access allows. */
  logs?: boolean;
}

/** Looks at a workload's pods and events. `judgeStatus` says whether that is called for. */
export async function readHealth(cluster: Cluster, live: JsonObject, options: HealthOptions): Promise<WorkloadHealth> {
  const reader = new SnapshotReader(cluster, options.optional, textAt(live, 'metadata', 'namespace') ?? '');
  const snapshot = await reader.snapshot(live);
  const runs = live.kind === 'CronJob' ? tellingRuns(live, snapshot.children ?? []) : [];
  const ofRuns = await Promise.all(runs.map(async (job) => assessWorkload(await reader.snapshot(job), options)));
  const health = live.kind === 'CronJob' ? assessCronJob(snapshot, ofRuns, options) : assessWorkload(snapshot, options);
  return options.logs ? withLastLines(cluster, health, options) : health;
}

const LAST_PODS = 2;

/** What events and left-over pods say of a Job or Pod that has been deleted. Undefined when nothing is left. */
export async function readRemains(
  cluster: Cluster,
  ref: ObjectRef,
  options: HealthOptions,
): Promise<WorkloadHealth | undefined> {
  const reader = new SnapshotReader(cluster, options.optional, ref.namespace ?? '');
  const [all, pods = []] = await Promise.all([
    reader.events(ref.kind, ref.name),
    ref.kind === 'Job' ? reader.pods({ labelSelector: `job-name=${ref.name}` }) : [],
  ]);
  const own = ofLastInstance(all);
  const created = unique(own.flatMap(({ message }) => /^Created pod: ([\w.-]+)$/.exec(message)?.[1] ?? []));
  const ofPods = await Promise.all(created.slice(-LAST_PODS).map((name) => reader.events('Pod', name)));
  const health = assessRemains(ref, { pods, events: [...own, ...ofPods.flat()] }, options);
  return health && options.logs ? withLastLines(cluster, health, options) : health;
}
