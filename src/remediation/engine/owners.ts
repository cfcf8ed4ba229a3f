import { objectName } from '../../analysis/health/workload.js';
import { dig, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { isKind, type ObjectRef, refOf } from '../../model/manifest/object-ref.js';
import { otherOwner, type ReleaseName, releaseOf } from '../../model/release/marks.js';
import { trackedBy } from '../../model/release/tracking.js';
import type { Cluster } from '../../platform/kube/cluster.js';

/** What workloads make, and a release's runbook may name although no record lists it. */
export const OWNED_KINDS = [
  { apiVersion: 'v1', kind: 'Pod' },
  { apiVersion: 'v1', kind: 'PersistentVolumeClaim' },
  { apiVersion: 'batch/v1', kind: 'Job' },
] as const;

const STATEFUL_SETS = { apiVersion: 'apps/v1', kind: 'StatefulSet', plural: 'statefulsets', namespaced: true };

/** Owner references can form a circle. */
const MOST_GENERATIONS = 6;

export function isOwnedKind(ref: ObjectRef): boolean {
  return OWNED_KINDS.some(({ apiVersion, kind }) => ref.apiVersion === apiVersion && ref.kind === kind);
}

/**
 * Each line of owners above an object, the object itself first. A line ends at the first object that `isEnd`, or that
 * has no owner. Labels count for nothing, since selectors overlap.
 */
export async function ownerChains(
  cluster: Cluster,
  live: JsonObject,
  isEnd: (object: JsonObject) => boolean,
  generations: number = MOST_GENERATIONS,
): Promise<JsonObject[][]> {
  const owners = generations === 0 || isEnd(live) ? [] : await ownersOf(cluster, live);
  if (owners.length === 0) return [[live]];
  const above = await Promise.all(owners.map((owner) => ownerChains(cluster, owner, isEnd, generations - 1)));
  return above.flat().map((chain) => [live, ...chain]);
}

async function ownersOf(cluster: Cluster, live: JsonObject): Promise<JsonObject[]> {
  const ref = refOf(live);
  const references = listAt(live, 'metadata', 'ownerReferences');
  const controller = references.filter((reference) => dig(reference, 'controller') === true);
  const named = await Promise.all(
    (controller.length > 0 ? controller : references).map(async (reference) => {
      const [apiVersion = '', kind = '', name = ''] = ['apiVersion', 'kind', 'name'].map((key) =>
        textAt(reference, key),
      );
      if (!(await cluster.discovery.resource(apiVersion, kind))) return [];
      const owner = await cluster.get({ apiVersion, kind, name, namespace: ref.namespace });
      return owner && textAt(owner, 'metadata', 'uid') === textAt(reference, 'uid') ? [owner] : [];
    }),
  );
  // By default a StatefulSet's claim has no owner reference. Its name is all that ties it to its pod.
  const sets = isKind(ref, 'PersistentVolumeClaim')
    ? await cluster.list(STATEFUL_SETS, { namespace: ref.namespace })
    : [];
  return [...named.flat(), ...sets.filter((set) => isNamedBy(set, ref))];
}

/** Whether a StatefulSet gives this name to one of its pods, or to one of their claims. */
export function isNamedBy(statefulSet: JsonObject, { kind, name }: Pick<ObjectRef, 'kind' | 'name'>): boolean {
  const stem = /^(.+)-(0|[1-9]\d*)$/.exec(name)?.[1];
  if (kind === 'Pod') return stem === objectName(statefulSet);
  return (
    kind === 'PersistentVolumeClaim' &&
    listAt(statefulSet, 'spec', 'volumeClaimTemplates').some(
      (template) => stem === `${objectName(template)}-${objectName(statefulSet)}`,
    )
  );
}

/** A ReplicaSet only has copies of its Deployment's annotations. */
export function isMarkedByRelease(live: JsonObject): boolean {
  return !isKind(refOf(live), 'ReplicaSet', 'apps') && !!(releaseOf(live) ?? trackedBy(live));
}

/** The release that Helm's or Argo CD's marks give the object to, unless either gives it to `own`. */
export function otherReleaseOf(live: JsonObject, own: ReleaseName): string | undefined {
  if (!isMarkedByRelease(live)) return undefined;
  const [other, application] = [otherOwner(live, own), trackedBy(live)?.name];
  if (application === own.name || (releaseOf(live) && !other)) return undefined;
  return other ? `${other.namespace}/${other.name}` : application;
}

/** The other release that a pod, a claim or a Job belongs to, itself or through its owners. It needs no record. */
export async function readOtherRelease(
  cluster: Cluster,
  live: JsonObject,
  own: ReleaseName,
): Promise<string | undefined> {
  const chains = await ownerChains(cluster, live, isMarkedByRelease);
  return chains.map((chain) => otherReleaseOf(chain.at(-1)!, own)).find(Boolean);
}
