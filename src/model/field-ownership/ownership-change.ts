import { type JsonObject, objectAt, type Value } from '../manifest/json.js';
import { type ManagerEntry, managersOf } from './managed-fields.js';

/**
 * Kedge patches under this manager, and then transfers each field to its rightful manager. A field
 * left with anyone but Helm's own entry would fail the next server-side upgrade.
 */
export const INTERIM_MANAGER = 'kedge-repair';

/** One field of a `fieldsV1` set: the JSON of the keys that lead to it. */
export type FieldKey = string;

export interface OwnedFields {
  /** Without `fieldsV1`. */
  entry: ManagerEntry;
  members: FieldKey[];
}

/** Who owns the fields that a write touches, before it and after. Journals store it, as `claims`. */
export interface OwnershipChange {
  before: OwnedFields[];
  after: OwnedFields[];
}

export function keysOf(field: FieldKey): string[] {
  return JSON.parse(field) as string[];
}

export function ownedFieldsOf(object: Value): OwnedFields[] {
  const membersOf = (node: JsonObject, keys: string[]): FieldKey[] =>
    Object.keys(node).length === 0 && keys.length > 0
      ? [JSON.stringify(keys)]
      : Object.keys(node).flatMap((key) => membersOf(objectAt(node, key), key === '.' ? keys : [...keys, key]));
  return managersOf(object).map(({ fieldsV1 = {}, ...entry }) => ({
    entry: entry as ManagerEntry,
    members: membersOf(fieldsV1, []),
  }));
}

/** The owners with only the fields to `keep`. One that is left with none goes. */
export function restrictOwnedFields(owners: readonly OwnedFields[], keep: (field: FieldKey) => boolean): OwnedFields[] {
  return owners
    .map(({ entry, members }) => ({ entry, members: members.filter(keep) }))
    .filter(({ members }) => members.length > 0);
}

export function isSameManager(left: ManagerEntry, right: ManagerEntry): boolean {
  return (
    left.manager === right.manager &&
    left.operation === right.operation &&
    left.subresource === right.subresource &&
    (left.operation === 'Apply' || left.apiVersion === right.apiVersion)
  );
}

export function invertOwnership({ before, after }: OwnershipChange): OwnershipChange {
  return { before: after, after: before };
}

/** The manager that is to own fields of this write as a server-side apply would leave them. */
export function applierOf({ after }: OwnershipChange): ManagerEntry | undefined {
  return after.findLast(({ entry, members }) => entry.operation === 'Apply' && !entry.subresource && members.length > 0)
    ?.entry;
}

/** Whether everyone holds in `result` what they held in `object`, apart from the fields that the write touches. */
export function keepsOtherOwners(object: JsonObject, result: JsonObject, change: OwnershipChange): boolean {
  const touched = touchedBy(change);
  const [before, after] = [object, result].map((each) =>
    fingerprint(restrictOwnedFields(ownedFieldsOf(each), (field) => !touched.has(field))),
  );
  return before === after;
}

/** The object's managedFields with the ownership transferred, or undefined if it already is. */
export function managedFieldsAfter(object: JsonObject, change: OwnershipChange): ManagerEntry[] | undefined {
  const current = ownedFieldsOf(object);
  // A server that tracks no managers for an object must not be made to start with a few. But a write can leave no
  // owned field, and a first apply would find every field held by `before-first-apply`.
  const tracked = [...change.before, ...change.after.filter(({ entry }) => entry.operation === 'Apply')];
  if (current.length === 0 && tracked.every(({ members }) => members.length === 0)) return undefined;
  const touched = touchedBy(change);
  const settled = current
    .filter(({ entry }) => entry.manager !== INTERIM_MANAGER)
    .map(({ entry, members }) => ({ entry, members: members.filter((field) => !touched.has(field)) }));
  for (const { entry, members } of change.after) {
    const owner = settled.find((candidate) => isSameManager(candidate.entry, entry));
    if (owner) owner.members.push(...members);
    else settled.push({ entry, members: [...members] });
  }
  const owners = settled.filter(({ members }) => members.length > 0);
  if (fingerprint(owners) === fingerprint(current)) return undefined;
  // An empty list means "leave as is"; one empty entry clears it.
  return owners.length === 0
    ? [{} as ManagerEntry]
    : owners.map(({ entry, members }) => ({ ...entry, fieldsV1: toFieldSet(members) }));
}

function touchedBy({ before, after }: OwnershipChange): Set<FieldKey> {
  return new Set([...before, ...after].flatMap(({ members }) => members));
}

/** The server orders the entries by time, so their order is no part of it. */
function fingerprint(owners: OwnedFields[]): string {
  return owners
    .map(({ entry, members }) => JSON.stringify([entry.manager, entry.operation, members.toSorted()]))
    .sort()
    .join();
}

function toFieldSet(members: FieldKey[]): JsonObject {
  const root: JsonObject = {};
  const nodes = members.map((field) => keysOf(field).reduce((node, key) => (node[key] ??= {}) as JsonObject, root));
  for (const node of nodes) if (Object.keys(node).length > 0) node['.'] = {};
  return root;
}
