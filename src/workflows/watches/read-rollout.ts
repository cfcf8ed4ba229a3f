import { MINUTE_MS, type WorkloadHealth } from '../../analysis/health/health.js';
import { readHealth } from '../../analysis/health/read-health.js';
import { judgeStatus } from '../../analysis/health/status.js';
import {
  conditionOf,
  isTerminating,
  isWorkload,
  podTemplateOf,
  runsToCompletion,
  statusLags,
} from '../../analysis/health/workload.js';
import { hasCode, KedgeError } from '../../base/errors.js';
import { managersOf } from '../../model/field-ownership/managed-fields.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { type JsonObject, listAt, same, textAt } from '../../model/manifest/json.js';
import { formatObject, objectIn, refOf } from '../../model/manifest/object-ref.js';
import type { Masker } from '../../model/masking/masker.js';
import { OptionalReads } from '../../platform/kube/optional-reads.js';
import { hasEnded, hooksFor, instancesOf } from '../../sources/helm/hooks.js';
import { readLive } from '../../sources/helm/live-objects.js';
import { operationOf } from '../../sources/helm/operation.js';
import { isPending } from '../../sources/helm/record-ref.js';
import type { Release } from '../../sources/helm/release.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';

export interface RolloutWorkload {
  /** `Kind/name`. */
  name: string;
  health: WorkloadHealth;
  /** What the deploy has done to it. A new workload has a new `template`. */
  change: 'template' | 'spec' | 'none';
  /** A hook that is running. */
  isHook?: boolean;
}

/** One look at the workloads of a release's newest revision. */
export interface Rollout {
  workloads: RolloutWorkload[];
  /** The names of those that should keep running, and do not exist. */
  missing: string[];
  /** Why some could not be read. */
  unread: KedgeError[];
  /** For a pending revision: another object is not ready, and `helm --wait` may be waiting for that. */
  hasUnreadyObject: boolean;
}

export interface RolloutSubject {
  release: Release;
  newest: ParsedRevision;
  /** The last revision that took effect before the deploy. */
  before: ParsedRevision | undefined;
  masker: Masker;
}

/** It reads pods only where a workload's status calls for it. A CronJob's runs are no part of a deploy. */
export async function readRollout(subject: RolloutSubject, now: Date): Promise<Rollout> {
  const { release, newest, masker } = subject;
  const { cluster, namespace } = release;
  const isUnfinished = isPending(release.newest.status);
  const rollsOut = ({ ref }: ManifestObject): boolean => isWorkload(ref) && ref.kind !== 'CronJob';
  const options = { masker, now, optional: new OptionalReads() };
  const look = async (live: JsonObject): Promise<Pick<RolloutWorkload, 'name' | 'health'>> => {
    const { verdict, progress, wanted, ready } = judgeStatus(live, now);
    const ref = refOf(live);
    // Until its controller has seen the change, the last template's pods pass for the new one's.
    const state = statusLags(live) ? 'under-way' : verdict;
    const health =
      state === 'needs-look'
        ? await readHealth(cluster, live, options)
        : { ref, state, progress, wanted, serving: ready, problems: [] };
    return { name: formatObject(ref, namespace), health };
  };

  const [objects, hooks] = await Promise.all([
    readLive(cluster, namespace, newest.objects.filter(rollsOut)),
    isUnfinished ? readRunningHooks(subject) : [],
  ]);
  const unread = objects.flatMap(({ problem }) => problem ?? []);
  const outage = unread.find((problem) => hasCode(problem, 'unreachable'));
  if (outage) throw outage;
  const workloads: RolloutWorkload[] = await Promise.all([
    ...objects.flatMap(({ live, recorded }) =>
      live && !isTerminating(live)
        ? [look(live).then((seen) => ({ ...seen, change: changeOf(recorded, live, subject) }))]
        : [],
    ),
    ...hooks.map(async (live) => ({ ...(await look(live)), change: 'none' as const, isHook: true })),
  ]);

  const isQuiet = workloads.every(({ health }) => health.state === 'ready');
  const mayHaveStalled = isUnfinished && isQuiet && now.getTime() - release.newest.createdAt > MINUTE_MS / 2;
  const others = mayHaveStalled
    ? await readLive(
        cluster,
        namespace,
        newest.objects.filter((each) => !rollsOut(each)),
      )
    : [];
  // A task that has ended may have been cleaned up.
  const missing = objects
    .filter(
      ({ live, problem, recorded }) => !problem && (!live || isTerminating(live)) && !runsToCompletion(recorded.body),
    )
    .map(({ ref }) => formatObject(ref, namespace));
  return { workloads, missing, unread, hasUnreadyObject: others.some(({ live }) => live && isUnready(live)) };
}

async function readRunningHooks({ release, newest: { revision } }: RolloutSubject): Promise<JsonObject[]> {
  const tasks = hooksFor(revision, operationOf(revision))
    .flatMap((hook) => revision.objectsOfHook(hook))
    .filter(({ ref }) => isWorkload(ref) && ['Job', 'Pod'].includes(ref.kind));
  const optional = new OptionalReads();
  const read = (hook: ManifestObject): Promise<JsonObject[] | undefined> =>
    optional.read(instancesOf(release.cluster, hook, release.namespace), 'get jobs', 'follow a hook');
  return (await Promise.all(tasks.map(read))).flatMap((lives) => lives ?? []).filter((live) => !hasEnded(live));
}

function changeOf(
  { ref, body }: ManifestObject,
  live: JsonObject,
  { release, before }: RolloutSubject,
): RolloutWorkload['change'] {
  const { status, createdAt } = release.newest;
  // Helm runs its first hooks before it writes any object.
  const isWritten = managersOf(live).some(
    ({ time, subresource }) => !subresource && Date.parse(time ?? '') >= createdAt,
  );
  if (isPending(status) && !isWritten) return 'none';
  const earlier = before && objectIn(before.objects, ref, release.namespace)?.body;
  if (!earlier || !same(podTemplateOf(earlier), podTemplateOf(body))) return 'template';
  return same(earlier.spec, body.spec) ? 'none' : 'spec';
}

/** What Helm 3 waits for besides pods, and the conditions by which Helm 4 judges any resource. */
function isUnready(live: JsonObject): boolean {
  if (live.kind === 'PersistentVolumeClaim') return textAt(live, 'status', 'phase') !== 'Bound';
  if (live.kind === 'Service' && textAt(live, 'spec', 'type') === 'LoadBalancer')
    return listAt(live, 'status', 'loadBalancer', 'ingress').length === 0;
  const isNotReady = listAt(live, 'status', 'conditions').some(
    (condition) => textAt(condition, 'type') === 'Ready' && textAt(condition, 'status') !== 'True',
  );
  return isNotReady || statusLags(live) || conditionOf(live, 'Reconciling', 'True') !== undefined;
}
