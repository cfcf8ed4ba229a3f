import { isDeepStrictEqual } from 'node:util';
import { hasCode, KedgeError } from '../../../base/errors.js';
import { managersOf } from '../../../model/field-ownership/managed-fields.js';
import {
  applierOf,
  INTERIM_MANAGER,
  isSameManager,
  managedFieldsAfter,
  type OwnershipChange,
} from '../../../model/field-ownership/ownership-change.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { setField } from '../../../model/manifest/fields.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import { formatObject, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { releaseOf } from '../../../model/release/marks.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { guardedPatch, type PatchOperation } from '../../../platform/kube/json-patch.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import { type FieldWrite, holds, withFields } from '../field-writes.js';
import type { Creation, Recreation, Update } from '../plan.js';
import { createByApply, updateByApply } from './server-side-apply.js';

// Every function here looks before it writes, so repeating one is safe.

/** The cluster is no longer as the plan found it. `untouched` is true if this attempt sent no write. */
export class ClusterChanged extends KedgeError {
  constructor(
    message: string,
    readonly untouched: boolean = false,
  ) {
    super('refused', message);
  }
}

/** In a journal, for a Job that may or may not have been created. */
export const UNKNOWN_UID = 'unknown';

export const uidOf = (object: JsonObject | undefined): string | undefined => textAt(object, 'metadata', 'uid');

/** The live object, if it is still the one that the plan found. */
export async function getPlanned(
  cluster: Cluster,
  { ref, uid }: Pick<Update, 'ref' | 'uid'>,
  untouched: boolean,
): Promise<JsonObject> {
  const live = await cluster.get(ref);
  if (!live || uidOf(live) !== uid)
    throw new ClusterChanged(`${formatObject(ref)} was deleted after it was planned.`, untouched);
  return live;
}

export function isInterim(object: JsonObject): boolean {
  return managersOf(object).some(({ manager }) => manager === INTERIM_MANAGER);
}

/** For a creation whose answer never came. Only Helm writes the same marks, and the transaction notices Helm. */
export function looksCreatedBy({ body, claims }: Creation | Recreation, live: JsonObject): boolean {
  const applier = applierOf(claims);
  const isApplied = applier !== undefined && managersOf(live).some((entry) => isSameManager(entry, applier));
  return isInterim(live) || (isApplied && isDeepStrictEqual(releaseOf(live), releaseOf(body)));
}

/** Sets the values, and where one write can do both, their ownership. `patchOwnership` settles what is left. */
export async function writeFields(
  cluster: Cluster,
  ref: ObjectRef,
  live: JsonObject,
  fields: readonly FieldWrite[],
  claims: OwnershipChange,
): Promise<JsonObject> {
  const wanted = withFields(live, fields);
  return (
    (await updateByApply(cluster, ref, live, wanted, claims)) ??
    patchUnchanged(cluster, ref, live, guardedPatch(live, wanted), INTERIM_MANAGER)
  );
}

/** `guard`, with its verdict saying whether the attempt has sent a write. */
function guardUntouched(guard: () => Promise<void>, untouched: boolean): Promise<void> {
  return guard().catch((error: unknown) => {
    throw error instanceof ClusterChanged ? new ClusterChanged(error.message, untouched) : error;
  });
}

/** On an object that has changed or gone, a JSON patch can fail before its guards are looked at. That is a conflict too. */
export async function patchUnchanged(
  cluster: Cluster,
  ref: ObjectRef,
  live: JsonObject,
  patch: PatchOperation[],
  manager?: string,
): Promise<JsonObject> {
  try {
    return await cluster.patch(ref, 'json', patch, { manager });
  } catch (error) {
    if (!hasCode(error, 'rejected', 'not-found')) throw error;
    const [then, now] = [live, await cluster.get(ref)].map((object) => textAt(object, 'metadata', 'resourceVersion'));
    throw then === now ? error : new KedgeError('conflict', error.message);
  }
}

export async function patchOwnership(
  cluster: Cluster,
  ref: ObjectRef,
  live: JsonObject,
  claims: OwnershipChange,
): Promise<JsonObject> {
  const value = managedFieldsAfter(live, claims);
  if (!value) return live;
  // Replaced whole: the server sorts the entries, so their indexes mean nothing.
  const path = ['metadata', 'managedFields'];
  return patchUnchanged(cluster, ref, live, guardedPatch(setField(live, { path }), setField(live, { path, value })));
}

/** Retries while the touched fields still match. `guard` runs before each write. */
export function applyUpdate(
  cluster: Cluster,
  { ref, uid, fields, claims }: Update,
  guard: () => Promise<void>,
): Promise<void> {
  let untouched = true;
  return retryWrite(async () => {
    const found = await getPlanned(cluster, { ref, uid }, untouched);
    const pending = fields.filter(({ path, after }) => !holds(found, path, after));
    const moved = pending.find(({ path, before }) => !holds(found, path, before));
    if (moved)
      throw new ClusterChanged(
        `Someone changed ${formatObject(ref)} ${formatPath(moved.path)} after it was planned.`,
        untouched,
      );
    // After the read, and not beside it: then whatever Helm has written is seen by one or conflicts with the write.
    await guardUntouched(guard, untouched);
    untouched = false;
    const live = pending.length > 0 ? await writeFields(cluster, ref, found, pending, claims) : found;
    await patchOwnership(cluster, ref, live, claims);
  });
}

/** `created` must store the UID: after the ownership transfer, nothing else proves that the object is this run's. */
export function applyCreation(
  cluster: Cluster,
  write: Creation | Recreation,
  known: { uid: string | undefined; created(uid: string): Promise<void>; mayHaveGone?: boolean },
  guard: () => Promise<void>,
): Promise<void> {
  const { ref, body, claims } = write;
  let { uid } = known;
  let untouched = uid === undefined && write.verb === 'create';
  return retryWrite(async () => {
    let live = await cluster.get(ref);
    if (uid !== undefined && uidOf(live) !== uid)
      throw new ClusterChanged(`${formatObject(ref)} was deleted right after it was created.`);
    if (uid === undefined && !live && known.mayHaveGone) {
      await known.created(UNKNOWN_UID);
      throw new ClusterChanged(
        `The run was interrupted as it started ${formatObject(ref)}. That Job may have run and been cleared away since, so Kedge did not start it again.`,
      );
    }
    if (uid === undefined && live && !looksCreatedBy(write, live))
      throw new ClusterChanged(`Someone created ${formatObject(ref)} after it was planned.`, untouched);
    await guardUntouched(guard, untouched);
    untouched = false;
    // A re-created object keeps live values that the chart lacks, and an apply would make them Helm's to remove.
    if (write.verb === 'create') live ??= await createByApply(cluster, ref, body, claims);
    live ??= await cluster.create(ref, body, { manager: INTERIM_MANAGER });
    if (uid === undefined) await known.created((uid = uidOf(live)!));
    await patchOwnership(cluster, ref, live, claims);
  });
}
