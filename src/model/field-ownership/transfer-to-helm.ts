import type { Planner } from '../../remediation/engine/plan/planner.js';
import type { TargetObject } from '../../remediation/engine/target-reader.js';
import type { JsonObject } from '../manifest/json.js';
import type { ManagerEntry } from './managed-fields.js';
import {
  type OwnershipChange,
  type OwnedFields,
  ownedFieldsOf,
  isSameManager,
  type FieldKey,
  restrictOwnedFields,
} from './ownership-change.js';

/** Leaves `won` with Helm alone, and takes `released` from their holders without giving them to anyone. */
export function transferToHelm(
  planner: Planner,
  { ref, live }: TargetObject & { live: JsonObject },
  won: readonly FieldKey[],
  released: readonly OwnedFields[] = [],
): OwnershipChange {
  const { manager, serverSide } = planner.helm!;
  const entry: ManagerEntry = {
    manager,
    operation: serverSide ? 'Apply' : 'Update',
    apiVersion: ref.apiVersion,
    fieldsType: 'FieldsV1',
    time: planner.plannedAt.toISOString().replace(/\.\d+/, ''),
  };
  const touched = new Set([...won, ...released.flatMap(({ members }) => members)]);
  const before = restrictOwnedFields(ownedFieldsOf(live), (field) => touched.has(field));
  const staying = before.filter((owner) => !released.some((other) => isSameManager(other.entry, owner.entry)));
  return {
    before,
    after: [...restrictOwnedFields(staying, (field) => !won.includes(field)), { entry, members: [...won] }],
  };
}
