import type { ManifestObject } from '../manifest/documents.js';
import type { JsonObject } from '../manifest/json.js';
import type { ObjectRef } from '../manifest/object-ref.js';
import { releaseOf } from '../release/marks.js';
import type { ManagerEntry } from './managed-fields.js';
import { helmEntries } from './managers.js';

/** How a release's next upgrade will write, and under which manager's name. */
export interface HelmWriter {
  serverSide: boolean;
  manager: string;
  deployedAt: number;
}

export function managerEntry(
  manager: string,
  operation: ManagerEntry['operation'],
  { apiVersion }: ObjectRef,
  at: Date = new Date(),
): ManagerEntry {
  return { manager, operation, apiVersion, fieldsType: 'FieldsV1', time: at.toISOString().replace(/\.\d+/, '') };
}

/** The managedFields entry that should own what Kedge writes to this object. `override` departs from the record. */
export function newManagerEntry(
  helm: HelmWriter | undefined,
  { ref, live, recorded }: { ref: ObjectRef; live: JsonObject | undefined; recorded: ManifestObject | undefined },
  override: boolean,
): ManagerEntry {
  const own = live && (recorded || releaseOf(live)) ? helmEntries(live, helm?.deployedAt ?? Infinity) : [];
  const applied = own.find(({ operation }) => operation === 'Apply');
  if (!helm || !recorded) return applied ?? managerEntry('kedge', 'Update', ref);
  if (helm.serverSide) return managerEntry((applied ?? own[0])?.manager ?? helm.manager, 'Apply', ref);
  // A client-side upgrade meets no conflicts, so a departure from the record can bear its writer's name.
  return managerEntry(override ? 'kedge' : (own[0]?.manager ?? helm.manager), 'Update', ref);
}
