import { groupBy } from '../../src/base/collections.js';
import type { ManifestObject } from '../../src/model/manifest/documents.js';
import { formatPath, type Path } from '../../src/model/manifest/field-path.js';
import { covers, getField, setField } from '../../src/model/manifest/fields.js';
import { same } from '../../src/model/manifest/json.js';
import { identityOf, objectIn, type ObjectRef } from '../../src/model/manifest/object-ref.js';
import { findCause } from '../../src/sources/values/cause.js';
import { findValues } from '../../src/sources/values/find-values.js';
import { changesOfObject } from '../../src/sources/values/object-changes.js';
import type { Confidence, ObjectField, WantedObject } from '../../src/sources/values/rendering.js';
import type { Chart, Rendered } from './chart.js';

export interface ChangedField extends ObjectField {
  object: ManifestObject;
}

export interface Verdict<Outcome extends string> {
  outcome: Outcome;
  confidence?: Confidence;
  detail: string;
}

const HOME = 'shop';

export function nameField({ object: { ref }, path }: { object: { ref: ObjectRef }; path: Path }): string {
  return `${ref.kind}/${ref.name} ${formatPath(path)}`;
}

/** Every field that differs. An object that comes or goes is one. */
export function changedFields(before: Rendered, after: Rendered): ChangedField[] {
  const all = new Map([...after.objects, ...before.objects].map((object) => [identityOf(object.ref, HOME), object]));
  return [...all.values()].flatMap((object) => {
    const [was, is] = [before, after].map(({ objects }) => objectIn(objects, object.ref, HOME)?.body);
    return changesOfObject(was, is).map((change) => ({ ...change, object }));
  });
}

export function fieldOf({ objects }: Rendered, { object, path }: ChangedField): ReturnType<typeof getField> {
  return getField(objectIn(objects, object.ref, HOME)?.body, path);
}

/** Whether Kedge names only true causes of the field. */
export function judgeCause(
  before: Rendered,
  after: Rendered,
  field: ChangedField,
  isCause: (input: Path) => boolean,
): Verdict<'right' | 'none' | 'wrong'> {
  const cause = findCause(before.revision, after.revision, field);
  if (cause.kind !== 'value')
    return { outcome: cause.kind === 'chart' ? 'wrong' : 'none', detail: `${nameField(field)}: ${cause.kind}` };
  const named = [cause.input, ...cause.others].map(({ path }) => path);
  const isRight = named.every(isCause);
  const detail = `${nameField(field)}: ${cause.confidence} ${named.map(formatPath).join()}`;
  return { outcome: isRight ? 'right' : 'wrong', confidence: cause.confidence, detail };
}

/**
 * Asks for the values that give `source` these fields, and has Helm render them. `exact`: that and nothing
 * else. `told`: Kedge said what they leave undone or also change. `wrong`: anything that it did not say, or
 * calling a field fixed although the fields `areReachable` by some value.
 */
export function judgeValues(
  chart: Chart,
  source: Rendered,
  fields: readonly ChangedField[],
  isNoise: (field: ChangedField) => boolean,
  areReachable: boolean,
): Verdict<'exact' | 'told' | 'none' | 'wrong'> {
  const found = findValues(source, wantedObjects(source, fields), []);
  const confidence = found.inputs.some((input) => input.confidence === 'likely') ? 'likely' : 'certain';
  const answer = `${confidence} ${found.inputs.map(({ path }) => formatPath(path)).join()}`;
  const fixed = found.untraced.find(({ isFixed }) => isFixed);
  if (fixed && areReachable)
    return { outcome: 'wrong', confidence: 'certain', detail: `called fixed: ${nameField(fixed)}` };
  if (found.inputs.length === 0)
    return { outcome: 'none', detail: `${nameField(fields[0]!)}${fixed ? ' (fixed)' : ''}` };
  const real = chart.render(found.values);
  if (!real) return { outcome: 'wrong', confidence, detail: `${answer}: Helm refuses it` };

  const within = (field: ChangedField, ref: ObjectRef, path: Path): boolean =>
    ref.kind === field.object.ref.kind &&
    ref.name === field.object.ref.name &&
    covers(path, field.path, field.object.body);
  const claimed = fields.filter((field) => !found.untraced.some(({ object, path }) => within(field, object.ref, path)));
  const missed = claimed.filter((field) => !same(fieldOf(real, field) ?? null, field.after ?? null));
  const others = changedFields(source, real).filter(
    (field) =>
      !isNoise(field) &&
      !fields.some(
        (asked) => within(field, asked.object.ref, asked.path) && !missed.includes(asked) && claimed.includes(asked),
      ),
  );
  const [fault] = [
    ...missed,
    ...others.filter((field) => !found.alsoSets.some(({ ref, path }) => within(field, ref, path))),
  ];
  if (fault)
    return {
      outcome: 'wrong',
      confidence,
      detail: `${answer}: ${missed.length > 0 ? 'misses' : 'also changes'} ${nameField(fault)}`,
    };
  const rest = [...found.untraced, ...others];
  return {
    outcome: rest.length > 0 ? 'told' : 'exact',
    confidence,
    detail: `${answer} ${rest.slice(0, 2).map(nameField).join()}`,
  };
}

function wantedObjects(source: Rendered, fields: readonly ChangedField[]): WantedObject[] {
  return [...groupBy(fields, ({ object }) => object)].map(([object, own]) => {
    const rendered = objectIn(source.objects, object.ref, HOME);
    if (own[0].path.length === 0) return { rendered, wanted: rendered ? undefined : object };
    const body = own.reduce((result, { path, after }) => setField(result, { path, value: after }), object.body);
    return { rendered, wanted: { ...object, body } };
  });
}
