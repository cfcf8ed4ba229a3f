import type { JsonObject } from '../manifest/json.js';
import type { ObjectRef } from '../manifest/object-ref.js';
import { type HelmWriter, managerEntry } from './new-manager.js';
import {
  type FieldKey,
  isSameManager,
  type OwnedFields,
  ownedFieldsOf,
  type OwnershipChange,
  restrictOwnedFields,
} from './ownership-change.js';

/** Leaves `won` with Helm alone, and takes `released` from their owners without giving them to anyone. */
export function transferToHelm(
  { manager, serverSide }: HelmWriter,
  { ref, live }: { ref: ObjectRef; live: JsonObject },
  at: Date,
  won: readonly FieldKey[],
  released: readonly OwnedFields[] = [],
): OwnershipChange {
  const entry = managerEntry(manager, serverSide ? 'Apply' : 'Update', ref, at);
  const touched = new Set([...won, ...released.flatMap(({ members }) => members)]);
  const before = restrictOwnedFields(ownedFieldsOf(live), (field) => touched.has(field));
  const staying = before.filter((owner) => !released.some((other) => isSameManager(other.entry, owner.entry)));
  return {
    before,
    after: [...restrictOwnedFields(staying, (field) => !won.includes(field)), { entry, members: [...won] }],
  };
}
