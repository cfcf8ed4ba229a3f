import { type FieldOwner, type ManagerEntry, fieldOwnersOf } from '../../model/field-ownership/managed-fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Difference } from '../../model/schema/compare.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';

/** One object's two sides. */
export interface Sides {
  object: LiveObject;
  live: JsonObject;
  /** As the server would store it. */
  recorded: JsonObject;
  /** Helm's entries in `managedFields`. */
  helm: ManagerEntry[];
}

/** What the cluster shows about one difference. */
export interface Evidence extends Sides {
  difference: Difference;
  /** Nobody owns a field's absence, or a list's order. */
  owners: FieldOwner[];
  /** The owners who are not Helm. */
  others: FieldOwner[];
}

export function gatherEvidence(sides: Sides, difference: Difference): Evidence {
  const { kind, path } = difference;
  const owners = kind === 'removed' || kind === 'reordered' ? [] : fieldOwnersOf(sides.live, path);
  return { ...sides, difference, owners, others: owners.filter(({ entry }) => !sides.helm.includes(entry)) };
}
