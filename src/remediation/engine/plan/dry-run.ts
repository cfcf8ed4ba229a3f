import { hasCode, KedgeError, refusal } from '../../../base/errors.js';
import {
  type FieldKey,
  INTERIM_MANAGER,
  keysOf,
  managedFieldsAfter,
  ownedFieldsOf,
  type OwnershipChange,
  restrictOwnedFields,
} from '../../../model/field-ownership/ownership-change.js';
import { hasField, type NewManager, planOwnershipTransfer } from '../../../model/field-ownership/transfer.js';
import type { Path } from '../../../model/manifest/field-path.js';
import { covers, type FieldEdit, getField, setField } from '../../../model/manifest/fields.js';
import { type JsonObject, objectAt, textAt } from '../../../model/manifest/json.js';
import { formatObject, type ObjectRef, refOf } from '../../../model/manifest/object-ref.js';
import { withoutChurn, withoutPlaceholders } from '../../../model/schema/churn.js';
import type { Shape } from '../../../model/schema/shape.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { guardedPatch } from '../../../platform/kube/json-patch.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import { fieldWritesBetween, withFields } from '../field-writes.js';
import type { ControllerRequest, Creation, Deletion, Recreation, Update } from '../plan.js';
import { assertWithinReach, companionsOf } from './reach.js';

export interface UpdateRequest {
  ref: ObjectRef;
  shape: Shape;
  /** The object as the plan's earlier writes leave it. */
  current: JsonObject;
  /** As the cluster last gave it. */
  stored: JsonObject | undefined;
  earlier: readonly Update[];
  edits: readonly FieldEdit[];
  alsoTransferred: readonly Path[];
  /** Who gets the fields, or for an undo, the ownership to restore. */
  ownership: NewManager | OwnershipChange;
}

const dryRun = { dryRun: true, manager: INTERIM_MANAGER };

/** The write, and the object that it leaves. Undefined when it would change nothing. */
export async function dryRunUpdate(
  cluster: Cluster,
  request: UpdateRequest,
): Promise<{ write: Update; result: JsonObject } | undefined> {
  const { ref, shape, current, earlier, alsoTransferred, ownership } = request;
  const uid = textAt(current, 'metadata', 'uid')!;
  const edits = [...request.edits, ...companionsOf(request.edits, shape)];
  const tryOn = async (live: JsonObject | undefined): Promise<Record<'before' | 'sent' | 'answer', JsonObject>> => {
    if (!live || textAt(live, 'metadata', 'uid') !== uid)
      throw refusal(`${formatObject(ref)} was deleted while Kedge was planning.`, 'Plan again.');
    const before = earlier.reduce((object, { fields }) => withFields(object, fields), live);
    const sent = edits.reduce(setField, before);
    return { before, sent, answer: await explained(ref, cluster.patch(ref, 'json', guardedPatch(live, sent), dryRun)) };
  };
  // The patch is guarded, so it passes only if the object is still as it was read.
  const { before, sent, answer } = await tryOn(request.stored).catch(() =>
    retryWrite(async () => tryOn(await cluster.get(ref))),
  );
  const after = withoutPlaceholders(answer, sent, before);
  assertWithinReach(sent, after, edits, shape);

  const changed = fieldWritesBetween(withoutChurn(before), withoutChurn(after));
  const edited = edits.map(({ path }) => path);
  const base = earlier.length > 0 ? current : before;
  const claims =
    'entry' in ownership
      ? planOwnershipTransfer({ before: base, after, shape, manager: ownership, edited, alsoTransferred })
      : ownership;
  const managedFields = managedFieldsAfter(after, claims);
  // The dry run gives the fields of the earlier writes to the interim manager, which they will not leave it.
  if (changed.length === 0 && !managedFieldsAfter(earlier.length > 0 ? current : after, claims)) return undefined;
  // A field that only changes its owner is part of the plan too: it must still hold this value when it does.
  const kept = [...request.edits.map(({ path }) => path), ...alsoTransferred]
    .filter(
      (path) =>
        path.length > 0 &&
        !changed.some((field) => covers(path, field.path, before, after) || covers(field.path, path, before, after)),
    )
    .map((path) => ({ path, before: getField(before, path), after: getField(before, path) }));
  const result = managedFields ? setField(after, { path: ['metadata', 'managedFields'], value: managedFields }) : after;
  return { write: { verb: 'update', ref, uid, fields: [...changed, ...kept], claims }, result };
}

export async function dryRunCreation(
  cluster: Cluster,
  ref: ObjectRef,
  body: JsonObject,
  shape: Shape,
  newManager: NewManager,
  /** Where to do the dry run, under another name, when its own place will not do. */
  standIn?: Pick<ObjectRef, 'namespace'>,
): Promise<Creation> {
  const placed = setField(body, { path: ['metadata', 'namespace'], value: ref.namespace });
  const dryRunRef = standIn === undefined ? ref : { ...ref, ...standIn, name: 'kedge-dry-run' };
  const sent = {
    ...placed,
    metadata: { ...objectAt(placed, 'metadata'), name: dryRunRef.name, namespace: dryRunRef.namespace },
  } as JsonObject;
  const after = await explained(ref, cluster.create(dryRunRef, sent, dryRun));
  return {
    verb: 'create',
    ref,
    body: placed,
    claims: planOwnershipTransfer({
      before: undefined,
      after,
      shape,
      manager: newManager,
      edited: [],
      alsoTransferred: [],
    }),
  };
}

/** The old object holds the name, so the new one is tried under another. */
export async function dryRunRecreation(
  cluster: Cluster,
  { ref, live, shape }: { ref: ObjectRef; live: JsonObject; shape: Shape },
  body: JsonObject,
  newManager: NewManager,
  how: Pick<Recreation, 'propagation' | 'timeoutMs'>,
): Promise<Recreation> {
  const { uid } = await dryRunDeletion(cluster, ref, live);
  const creation = await dryRunCreation(cluster, ref, body, shape, newManager, { namespace: ref.namespace });
  // An apply drops an unowned key together with its map, so what is carried over keeps its owner.
  const isCarried = (field: FieldKey): boolean =>
    hasField(body, keysOf(field)) && !hasField(newManager.body, keysOf(field));
  const others = restrictOwnedFields(ownedFieldsOf(live), isCarried).filter(
    ({ entry }) => entry.manager !== newManager.entry.manager,
  );
  const claims = { before: [], after: [...others, ...creation.claims.after] };
  return { ...creation, ...how, claims, verb: 'recreate', uid, previous: setField(live, { path: ['status'] }) };
}

export async function dryRunRequest(
  cluster: Cluster,
  live: JsonObject,
  request: Pick<ControllerRequest, 'edits' | 'busyAt'>,
): Promise<ControllerRequest> {
  const ref = refOf(live);
  await retryWrite(async () => {
    const now = (await cluster.get(ref)) ?? live;
    await explained(ref, cluster.patch(ref, 'json', guardedPatch(now, request.edits.reduce(setField, now)), dryRun));
  });
  return { verb: 'request', ref, uid: textAt(live, 'metadata', 'uid')!, ...request };
}

export async function dryRunDeletion(cluster: Cluster, ref: ObjectRef, live: JsonObject): Promise<Deletion> {
  const uid = textAt(live, 'metadata', 'uid')!;
  await explained(ref, cluster.delete(ref, { uid }, dryRun));
  return { verb: 'delete', ref, uid };
}

async function explained<T>(ref: ObjectRef, answer: Promise<T>): Promise<T> {
  try {
    return await answer;
  } catch (error) {
    if (!hasCode(error, 'rejected')) throw error;
    throw new KedgeError(
      'rejected',
      `The server rejects this change to ${formatObject(ref, ref.namespace)}: ${error.message}`,
      {
        hint: 'Nothing was written. Fields that depend on each other must change together, and an immutable one cannot change.',
      },
    );
  }
}
