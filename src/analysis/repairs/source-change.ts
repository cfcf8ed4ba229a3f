import { groupBy } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import type { SourceChange } from '../../model/finding/source-change.js';
import { diffFields, fieldsOf } from '../../model/manifest/field-diff.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField, setField } from '../../model/manifest/fields.js';
import { isBlank, type JsonObject } from '../../model/manifest/json.js';
import { MASK, type Masker } from '../../model/masking/masker.js';
import { placeValues } from './deployer-values.js';
import { listRepaired, type Repair } from './repair.js';
import { findValuesChange, type ReleaseHistory, type ValuesChange } from './values-change.js';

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
  return showValuesChange({ source, fields: [], defaults: undefined, ...found }, seen);
}

export function showValuesChange(change: ValuesChange, seen: ReleaseHistory): SourceChange | undefined {
  const { masker } = seen;
  const overlay = overlayOf(change);
  const values = isBlank(overlay) ? null : maskValues(overlay, change, masker);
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
    ...(alsoSet.length > 0 ? [`These values also change ${listRepaired(alsoSet, seen)}.`] : []),
    ...(values ? [...describeMasked(values), ...notes] : []),
  ].map((text) => masker.sentence(text));
  if (!values) return all.length > 0 ? { values, place, notes: all } : undefined;
  return {
    values,
    confidence: guessed.length > 0 ? 'likely' : 'certain',
    ...(resource && { resource }),
    place,
    notes: all,
  };
}

/** As one more values file. Helm replaces a list whole, and takes null to remove a key. */
function overlayOf({ source, values, defaults }: ValuesChange): JsonObject {
  return diffFields(source.values, values).reduce((overlay, changed) => {
    const item = changed.path.findIndex((segment) => typeof segment !== 'string');
    const path = item < 0 ? changed.path : changed.path.slice(0, item);
    const wanted = getField(values, path);
    return setField(overlay, { path, value: wanted === undefined ? (getField(defaults, path) ?? null) : wanted });
  }, {});
}

function maskValues(overlay: JsonObject, change: ValuesChange, masker: Masker): JsonObject {
  const masked = masker.learnValues(change.values).field(overlay, []) as JsonObject;
  return secretInputs(change, masker).reduce(
    (rest, path) => (getField(rest, path) === undefined ? rest : setField(rest, { path, value: MASK })),
    masked,
  );
}

/** The changed values that hold a secret, or render one. A short one under a harmless key shows only by the latter. */
export function secretInputs({ source, values, fields }: ValuesChange, masker: Masker): Path[] {
  const rendered = fields
    .filter(({ object, path, after }) => masker.value(object.kind, path, after) === MASK)
    .flatMap(({ after }) => [String(after), Buffer.from(String(after), 'base64').toString()]);
  return diffFields(source.values, values)
    .flatMap(({ path, after }) => fieldsOf(after, path))
    .filter((path) => {
      const value = getField(values, path);
      return !isBlank(value) && (masker.hides('', path, value, values) || rendered.includes(String(value)));
    });
}

function describeMasked(values: JsonObject): string[] {
  return JSON.stringify(values).includes(MASK)
    ? [`${MASK} stands for a secret. Supply it the way you supply secrets, and do not commit it.`]
    : [];
}

function describeUntraced({ untraced, source }: ValuesChange, seen: ReleaseHistory): string[] {
  const groups = groupBy(untraced, ({ object, isFixed }) => `${isFixed} ${object.template}`);
  return [...groups.values()].map((some) => {
    const [{ object, isFixed }] = some;
    const fields = listRepaired(
      some.map((each) => ({ object: each.object.ref, path: each.path })),
      seen,
    );
    const template = object.template ?? "the chart's template";
    if (isFixed) return `No value sets ${fields}. Change ${template}.`;
    if (!source.revision) return `Change ${fields} in Git. Kedge cannot see which value or file sets it there.`;
    return `Kedge cannot tell which value sets ${fields}, if any. Look in ${template}.`;
  });
}
