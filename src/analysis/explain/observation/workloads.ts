import { remember } from '../../../base/collections.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatObject, identityOf } from '../../../model/manifest/object-ref.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import type { WorkloadHealth } from '../../health/health.js';
import { readHealth } from '../../health/read-health.js';
import { judgeStatus } from '../../health/status.js';
import { isTerminating, isWorkload } from '../../health/workload.js';
import type { PlacedConclusion } from './diagnosis.js';
import type { AnyObservation } from './observation.js';
import type { Observer } from './observer.js';

/** One of a release's workloads. `health` rests on its status alone, unless that called for a look. */
export interface ObservedWorkload extends Pick<LiveObject, 'ref' | 'shape'> {
  live: JsonObject;
  /** `Kind/name`. */
  name: string;
  health: WorkloadHealth;
  /** Its status called for a look, and its pods may not be listed. */
  isUnread: boolean;
}

/** How far "no findings" goes for one workload. */
export interface WorkloadCoverage {
  /** `namespace/name`. */
  release: string;
  object: string;
  /** `idle` wants no ready pod: it is scaled to 0, or is a task that is complete, suspended or on schedule. */
  state: 'ready' | 'idle' | 'under-way' | 'failing' | 'unobserved' | 'unread';
  progress: string;
  /** What is amiss, but may still pass. */
  symptom?: string;
}

const observed = new WeakMap<AnyObservation, ObservedWorkload[]>();

/** A release that was asked about by name is looked at whatever its statuses say. In a wider scope, they decide. */
export async function observeWorkloads(
  seen: AnyObservation,
  { cluster, optional, scope }: Observer,
  objects: readonly LiveObject[],
): Promise<ObservedWorkload[]> {
  const { masker, now, release } = seen;
  const workloads = new Map<string, LiveObject>();
  for (const object of objects)
    if (isWorkload(object.ref) && object.live && !isTerminating(object.live))
      remember(workloads, identityOf(object.ref), () => object);
  const result = await Promise.all(
    [...workloads.values()].map(async ({ ref, shape, live = {} }): Promise<ObservedWorkload> => {
      const { verdict, progress, wanted, ready } = judgeStatus(live, now);
      const health: WorkloadHealth =
        verdict === 'needs-look' || scope.single
          ? await readHealth(cluster, live, { masker, optional, now, logs: true })
          : { ref, state: verdict, progress, wanted, serving: ready, problems: [] };
      const isUnread = verdict === 'needs-look' && !health.pods;
      return { ref, shape, live, name: formatObject(ref, release.namespace), health, isUnread };
    }),
  );
  observed.set(seen, result);
  return result;
}

/** Of the workloads that `observeWorkloads` has seen. It reads nothing. */
export function workloadCoverage(
  observations: readonly AnyObservation[],
  conclusions: readonly PlacedConclusion[] = [],
): WorkloadCoverage[] {
  // What may still pass is a failure all the same, once Helm has given up on it.
  const failing = conclusions.filter(({ code }) => code === 'workload-failing');
  const hasFinding = (seen: AnyObservation, name: string): boolean =>
    failing.some(({ about, subject }) => about === seen && subject === name);
  return observations.flatMap((seen) =>
    (observed.get(seen) ?? []).map(({ name, health, isUnread }): WorkloadCoverage => ({
      release: seen.release.label,
      object: name,
      state:
        health.state === 'failing' || hasFinding(seen, name) ? 'failing' : isUnread ? 'unread' : coveredState(health),
      progress: health.progress,
      symptom: health.problems[0]?.summary,
    })),
  );
}

function coveredState({ state, wanted, problems }: WorkloadHealth): WorkloadCoverage['state'] {
  if (state !== 'ready' || wanted > 0) return state;
  // A CronJob whose last run failed has shown nothing yet, even with a new template.
  return problems.length > 0 ? 'under-way' : 'idle';
}

/** It has no finding, and has not shown that it works. */
export function isUnconfirmed({ state }: WorkloadCoverage): boolean {
  return state === 'under-way' || state === 'unread';
}
