import { type JsonObject, objectAt, type Value } from '../manifest/json.js';
import { type ManagerEntry, managersOf } from './managed-fields.js';

/**
 * Kedge patches under this manager, and then hands each claim to its rightful holder. A claim
 * left with anyone but Helm's own entry would fail the next server-side upgrade.
 */
export const INTERIM_MANAGER = 'kedge-repair';

/** One member of a `fieldsV1` set: the JSON of the keys that lead to it. */
export type Member = string;

export interface Holder {
  /** Without `fieldsV1`. */
  entry: ManagerEntry;
  members: Member[];
}

/** Who holds the members that a write touches, before it and after. */
export interface ClaimsWrite {
  before: Holder[];
  after: Holder[];
}

export function keysOf(member: Member): string[] {
  return JSON.parse(member) as string[];
}

export function holdersOf(object: Value): Holder[] {
  const membersOf = (node: JsonObject, keys: string[]): Member[] =>
    Object.keys(node).length === 0 && keys.length > 0
      ? [JSON.stringify(keys)]
      : Object.keys(node).flatMap((key) => membersOf(objectAt(node, key), key === '.' ? keys : [...keys, key]));
  return managersOf(object).map(({ fieldsV1 = {}, ...entry }) => ({
    entry: entry as ManagerEntry,
    members: membersOf(fieldsV1, []),
  }));
}

/** The holders with only the members to `keep`. One that is left with none goes. */
export function restrictHolders(holders: readonly Holder[], keep: (member: Member) => boolean): Holder[] {
  return holders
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

export function invertClaims({ before, after }: ClaimsWrite): ClaimsWrite {
  return { before: after, after: before };
}

/** The manager that is to hold claims of this write as a server-side apply would leave them. */
export function applierOf({ after }: ClaimsWrite): ManagerEntry | undefined {
  return after.findLast(({ entry, members }) => entry.operation === 'Apply' && !entry.subresource && members.length > 0)
    ?.entry;
}

/** Whether everyone holds in `result` what they held in `object`, apart from the members that the write touches. */
export function keepsOtherClaims(object: JsonObject, result: JsonObject, claims: ClaimsWrite): boolean {
  const touched = touchedBy(claims);
  const [before, after] = [object, result].map((each) =>
    fingerprint(restrictHolders(holdersOf(each), (member) => !touched.has(member))),
  );
  return before === after;
}

/** The object's managedFields with the claims handed over, or undefined if they already are. */
export function settleClaims(object: JsonObject, claims: ClaimsWrite): ManagerEntry[] | undefined {
  const current = holdersOf(object);
  // A server that tracks no managers for an object must not be made to start with a few. But a write can end the
  // last claim, and a first apply would find every field held by `before-first-apply`.
  const tracked = [...claims.before, ...claims.after.filter(({ entry }) => entry.operation === 'Apply')];
  if (current.length === 0 && tracked.every(({ members }) => members.length === 0)) return undefined;
  const touched = touchedBy(claims);
  const settled = current
    .filter(({ entry }) => entry.manager !== INTERIM_MANAGER)
    .map(({ entry, members }) => ({ entry, members: members.filter((member) => !touched.has(member)) }));
  for (const { entry, members } of claims.after) {
    const holder = settled.find((candidate) => isSameManager(candidate.entry, entry));
    if (holder) holder.members.push(...members);
    else settled.push({ entry, members: [...members] });
  }
  const holders = settled.filter(({ members }) => members.length > 0);
  if (fingerprint(holders) === fingerprint(current)) return undefined;
  // An empty list means "leave as is"; one empty entry clears it.
  return holders.length === 0
    ? [{} as ManagerEntry]
    : holders.map(({ entry, members }) => ({ ...entry, fieldsV1: toFieldSet(members) }));
}

function touchedBy({ before, after }: ClaimsWrite): Set<Member> {
  return new Set([...before, ...after].flatMap(({ members }) => members));
}

/** The server orders the entries by time, so their order is no part of it. */
function fingerprint(holders: Holder[]): string {
  return holders
    .map(({ entry, members }) => JSON.stringify([entry.manager, entry.operation, members.toSorted()]))
    .sort()
    .join();
}

function toFieldSet(members: Member[]): JsonObject {
  const root: JsonObject = {};
  const nodes = members.map((member) => keysOf(member).reduce((node, key) => (node[key] ??= {}) as JsonObject, root));
  for (const node of nodes) if (Object.keys(node).length > 0) node['.'] = {};
  return root;
}
