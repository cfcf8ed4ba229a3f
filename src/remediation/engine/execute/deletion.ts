import { attempt, hasCode, KedgeError } from '../../../base/errors.js';
import { helmEntries } from '../../../model/field-ownership/managers.js';
import {
  INTERIM_MANAGER,
  ownedFieldsOf,
  type OwnershipChange,
  restrictOwnedFields,
} from '../../../model/field-ownership/ownership-change.js';
import { setField } from '../../../model/manifest/fields.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import { groupOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { withoutChurn } from '../../../model/schema/churn.js';
import type { Cluster, Propagation } from '../../../platform/kube/cluster.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import type { Deletion } from '../plan.js';
import { patchOwnership, uidOf } from './live-writes.js';

/**
 * Helm's ownership of a field that does not exist. An apply that changes no value would leave the object's
 * resourceVersion as it is; this one it must drop, and that fails a deletion that is still in flight.
 */
const DELETION_GUARD = JSON.stringify(['f:metadata', 'f:annotations', 'f:kedge-deleting']);

/** By API group, the kinds that hold no data beyond the object itself, so that a copy is as good as the original. */
const REPLACEABLE: Record<string, string[]> = {
  '': ['ConfigMap', 'Secret', 'Service'],
  apps: ['Deployment', 'DaemonSet'],
  autoscaling: ['HorizontalPodAutoscaler'],
  'networking.k8s.io': ['Ingress', 'NetworkPolicy'],
  policy: ['PodDisruptionBudget'],
};

/**
 * With a `guard`, the deletion lands only if the object has not been written since that passed.
 * It gives the object as it was, if the server confirmed that this call deleted it.
 */
export function applyDeletion(
  cluster: Cluster,
  { ref, uid, propagation }: Omit<Deletion, 'verb'> & { propagation?: Propagation },
  guard?: () => Promise<void>,
): Promise<JsonObject | undefined> {
  return retryWrite(async () => {
    const live = await cluster.get(ref);
    if (!live || uidOf(live) !== uid) return undefined;
    const resourceVersion =
      guard && textAt(await guardDeletion(cluster, ref, live, guard), 'metadata', 'resourceVersion');
    const answer = await attempt(cluster.delete(ref, { uid, resourceVersion }, { propagation }));
    if (hasCode(answer, 'not-found')) return undefined;
    if (answer instanceof KedgeError) throw answer;
    return live;
  });
}

/** Creates a copy of what the run deleted, never what a record says: nobody approved that. False if it will not do. */
export async function replaceDeleted(cluster: Cluster, ref: ObjectRef, deleted: JsonObject): Promise<boolean> {
  return !!REPLACEABLE[groupOf(ref.apiVersion)]?.includes(ref.kind) && createCopy(cluster, ref, deleted);
}

/** Creates a deleted object again, with its field managers. False if the server refuses. */
export async function createCopy(cluster: Cluster, ref: ObjectRef, deleted: JsonObject): Promise<boolean> {
  const body = setField(withoutChurn(deleted), { path: ['metadata', 'uid'] });
  const claims = {
    before: [],
    after: restrictOwnedFields(ownedFieldsOf(deleted), (member) => member !== DELETION_GUARD),
  };
  const created = await attempt(cluster.create(ref, body, { manager: INTERIM_MANAGER }));
  if (created instanceof KedgeError) return false;
  await retryWrite(async () => {
    const live = await cluster.get(ref);
    if (live && uidOf(live) === uidOf(created)) await patchOwnership(cluster, ref, live, claims);
  });
  return true;
}

/** Takes the guard away, which also fails a deletion that is still in flight. */
export function recallDeletion(cluster: Cluster, ref: ObjectRef): Promise<void> {
  return retryWrite(async () => {
    const live = await cluster.get(ref);
    const before = restrictOwnedFields(ownedFieldsOf(live), (member) => member === DELETION_GUARD);
    if (live && before.length > 0) await patchOwnership(cluster, ref, live, { before, after: [] });
  });
}

async function guardDeletion(
  cluster: Cluster,
  ref: ObjectRef,
  live: JsonObject,
  guard: () => Promise<void>,
): Promise<JsonObject> {
  await guard();
  const entry = helmEntries(live, Infinity).find(({ operation }) => operation === 'Apply');
  if (!entry) return live;
  const claims: OwnershipChange = { before: [], after: [{ entry, members: [DELETION_GUARD] }] };
  // The plan's dry run proved only that the object may be deleted, not that it may be patched.
  const guarded = await patchOwnership(cluster, ref, live, claims).catch((error: unknown) => {
    if (hasCode(error, 'forbidden', 'rejected')) return live;
    throw error;
  });
  await guard();
  return guarded;
}
