import { groupBy } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import type { SourceChange } from '../../model/finding/source-change.js';
import { diffFields, fieldsOf } from '../../model/manifest/field-diff.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField, setField } from '../../model/manifest/fields.js';
import { isBlank, type JsonObject } from '../../model/manifest/json.js';
import { storedPath } from '../../model/manifest/secret-data.js';
import { MASK, type Masker } from '../../model/masking/masker.js';
import { overlayOf } from '../../sources/values/overlay.js';
import { placeValues } from './deployer-values.js';
import { listRepaired, type ReleaseHistory, type Repair } from './repair.js';
import { findValuesChange, type ValuesChange } from './values-change.js';

/** What to commit so that a deploy renders these fields. `from` is the revision that they change; default: the baseline. */
export function sourceChangeFor(
  repair: Pick<Repair, 'fields' | 'returnsTo'>,
  seen: ReleaseHistory,
  from?: number,
): SourceChange | undefined {
  const change = repair.fields.length > 0 ? findValuesChange(repair, seen, from) : undefined;
  return change && showValuesChange(change, seen);
}

/** For values that a release was supplied before, and has lost. */
export function sourceChangeOfLost(lost: readonly FieldEdit[], seen: ReleaseHistory): SourceChange | undefined {
  const source = { values: {}, objects: [], revision: undefined };
  const found = { values: lost.reduce(setField, {}), inputs: [], untraced: [], alsoSets: [] };
  return showValuesChange({ source, base: source, fields: [], ...found }, seen);
}

export function showValuesChange(change: ValuesChange, seen: ReleaseHistory): SourceChange | undefined {
  const { masker } = seen;
  const overlay = overlayOf(change.source.values, change.values, change.base);
  const remove = overlay.remove.map((path) => masker.known(formatPath(path)));
  const values = isBlank(overlay.values) && remove.length === 0 ? null : maskValues(overlay.values, change, masker);
  const { place, resource, notes } = placeValues(values ?? {}, seen);
  const guessed = change.inputs.filter(({ confidence }) => confidence !== 'certain');
  const alsoSet = change.alsoSets.map(({ ref, path }) => ({ object: ref, path }));
  const all = [
    ...(change.chart ? [`Take the chart back${values ? ' too,' : ''} ${change.chart}.`] : []),
    ...describeUntraced(change, seen),
    ...[...groupBy(guessed, ({ basis }) => basis)].map(
      ([basis, inputs]) =>
        `${listOf(inputs.map(({ path }) => formatPath(path)))} ${inputs.length > 1 ? 'are' : 'is'} likely right, but not proven: ${basis}.`,
    ),
    ...(change.otherRuns
      ? [`A list here also holds what ${change.otherRuns} added, since Helm replaces a list whole.`]
      : []),
    ...(alsoSet.length > 0 ? [`These values also change ${listRepaired(alsoSet, seen)}.`] : []),
    ...(values ? notes : []),
  ].map((text) => masker.sentence(text));
  if (!values) return all.length > 0 ? { values, place, notes: all } : undefined;
  return {
    values,
    ...(remove.length > 0 && { remove }),
    confidence: guessed.length > 0 ? 'likely' : 'certain',
    ...(resource && { resource }),
    place,
    notes: all,
  };
}

function maskValues(overlay: JsonObject, change: ValuesChange, masker: Masker): JsonObject {
  const masked = masker.learnValues(change.values).field(overlay, []) as JsonObject;
  return secretInputs(change, masker).reduce(
    (rest, path) => (getField(rest, path) === undefined ? rest : setField(rest, { path, value: MASK })),
    masked,
  );
}

/**
 * The changed values that are secrets as a whole. A short one under a harmless key shows only by the field that it
 * renders. A text with a password on one of its lines is none: the masker hides that line.
 */
export function secretInputs({ source, values, fields }: ValuesChange, masker: Masker): Path[] {
  const rendered = fields.flatMap(({ object, path, after }) =>
    fieldsOf(after).flatMap((inner) => {
      const value = getField(after, inner);
      const isSecret = masker.withoutSecrets(object.kind, [...path, ...inner], value) === MASK;
      return isSecret ? [String(value), Buffer.from(String(value), 'base64').toString()] : [];
    }),
  );
  return diffFields(source.values, values)
    .flatMap(({ path, after }) => fieldsOf(after, path))
    .filter((path) => {
      const value = getField(values, path);
      if (isBlank(value) || typeof value === 'boolean') return false;
      const own = String(value).trim();
      // A digit or two turn up in any password.
      const isRendered = rendered.some(
        (text) => (own.length < 4 ? text.split(/\W/) : text).includes(own) || text === own,
      );
      return isRendered || masker.withoutSecrets('', path, value, values) === MASK;
    });
}

function describeUntraced({ untraced, source }: ValuesChange, seen: ReleaseHistory): string[] {
  const groups = groupBy(untraced, ({ object, isFixed }) => `${isFixed} ${object.template}`);
  return [...groups.values()].map((some) => {
    const [{ object, isFixed }] = some;
    const fields = listRepaired(
      some.map((each) => ({ object: each.object.ref, path: storedPath(each.object.ref.kind, each.path) })),
      seen,
    );
    const template = object.template ?? "the chart's template";
    if (isFixed) return `No value sets ${fields}. Change ${template}.`;
    if (!source.revision) return `Change ${fields} in Git. Kedge cannot see which value or file sets it there.`;
    return `Kedge cannot tell which value sets ${fields}, if any. Look in ${template}.`;
  });
}
