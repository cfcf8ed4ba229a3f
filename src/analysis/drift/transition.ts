import { lastKey, type Path } from '../../model/manifest/field-path.js';
import { covers, getField } from '../../model/manifest/fields.js';
import { type JsonObject, same, type Value } from '../../model/manifest/json.js';
import { compareObject, type Difference, isHarmless } from '../../model/schema/compare.js';
import { meansAbsent } from '../../model/schema/emptiness.js';
import type { Shape } from '../../model/schema/shape.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';

/** One object on its way to a revision. Bodies are as the server stores them. */
export interface Transition {
  wanted: JsonObject;
  /** The object in each revision that the live one may stem from. */
  earlier: readonly JsonObject[];
  live: JsonObject;
  shape: Shape;
}

/** The last revision that was applied whole. A failed `helm rollback` supersedes it without a successor. */
export function lastGood({ history }: ReleaseState): RecordRef | undefined {
  return (
    history.findLast(({ status }) => status === 'deployed') ?? history.findLast(({ status }) => status === 'superseded')
  );
}

/** The revisions that may have left their mark on the live objects: the last good one, and every attempt since. */
export function revisionsInPlay(release: ReleaseState): RecordRef[] {
  const first = lastGood(release)?.number ?? 0;
  return release.history.filter(({ number }) => number >= first);
}

/** Whether the revisions disagree on this field. If they agree, a live difference is someone else's doing. */
export function touches({ wanted, earlier, shape }: Omit<Transition, 'live'>, path: Path): boolean {
  const key = path.at(-1);
  const stated = (body: JsonObject): Value => {
    const value = getField(body, path);
    const isAbsent = typeof key === 'string' && meansAbsent(value, { key, parent: shape.at(path.slice(0, -1)) });
    return isAbsent ? undefined : value;
  };
  return (earlier.length > 0 ? earlier : [{}]).some((body) => !same(stated(body), stated(wanted)));
}

/** Whether the revision changes this field, and the live object has followed it there. */
export function hasFollowed(transition: Transition, path: Path): boolean {
  const { wanted, live, shape } = transition;
  const overlaps = (other: Path): boolean => covers(other, path, live) || covers(path, other, live);
  return (
    touches(transition, path) &&
    compareObject(wanted, live, shape).every((difference) => isHarmless(difference) || !overlaps(difference.path))
  );
}

/** Where the live object has yet to follow the revision. */
export function outstanding(transition: Transition): Difference[] {
  const { wanted, earlier, live, shape } = transition;
  return compareObject(wanted, live, shape).filter((difference) => {
    const { kind, path } = difference;
    if (isHarmless(difference) || !touches(transition, path)) return false;
    if (kind === 'extended' && earlier.length === 0) return false;
    // A node port that is no longer pinned stays allocated. The server frees it if the Service's type has none.
    return !(kind === 'added' && wanted.kind === 'Service' && lastKey(path) === 'nodePort');
  });
}
