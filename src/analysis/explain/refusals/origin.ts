import { unique } from '../../../base/collections.js';
import { firstLines, formatTime, listOf } from '../../../base/words.js';
import { managersOf } from '../../../model/field-ownership/managed-fields.js';
import { changeKind, diffFields } from '../../../model/manifest/field-diff.js';
import { formatPath, lastKey, type Path } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isBlank, type JsonObject, listAt, same, textAt, type Value } from '../../../model/manifest/json.js';
import { formatObject, refOf } from '../../../model/manifest/object-ref.js';
import { formatValue } from '../../../model/manifest/show.js';
import { isSameRelease, releaseOf } from '../../../model/release/marks.js';
import { compareObject, isHarmless } from '../../../model/schema/compare.js';
import { findCause, rendersAs } from '../../../sources/values/cause.js';
import { placesIn } from './complaints.js';
import type { RefusedObject, RefusedWrite } from './refusal.js';

const FIELDS_SHOWN = 4;
/** Shorter text turns up inside other text by chance. */
const SHORTEST_PART = 4;

export function spellLive(object: JsonObject, { namespace }: RefusedWrite): string {
  return formatObject(refOf(object), namespace);
}

export function isOwnObject(object: JsonObject, { release }: RefusedWrite): boolean {
  const owner = releaseOf(object);
  return !!owner && !!release && isSameRelease(owner, release);
}

/** A sentence on whose an object is. */
export function describeOwner(object: JsonObject, write: RefusedWrite): string {
  const name = spellLive(object, write);
  const release = releaseOf(object);
  if (isOwnObject(object, write)) return `${name} belongs to this release.`;
  if (release) return `${name} is marked as part of release ${release.namespace}/${release.name}.`;
  const [owner] = listAt(object, 'metadata', 'ownerReferences');
  if (owner) return `${name} belongs to ${textAt(owner, 'kind')}/${textAt(owner, 'name')}.`;
  const writers = unique(managersOf(object).flatMap(({ manager, subresource }) => (subresource ? [] : [manager])));
  const created = formatTime(textAt(object, 'metadata', 'creationTimestamp'));
  const by = writers.length > 0 ? `, and written by ${listOf(writers, 3)}` : '';
  return `${name} belongs to no Helm release. It was created at ${created}${by}.`;
}

/** Where the write asks for something other than what is live. What others added to the object is left alone. */
export function pendingPaths({ wanted, live, earlier, shape }: RefusedObject): Path[] {
  if (!wanted || !live) return [];
  return compareObject(wanted, live, shape)
    .filter((difference) => !isHarmless(difference))
    .filter(({ kind, path }) => kind !== 'added' || getField(earlier, path) !== undefined)
    .map(({ path }) => path);
}

/** Whether the object has since become what the write asked for. */
export function isWritten({ target }: RefusedWrite): boolean {
  return !!target?.live && !!target.wanted && pendingPaths(target).length === 0;
}

/** A field of the refused object: its value on each side, and the input that it came from. */
export function describeWanted(path: Path, write: RefusedWrite): string {
  const { target, masker, source } = write;
  const { ref, live, wanted } = target!;
  const [now, next] = [getField(live, path), getField(wanted, path)];
  const [shownNow, shownNext] = masker.pair(ref.kind, path, now, next, wanted).map((value) => formatValue(value));
  const sides = live && !same(now, next) ? `${shownNow} live, and ${shownNext}` : shownNext;
  return [`${formatPath(path)} is ${sides} in ${source}.`, describeSetter(path, write)].filter(Boolean).join(' ');
}

/** The first few of these fields. Tracing one to its input is slow, so the others are only counted. */
export function describeFields(paths: readonly Path[], write: RefusedWrite): string[] {
  const lines = paths.map((path, index) => (index < FIELDS_SHOWN ? describeWanted(path, write) : ''));
  return firstLines(lines, FIELDS_SHOWN);
}

/** What the deploy changes in the refused object, for a refusal that names no field. */
export function describeChanges(write: RefusedWrite): string[] {
  const { target, source } = write;
  if (!target?.wanted) return [];
  if (!target.earlier)
    return [`${target.name} is new in ${source}${target.template ? `, from ${target.template}` : ''}.`];
  const changes = diffFields(target.earlier, target.wanted).map(({ path }) => path);
  // The chart's version is in the labels of every object, and is seldom what is refused.
  const telling = changes.toSorted((a, b) => Number(a[0] === 'metadata') - Number(b[0] === 'metadata'));
  return describeFields(telling, write);
}

export function whereToCorrect({ target }: RefusedWrite): string {
  return target?.template ? `the values or in ${target.template}` : 'the values or the chart';
}

/** Empty unless the records show where the field's value came from. */
export function describeSetter(path: Path, { target, revision, previous }: RefusedWrite): string {
  if (!revision || !target) return '';
  const [before, after] = [getField(target.earlier, path), getField(target.wanted, path)];
  const isChanged = previous && target.earlier && !same(before, after);
  const cause =
    isChanged &&
    findCause(previous, revision, { object: target, path, change: changeKind(before, after), before, after });
  if (cause && cause.kind === 'value') {
    const input = formatPath(cause.input.path);
    return isBlank(cause.input.after)
      ? `The value ${input} is no longer supplied.`
      : `That comes from the supplied value ${input}.`;
  }
  const supplied = inputsLike(revision.values, after, path);
  if (supplied.length > 0) return `That matches the supplied value ${listOf(supplied, 3)}.`;
  if (cause && cause.kind === 'chart') return `That is because ${cause.description}.`;
  const defaults = inputsLike(revision.chartContent().defaults, after, path);
  return defaults.length > 0 ? `That matches the chart's default for ${listOf(defaults, 3)}.` : '';
}

/** The values that equal the rendered one, or else those that are part of it. */
function inputsLike(values: JsonObject, rendered: Value, field: Path): string[] {
  const inputs = placesIn(values);
  const equal = inputs.filter(({ path, value }) => rendersAs(value, rendered, lastKey(path) === lastKey(field)));
  const isPart = (value: Value): boolean =>
    typeof value === 'string' &&
    value.length >= SHORTEST_PART &&
    typeof rendered === 'string' &&
    rendered.includes(value);
  return (equal.length > 0 ? equal : inputs.filter(({ value }) => isPart(value))).map(({ path }) => formatPath(path));
}
