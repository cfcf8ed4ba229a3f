import type { Path } from '../manifest/field-path.js';
import { child, type JsonObject, type Value } from '../manifest/json.js';
import { compareObject, isHarmless } from '../schema/compare.js';
import type { Shape } from '../schema/shape.js';
import { claimsOn, type ManagerEntry, ownersOf, standsFor } from './managed-fields.js';
import {
  type ClaimsWrite,
  type Holder,
  holdersOf,
  INTERIM_MANAGER,
  isSameManager,
  keysOf,
  type Member,
  restrictHolders,
} from './ownership-change.js';

/** Who should hold the written fields: `entry`, for those that `body` has. */
export interface Heir {
  entry: ManagerEntry;
  body: JsonObject;
}

export interface HandOver {
  /** Undefined for an object that is being created. */
  before: JsonObject | undefined;
  /** The dry run's answer. */
  after: JsonObject;
  shape: Shape;
  heir: Heir;
  edited: readonly Path[];
  /** Where the heir also takes over fields that already hold its value. */
  claimed: readonly Path[];
}

/** Works out the claims that a server-side apply of the heir's own would have left, for these fields alone. */
export function planHandOver({ before, after, shape, heir, edited, claimed }: HandOver): ClaimsWrite {
  const [old, fresh] = [holdersOf(before), holdersOf(after)];
  const present = new Set(fresh.flatMap(({ members }) => members));
  const under = (claims: readonly { keys: string[] }[]): Member[] => {
    // Without its closing bracket, a member's JSON is the start of all that lie within it.
    const prefixes = claims.map(({ keys }) => JSON.stringify(keys).slice(0, -1));
    return [...present].filter((member) => prefixes.some((prefix) => member.startsWith(prefix)));
  };

  const rewritten = new Set(under(edited.flatMap((path) => claimsOn(after, path)).filter(({ exact }) => exact)));
  const touched = new Set([
    ...under([...edited, ...claimed].flatMap((path) => claimsOn(after, path))),
    ...fresh.flatMap(({ entry, members }) => (entry.manager === INTERIM_MANAGER ? members : [])),
    ...old.flatMap(({ members }) => members).filter((member) => !present.has(member)),
  ]);
  const foreign = foreignMembers(old, after, shape, heir);
  const containers = containersAmong(present);
  const inherited = new Set(
    [...touched].filter(
      (member) =>
        present.has(member) &&
        !containers.has(member) &&
        has(heir.body, keysOf(member)) &&
        (rewritten.has(member) || !foreign.has(member)),
    ),
  );
  const stays = (member: Member): boolean =>
    touched.has(member) && present.has(member) && !inherited.has(member) && !rewritten.has(member);
  return {
    before: restrictHolders(old, (member) => touched.has(member)),
    after: [...restrictHolders(old, stays), { entry: heir.entry, members: [...inherited] }],
  };
}

/** Someone else's value stays theirs, also where it shares a list or map that is owned as one piece. */
function foreignMembers(holders: readonly Holder[], after: JsonObject, shape: Shape, heir: Heir): Set<Member> {
  const ofOthers = new Set(holders.flatMap(({ entry, members }) => (isSameManager(entry, heir.entry) ? [] : members)));
  return new Set(
    compareObject(heir.body, after, shape)
      .filter((difference) => !isHarmless(difference) && difference.kind !== 'removed')
      .flatMap(({ path }) => ownersOf(after, path).map(({ keys }) => JSON.stringify(keys)))
      .filter((member) => ofOthers.has(member)),
  );
}

/** An apply claims fields and list items, but not the maps and lists around them. */
function containersAmong(members: ReadonlySet<Member>): Set<Member> {
  const parents = [...members].map(keysOf).flatMap((keys) => keys.map((_, depth) => keys.slice(0, depth)));
  return new Set(parents.filter((keys) => keys.at(-1)?.startsWith('f:')).map((keys) => JSON.stringify(keys)));
}

function has(value: Value, [key, ...rest]: string[]): boolean {
  if (key === undefined || value === undefined) return value !== undefined;
  if (key.startsWith('f:')) return has(child(value, key.slice(2)), rest);
  return Array.isArray(value) && value.some((item) => standsFor(key, item) && has(item, rest));
}
