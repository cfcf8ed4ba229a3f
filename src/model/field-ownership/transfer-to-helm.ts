import type { Planner } from '../../remediation/engine/plan/planner.js';
import type { Subject } from '../../remediation/engine/target-reader.js';
import type { JsonObject } from '../manifest/json.js';
import type { ManagerEntry } from './managed-fields.js';
import {
  type ClaimsWrite,
  type Holder,
  holdersOf,
  isSameManager,
  type Member,
  restrictHolders,
} from './ownership-change.js';

/** Leaves `won` with Helm alone, and takes `released` from their holders without giving them to anyone. */
export function claimsForHelm(
  planner: Planner,
  { ref, live }: Subject & { live: JsonObject },
  won: readonly Member[],
  released: readonly Holder[] = [],
): ClaimsWrite {
  const { manager, serverSide } = planner.helm!;
  const entry: ManagerEntry = {
    manager,
    operation: serverSide ? 'Apply' : 'Update',
    apiVersion: ref.apiVersion,
    fieldsType: 'FieldsV1',
    time: planner.plannedAt.toISOString().replace(/\.\d+/, ''),
  };
  const touched = new Set([...won, ...released.flatMap(({ members }) => members)]);
  const before = restrictHolders(holdersOf(live), (member) => touched.has(member));
  const staying = before.filter((holder) => !released.some((other) => isSameManager(other.entry, holder.entry)));
  return {
    before,
    after: [...restrictHolders(staying, (member) => !won.includes(member)), { entry, members: [...won] }],
  };
}
