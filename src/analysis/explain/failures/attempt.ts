import { groupBy, remember, unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { covers } from '../../../model/manifest/fields.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatObject, identityOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { compareObject, isHarmless } from '../../../model/schema/compare.js';
import { type Deployer, detectDeployer } from '../../../sources/helm/deployer.js';
import { type HelmError, parseHelmErrors } from '../../../sources/helm/helm-error.js';
import { metOldHookObject } from '../../../sources/helm/hook-errors.js';
import { type LiveObject, readLive } from '../../../sources/helm/live-objects.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import type { ParsedRevision, Revision } from '../../../sources/helm/revision.js';
import type { Drift } from '../../drift/judge.js';
import { lastGood, outstanding, revisionsInPlay, touches } from '../../drift/transition.js';
import { type AnyObservation, hasRecords, type Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { readUnserved } from './rollback-target.js';
import { undoneFailure } from './undone.js';

export interface AttemptedObject extends LiveObject {
  name: string;
  /** Its body in the last good revision, and in the attempt. */
  before: JsonObject | undefined;
  after: JsonObject | undefined;
  /** `same` when the two revisions ask nothing different of it. */
  state: 'old' | 'new' | 'neither' | 'same' | 'unknown';
  /** The fields in which the live object has yet to follow the attempt. */
  outstanding: string[];
}

interface AttemptRevisions {
  failed: ParsedRevision;
  /** Undefined when no revision was ever deployed. */
  good: ParsedRevision | undefined;
  /** The attempts since `good`, which may have left their marks too. */
  between: ParsedRevision[];
  /** The rollback that has taken it back. That is then `good`. */
  undoneBy?: Revision;
}

/**
 * A newest revision that is failed or pending, held against the live objects. Or else the one that failed with the
 * pasted error, and was rolled back.
 */
export interface Attempt extends AttemptRevisions {
  revision: Revision;
  errors: HelmError[];
  objects: AttemptedObject[];
  deployer: Deployer;
  seen: Observation;
  /** As `readUnserved` gives them. */
  unserved: ReadonlySet<string>;
}

const OBJECTS_SHOWN = 20;

const attempts = new WeakMap<Observation, Promise<Attempt | undefined>>();

/** Several diagnoses ask, and the cluster is read once. */
export function observeAttempt(seen: AnyObservation, observer: Observer): Promise<Attempt | undefined> {
  return hasRecords(seen) ? remember(attempts, seen, () => readAttempt(seen, observer)) : Promise.resolve(undefined);
}

export async function observeFailure(seen: Observation, observer: Observer): Promise<Attempt | undefined> {
  const mayHaveFailed = seen.release.newest.status === 'failed' || seen.pastedError !== undefined;
  const attempt = mayHaveFailed ? await observeAttempt(seen, observer) : undefined;
  return attempt?.revision.status === 'failed' ? attempt : undefined;
}

/** Whether a failed or pending revision accounts for this drift, so that it is no one's hand edit. */
export function stemsFromAttempt({ object, path }: Drift, seen: AnyObservation): boolean {
  if (!hasRecords(seen) || !isUnsettled(seen)) return false;
  const { live, shape, recorded } = object;
  const others = inPlay(seen)
    .filter(({ revision }) => revision.number !== seen.baseline?.number)
    .map((other) => bodyIn(other, recorded.ref, seen));
  if (!live || !path) return !lastGood(seen.release) || others.includes(undefined);
  return others.some(
    (wanted) =>
      wanted &&
      touches({ wanted, earlier: [withStoredData(recorded.body)], shape }, path) &&
      compareObject(wanted, live, shape).every(
        (difference) =>
          isHarmless(difference) || !(covers(difference.path, path, live) || covers(path, difference.path, live)),
      ),
  );
}

/** One line for each state, the changed objects first. */
export function describeStates({ revision, good, objects }: Attempt): string[] {
  const byState = groupBy(objects, ({ state }) => state);
  const annotated = ({ name, before, after, live, state, outstanding }: AttemptedObject): string => {
    if (state === 'new' && !(before && after)) return `${name} (${after ? 'created' : 'deleted'})`;
    if (state === 'old' && !(before && after)) return `${name} (not ${after ? 'created' : 'deleted'})`;
    return state === 'neither' ? `${name} (${live ? outstanding.join(', ') : 'missing'})` : name;
  };
  const headings = {
    new: `Updated to revision ${revision.number}`,
    old: good ? `Still as in revision ${good.revision.number}` : 'Not applied',
    neither: 'Different from both revisions',
    unknown: 'Could not be read',
  };
  return Object.entries(headings).flatMap(([state, heading]) => {
    const names = byState.get(state as AttemptedObject['state'])?.map(annotated);
    return names ? [`${heading}: ${listOf(names, OBJECTS_SHOWN)}.`] : [];
  });
}

function isUnsettled({ release: { newest } }: Observation): boolean {
  return newest.status === 'failed' || isPending(newest.status);
}

function inPlay({ release, history }: Observation): ParsedRevision[] {
  const numbers = revisionsInPlay(release).map(({ number }) => number);
  return history.filter(({ revision }) => numbers.includes(revision.number));
}

function bodyIn(parsed: ParsedRevision | undefined, ref: ObjectRef, seen: Observation): JsonObject | undefined {
  const home = seen.release.namespace;
  const isIt = (other: ManifestObject): boolean =>
    other.ref.name === ref.name && identityOf(other.ref, home) === identityOf(ref, home);
  const object = parsed?.objects.findLast(isIt);
  return object && withStoredData(object.body);
}

async function readAttempt(seen: Observation, observer: Observer): Promise<Attempt | undefined> {
  const { good, failed } = revisionsOfAttempt(seen) ?? {};
  if (!failed) return undefined;
  const lives = await readLive(observer.cluster, seen.release.namespace, [...(good?.objects ?? []), ...failed.objects]);
  seen.masker.learnObjects(lives.map(({ live }) => live));
  return { ...judgeAttempt(seen, lives), unserved: await readUnserved(seen, observer) };
}

function lastGoodOf({ history, release }: Observation): ParsedRevision | undefined {
  return history.find(({ revision }) => revision.number === lastGood(release)?.number);
}

export function revisionsOfAttempt(seen: Observation): AttemptRevisions | undefined {
  if (!isUnsettled(seen)) {
    const undone = undoneFailure(seen);
    return undone?.isAskedAbout
      ? { failed: undone.failed, good: undone.rollback, between: [], undoneBy: undone.rollback.revision }
      : undefined;
  }
  const [revisions, good] = [inPlay(seen), lastGoodOf(seen)];
  const failed = revisions.at(-1);
  // A record that cannot be read is already reported as unchecked.
  if (failed?.revision.number !== seen.release.newest.number) return undefined;
  return { failed, good, between: revisions.slice(good ? 1 : 0, -1) };
}

/** `lives` are the objects of the last good revision and of the attempt. */
export function judgeAttempt(seen: Observation, lives: readonly LiveObject[]): Attempt {
  const { release } = seen;
  const revisions = revisionsOfAttempt(seen)!;
  const { failed, good, between } = revisions;
  const refs = lives.map(({ ref }) => ref);
  const objects = lives.map((object): AttemptedObject => {
    const [before, after, ...others] = [good, failed, ...between].map((each) =>
      bodyIn(each, object.recorded.ref, seen),
    );
    const name = formatObject(object.ref, release.namespace, refs);
    return { ...object, name, before, after, ...judgeState(object, before, after, others) };
  });
  const { revision } = failed;
  // An old hook object is no fault of the revision's own objects, whatever words the server found for it.
  const hasErrors = revision.status === 'failed' && !metOldHookObject(revision.description);
  const errors = hasErrors ? parseHelmErrors(revision.description) : [];
  const deployer = detectDeployer(release, lives);
  return { ...revisions, revision, errors, objects, deployer, seen, unserved: new Set() };
}

function judgeState(
  { live, shape, problem }: LiveObject,
  before: JsonObject | undefined,
  after: JsonObject | undefined,
  between: readonly (JsonObject | undefined)[],
): Pick<AttemptedObject, 'state' | 'outstanding'> {
  if (problem) return { state: 'unknown', outstanding: [] };
  if (!after) return { state: live ? 'old' : 'new', outstanding: [] };
  if (!live) return { state: before ? 'neither' : 'old', outstanding: [] };
  const lacking = (wanted: JsonObject, other: JsonObject | undefined): string[] => {
    const earlier = [other, ...between].filter((body) => body !== undefined);
    return unique(outstanding({ wanted, earlier, live, shape }).map(({ path }) => formatPath(path)));
  };
  const fields = lacking(after, before);
  const isOld = before !== undefined && lacking(before, after).length === 0;
  if (fields.length === 0) return { state: isOld ? 'same' : 'new', outstanding: [] };
  return { state: isOld ? 'old' : 'neither', outstanding: fields };
}
