import type { Path } from '../manifest/field-path.js';
import { child, type JsonObject, type Value } from '../manifest/json.js';
import { compareObject, isHarmless } from '../schema/compare.js';
import type { Shape } from '../schema/shape.js';
import { managersAt, type ManagerEntry, fieldOwnersOf, standsFor } from './managed-fields.js';
import {
  type OwnershipChange,
  type OwnedFields,
  ownedFieldsOf,
  INTERIM_MANAGER,
  isSameManager,
  keysOf,
  type FieldKey,
  restrictOwnedFields,
} from './ownership-change.js';

/** Who should own the written fields: `entry`, for those that `body` has. */
export interface NewManager {
  entry: ManagerEntry;
  body: JsonObject;
}

export interface OwnershipTransfer {
  /** Undefined for an object that is being created. */
  before: JsonObject | undefined;
  /** The dry run's answer. */
  after: JsonObject;
  shape: Shape;
  manager: NewManager;
  edited: readonly Path[];
  /** Where the new manager also takes over fields that already hold its value. */
  alsoTransferred: readonly Path[];
}

/** Works out the ownership that a server-side apply by the new manager would have left, for these fields alone. */
export function planOwnershipTransfer({
  before,
  after,
  shape,
  manager,
  edited,
  alsoTransferred,
}: OwnershipTransfer): OwnershipChange {
  const [old, fresh] = [ownedFieldsOf(before), ownedFieldsOf(after)];
  const present = new Set(fresh.flatMap(({ members }) => members));
  const under = (owners: readonly { keys: string[] }[]): FieldKey[] => {
    // Without its closing bracket, a member's JSON is the start of all that lie within it.
    const prefixes = owners.map(({ keys }) => JSON.stringify(keys).slice(0, -1));
    return [...present].filter((field) => prefixes.some((prefix) => field.startsWith(prefix)));
  };

  const rewritten = new Set(under(edited.flatMap((path) => managersAt(after, path)).filter(({ exact }) => exact)));
  const touched = new Set([
    ...under([...edited, ...alsoTransferred].flatMap((path) => managersAt(after, path))),
    ...fresh.flatMap(({ entry, members }) => (entry.manager === INTERIM_MANAGER ? members : [])),
    ...old.flatMap(({ members }) => members).filter((field) => !present.has(field)),
  ]);
  const foreign = foreignMembers(old, after, shape, manager);
  const containers = containersAmong(present);
  const transferred = new Set(
    [...touched].filter(
      (field) =>
        present.has(field) &&
        !containers.has(field) &&
        hasField(manager.body, keysOf(field)) &&
        (rewritten.has(field) || !foreign.has(field)),
    ),
  );
  const stays = (field: FieldKey): boolean =>
    touched.has(field) && present.has(field) && !transferred.has(field) && !rewritten.has(field);
  return {
    before: restrictOwnedFields(old, (field) => touched.has(field)),
    after: [...restrictOwnedFields(old, stays), { entry: manager.entry, members: [...transferred] }],
  };
}

/** Someone else's value stays theirs, also where it shares a list or map that is owned as one piece. */
function foreignMembers(
  owners: readonly OwnedFields[],
  after: JsonObject,
  shape: Shape,
  manager: NewManager,
): Set<FieldKey> {
  const ofOthers = new Set(
    owners.flatMap(({ entry, members }) => (isSameManager(entry, manager.entry) ? [] : members)),
  );
  return new Set(
    compareObject(manager.body, after, shape)
      .filter((difference) => !isHarmless(difference) && difference.kind !== 'removed')
      .flatMap(({ path }) => fieldOwnersOf(after, path).map(({ keys }) => JSON.stringify(keys)))
      .filter((field) => ofOthers.has(field)),
  );
}

/** An apply owns fields and list items, but not the maps and lists around them. */
function containersAmong(members: ReadonlySet<FieldKey>): Set<FieldKey> {
  const parents = [...members].map(keysOf).flatMap((keys) => keys.map((_, depth) => keys.slice(0, depth)));
  return new Set(parents.filter((keys) => keys.at(-1)?.startsWith('f:')).map((keys) => JSON.stringify(keys)));
}

/** Whether the keys of a `fieldsV1` member lead to something in `value`. */
export function hasField(value: Value, [key, ...rest]: string[]): boolean {
  if (key === undefined || value === undefined) return value !== undefined;
  if (key.startsWith('f:')) return hasField(child(value, key.slice(2)), rest);
  return Array.isArray(value) && value.some((item) => standsFor(key, item) && hasField(item, rest));
}
