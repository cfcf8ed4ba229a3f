import { type FieldOwner, fieldOwnersOf, type ManagerEntry } from '../../model/field-ownership/managed-fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { ReleaseName } from '../../model/release/marks.js';
import type { Difference } from '../../model/schema/compare.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';
import type { Autoscalers } from './autoscalers.js';
import type { FailedWrites } from './failed-writes.js';
import type { ObjectWriter } from './writer.js';

/** One object's two sides. */
export interface Sides {
  object: LiveObject;
  live: JsonObject;
  /** As the server would store it. */
  recorded: JsonObject;
  /** The deployer's entries in `managedFields`: Helm's, or Argo CD's. */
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

/** What the judge knows of an object's release. */
export interface DriftContext {
  release: ReleaseName;
  writer: ObjectWriter;
  autoscalers: Pick<Autoscalers, 'allowing'>;
  failedWrites: FailedWrites;
  /** All the release's objects. */
  neighbours: readonly LiveObject[];
  /** Also list server defaults and other spellings. They are many, so a scan leaves them out. */
  includeHarmless?: boolean;
}
