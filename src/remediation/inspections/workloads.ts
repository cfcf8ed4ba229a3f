import type { WorkloadHealth } from '../../analysis/health/health.js';
import { onlyReads } from '../../analysis/health/makers.js';
import { readHealth } from '../../analysis/health/read-health.js';
import { SnapshotReader } from '../../analysis/health/read-snapshot.js';
import { createdAt, hasPodEnded, isPodReady, isWorkload, objectName } from '../../analysis/health/workload.js';
import { uniqueBy } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { groupOf, identityOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { addressOf } from '../../model/run/run.js';
import { note, paragraph, type Block } from '../../model/view/view.js';
import { objectParameter } from '../engine/parameters.js';
import type { InspectedTarget } from './inspection.js';
import { InspectionReads } from './reads.js';

const JOBS_READ = 2;

export const inspectedObject = objectParameter
  .optional()
  .describe("One object, such as a workload or one of its pods. Default: the runbook's whole target.");

/** A workload as it is now. */
export interface InspectedWorkload {
  /** `Kind/name`. */
  name: string;
  ref: ObjectRef;
  /** Undefined when it is not in the cluster. */
  live?: JsonObject;
  health?: WorkloadHealth;
  /** Those that do not work first, then the newest. Undefined when pods may not be listed. */
  pods?: JsonObject[];
}

/** The object that the step names, or else all of the target's. */
export async function inspectedRefs(target: InspectedTarget, object: string | undefined): Promise<ObjectRef[]> {
  if (object !== undefined || target.target.object) return [(await target.object(object)).ref];
  const home = target.target.name.namespace;
  const refs = (await target.recordedObjects()).map(({ ref }) => ({ ...ref, namespace: ref.namespace ?? home }));
  return uniqueBy(
    refs.filter(({ name }) => name !== ''),
    identityOf,
  );
}

/** The worst first. */
export async function inspectWorkloads(
  reads: InspectionReads,
  refs: readonly ObjectRef[],
): Promise<InspectedWorkload[]> {
  const read = await Promise.all(
    refs.filter(isWorkload).map((ref) => reads.try(inspectWorkload(reads, ref), reads.target.name(ref))),
  );
  const rank = ({ health }: InspectedWorkload): number =>
    health ? ['failing', 'under-way', 'unobserved', 'ready'].indexOf(health.state) : 0.5;
  return read.filter((each) => each !== undefined).sort((a, b) => rank(a) - rank(b));
}

async function inspectWorkload({ target, optional, now }: InspectionReads, ref: ObjectRef): Promise<InspectedWorkload> {
  const { cluster, masker } = target;
  const name = target.name(ref);
  const live = await cluster.get(ref);
  if (!live) return { name, ref };
  masker.learnObjects([live]);
  const health = await readHealth(cluster, live, { masker, optional, now });
  const pods =
    ref.kind === 'CronJob'
      ? await podsOfLastRuns(new SnapshotReader(cluster, optional, ref.namespace!), live)
      : health.pods && [...health.pods.current, ...health.pods.old, ...health.pods.terminating];
  masker.learnObjects(pods ?? []);
  const troubled = new Set(health.problems.flatMap((problem) => problem.pods));
  const rank = (pod: JsonObject): number =>
    troubled.has(objectName(pod)) ? 0 : isPodReady(pod) || hasPodEnded(pod) ? 2 : 1;
  return { name, ref, live, health, pods: pods?.toSorted((a, b) => rank(a) - rank(b) || createdAt(b) - createdAt(a)) };
}

/** A CronJob's health leaves out the runs that succeeded, whose logs people do ask for. */
async function podsOfLastRuns(reader: SnapshotReader, cronJob: JsonObject): Promise<JsonObject[] | undefined> {
  const { children } = await reader.snapshot(cronJob);
  const jobs = children?.toSorted((a, b) => createdAt(b) - createdAt(a)).slice(0, JOBS_READ);
  const runs = await Promise.all(jobs?.map((job) => reader.snapshot(job)) ?? []);
  return jobs && runs.every(({ pods }) => pods) ? runs.flatMap(({ pods }) => pods!) : undefined;
}

/** Says where there are no pods to look at, and where there may be pods that Kedge does not find. */
export function describePodless(target: InspectedTarget, refs: readonly ObjectRef[]): Block[] {
  const isCustom = ({ apiVersion }: ObjectRef): boolean => /\.(?<!\bk8s\.)[^.]+$/.test(groupOf(apiVersion));
  const makers = refs.filter((ref) => isCustom(ref) && !onlyReads(ref)).map((ref) => target.name(ref));
  const subject = refs.length === 1 ? `${target.name(refs[0]!)} is` : `${addressOf(target.target.name)} has`;
  return [
    ...(refs.some(isWorkload)
      ? []
      : [paragraph(`${subject} no Deployment, StatefulSet, DaemonSet, Job, CronJob or Pod.`)]),
    ...(makers.length > 0 ? [note(`Not checked: any pods that a controller makes for ${listOf(makers, 3)}.`)] : []),
  ];
}
