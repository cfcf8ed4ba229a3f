import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { lastKey, type Path } from '../../../model/manifest/field-path.js';
import { getField, itemKey } from '../../../model/manifest/fields.js';
import { child, isObject, type Json, keysOfEither, same, type Value } from '../../../model/manifest/json.js';
import { compareQuantities, sameQuantity } from '../../../model/schema/quantity.js';
import { type Complaint, pathOfField, placesLike } from './complaints.js';
import type { RefusedObject } from './refusal.js';

/** A field that only the live object has, and that is invalid beside the manifest's. */
export interface Clash {
  path: Path;
  /** The manifest's fields that it clashes with. */
  rivals: Path[];
  /** What must take the manifest's form. Removing one handler of a probe, say, would leave it with none. */
  repair: Path;
}

/** The fields that break a rule together. The manifest has the `own` ones. */
interface Parties {
  own: Path[];
  foreign: Path[];
  repair: Path;
}

const ONE_OF = /more than (1|one) |(only|exactly|at most) one |mutually exclusive/i;
const DEPENDS =
  /may not be (specified|used|set) (when|if|with)|may only be (used|set|specified) when|can ?not (be |set |specify )?both/i;
const ABOVE_LIMIT = /less than or equal to (\S+) limit/;

/** Whether it takes two fields to earn this complaint. */
export function isCombination({ type, reason }: Complaint): boolean {
  return type === 'Duplicate value' || [ONE_OF, DEPENDS, ABOVE_LIMIT].some((pattern) => pattern.test(reason));
}

/** Undefined when the manifest earns the complaint without the live object's help. */
export function findClashes(complaint: Complaint, target: RefusedObject): Clash[] | undefined {
  const path = pathOfField(complaint.field);
  const resource = ABOVE_LIMIT.exec(complaint.reason)?.[1];
  const groups = resource
    ? requestsAboveLimits(path, resource, complaint, target)
    : [...rivalFields(path, complaint, target), ...rivalItems(path, complaint, target)];
  if (groups.some(({ foreign }) => foreign.length === 0)) return undefined;
  return groups.flatMap(({ own, foreign, repair }) => foreign.map((each) => ({ path: each, rivals: own, repair })));
}

/** Helm removes what it no longer renders, except that an apply leaves what someone else owns too. */
function outlivesWrite(path: Path, { wanted, live, earlier }: RefusedObject): boolean {
  if (getField(wanted, path) !== undefined || getField(live, path) === undefined) return false;
  if (getField(earlier, path) === undefined) return true;
  const owners = fieldOwnersOf(live!, path);
  return (
    owners.some(({ entry }) => entry.operation === 'Update') && owners.some(({ entry }) => entry.operation === 'Apply')
  );
}

function divide(paths: readonly Path[], target: RefusedObject): Pick<Parties, 'own' | 'foreign'> {
  return {
    own: paths.filter((path) => (getField(target.wanted, path) ?? null) !== null),
    foreign: paths.filter((path) => outlivesWrite(path, target)),
  };
}

function requestsAboveLimits(path: Path, resource: string, { value }: Complaint, target: RefusedObject): Parties[] {
  const { wanted, live } = target;
  return placesLike(wanted, path.slice(0, path.lastIndexOf('resources') + 1)).flatMap((place) => {
    const sides = ['requests', 'limits'].map((side) => [...place.path, side, resource]);
    const { own, foreign } = divide(sides, target);
    const [request, limit] = sides.map((side) => getField(wanted, side) ?? getField(live, side));
    const isIt =
      own.length + foreign.length === 2 && sameQuantity(request, value) && compareQuantities(request, limit) > 0;
    return isIt && own.length > 0 ? [{ own, foreign, repair: foreign[0] ?? place.path }] : [];
  });
}

/** Fields of one struct. The server names one of them, or the struct, and the others only in its words. */
function rivalFields(path: Path, complaint: Complaint, target: RefusedObject): Parties[] {
  const { wanted, live } = target;
  const key = path.at(-1);
  if (typeof key !== 'string' || /^(Duplicate|Required|Not found)/.test(complaint.type)) return [];
  const words = complaint.reason.split(/\W+/);
  const isPair = isCombination(complaint);
  const inStruct = (struct: Path, named: string | undefined): Parties[] => {
    const isRival = (other: string): boolean =>
      ONE_OF.test(complaint.reason) && named !== undefined
        ? isObject(getField(wanted, [...struct, other]) ?? getField(live, [...struct, other]))
        : words.includes(other);
    const keys = keysOfEither(getField(wanted, struct), getField(live, struct));
    const paths = keys.filter((other) => other === named || isRival(other)).map((other) => [...struct, other]);
    const { own, foreign } = divide(paths, target);
    const parties = [...own, ...foreign];
    if (named !== undefined && !parties.some((party) => party.at(-1) === named)) return [];
    if (parties.length < (isPair || named === undefined ? 2 : 1)) return [];
    // What the write leaves as it is was valid before, and so is not what the server means.
    const isTouched = (party: Path): boolean => !same(getField(wanted, party), getField(live, party));
    if (own.length > 0 && !own.some(isTouched)) return [];
    if (own.length === 0 && !showsValue(getField(live, foreign[0]!), complaint)) return [];
    const isSmall = struct.length > 1 && !/^(spec|metadata|(initC|c)ontainers)$/.test(lastKey(struct));
    return [{ own, foreign, repair: isSmall && own.length > 0 ? struct : (foreign[0] ?? struct) }];
  };
  return [
    ...placesLike(wanted, path.slice(0, -1)).flatMap((place) => inStruct(place.path, key)),
    ...(isPair ? placesLike(wanted, path).flatMap((place) => inStruct(place.path, undefined)) : []),
  ];
}

function showsValue(value: Value, complaint: Complaint): boolean {
  return !complaint.value || typeof value === 'object' || String(value) === complaint.value;
}

/** Items of one list: two with one name, or one that refers to what the chart took away. */
function rivalItems(path: Path, { type, value }: Complaint, target: RefusedObject): Parties[] {
  const at = path.findLastIndex((segment) => typeof segment !== 'string');
  if (at < 0 || !/^(Duplicate|Required|Not found)/.test(type)) return [];
  const rest = path.slice(at + 1);
  const isAtFault = (item: Json): boolean =>
    type === 'Required value' ? !getField(item, rest) : String(getField(item, rest)) === value;
  return placesLike(target.live, path.slice(0, at)).flatMap(({ path: list, value: liveItems }) => {
    const keys = target.shape.at(list).listKeys;
    const [mine, theirs] = [getField(target.wanted, list), liveItems].map((items) =>
      Array.isArray(items) ? items : [],
    );
    const pathOf = (item: Json): Path => {
      const picked = keys!.filter((key) => key !== 'protocol' || (child(item, key) ?? 'TCP') !== 'TCP');
      return [...list, Object.fromEntries(picked.map((key) => [key, itemKey(item, key) ?? '']))];
    };
    if (!keys || getField(target.wanted, list.slice(0, -1)) === undefined) return [];
    const own = mine!.filter(isAtFault).map(pathOf);
    const foreign = theirs!
      .filter(isAtFault)
      .map(pathOf)
      .filter((item) => outlivesWrite(item, target));
    const isBroken = type === 'Duplicate value' ? own.length + foreign.length > 1 : foreign.length > 0;
    // A Service cannot lose its only port.
    return isBroken ? [{ own, foreign, repair: theirs!.length > 1 ? (foreign[0] ?? list) : list }] : [];
  });
}
