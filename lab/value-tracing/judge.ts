import type { ManifestObject } from '../../src/model/manifest/documents.js';
import { changeKind, diffFields } from '../../src/model/manifest/field-diff.js';
import { formatPath, type Path, startsWith } from '../../src/model/manifest/field-path.js';
import { copyField, covers, getField, setField } from '../../src/model/manifest/fields.js';
import { same } from '../../src/model/manifest/json.js';
import { identityOf, objectIn, type ObjectRef } from '../../src/model/manifest/object-ref.js';
import { findCause } from '../../src/sources/values/cause.js';
import { findValues } from '../../src/sources/values/find-values.js';
import type { Confidence, ObjectField, WantedObject } from '../../src/sources/values/rendering.js';
import type { ValueChange } from './changes.js';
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
    const changes =
      was && is ? diffFields(was, is) : [{ path: [], change: changeKind(was, is), before: was, after: is }];
    return changes.map((change) => ({ ...change, object }));
  });
}

export function fieldOf({ objects }: Rendered, { object, path }: ChangedField): ReturnType<typeof getField> {
  return getField(objectIn(objects, object.ref, HOME)?.body, path);
}

export function isChecksum({ after }: ObjectField): boolean {
  return typeof after === 'string' && /^[\da-f]{64}$/.test(after);
}

/** Whether Kedge names only values among the true `causes` of the field. */
export function judgeCause(
  before: Rendered,
  after: Rendered,
  field: ChangedField,
  causes: readonly ValueChange[],
): Verdict<'right' | 'none' | 'wrong'> {
  const cause = findCause(before.revision, after.revision, field);
  if (cause.kind !== 'value')
    return { outcome: cause.kind === 'chart' ? 'wrong' : 'none', detail: `${nameField(field)}: ${cause.kind}` };
  const named = [cause.input, ...cause.others].map(({ path }) => path);
  const isRight = named.every((path) => causes.some((change) => startsWith(path, change.path)));
  const detail = `${nameField(field)}: ${cause.confidence} ${named.map(formatPath).join()}`;
  return { outcome: isRight ? 'right' : 'wrong', confidence: cause.confidence, detail };
}

/**
 * Asks for the values that give `source` these fields of `target`, and has Helm render them. `exact`: that and nothing
 * else. `told`: Kedge said what they leave undone or also change. `wrong`: anything that it did not say.
 */
export function judgeValues(
  chart: Chart,
  [source, target]: readonly [Rendered, Rendered],
  fields: readonly ChangedField[],
  isNoise: (field: ChangedField) => boolean,
): Verdict<'exact' | 'told' | 'none' | 'wrong'> {
  const found = findValues(source, wantedObjects(source, target, fields), []);
  const confidence = found.inputs.some((input) => input.confidence === 'likely') ? 'likely' : 'certain';
  const answer = `${confidence} ${found.inputs.map(({ path }) => formatPath(path)).join()}`;
  // A value did change each of these fields.
  const fixed = found.untraced.find(({ isFixed }) => isFixed);
  if (fixed) return { outcome: 'wrong', confidence: 'certain', detail: `called fixed: ${nameField(fixed)}` };
  if (found.inputs.length === 0) return { outcome: 'none', detail: nameField(fields[0]!) };
  const real = chart.render(found.values);
  if (!real) return { outcome: 'wrong', confidence, detail: `${answer}: Helm refuses it` };

  const within = (field: ChangedField, ref: ObjectRef, path: Path): boolean =>
    ref.kind === field.object.ref.kind &&
    ref.name === field.object.ref.name &&
    covers(path, field.path, field.object.body);
  const claimed = fields.filter((field) => !found.untraced.some(({ object, path }) => within(field, object.ref, path)));
  const missed = claimed.filter((field) => !same(fieldOf(real, field), field.after));
  const others = changedFields(source, real).filter(
    (field) =>
      !isNoise(field) &&
      !fields.some((asked) => within(field, asked.object.ref, asked.path) && same(fieldOf(real, asked), asked.after)),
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

function wantedObjects(source: Rendered, target: Rendered, fields: readonly ChangedField[]): WantedObject[] {
  return [...new Set(fields.map(({ object }) => object))].map((object) => {
    const [rendered, model] = [source, target].map(({ objects }) => objectIn(objects, object.ref, HOME));
    if (!rendered || !model) return { rendered, wanted: model };
    const paths = fields.filter((field) => field.object === object).map(({ path }) => path);
    const body = paths.reduce((result, path) => setField(result, copyField(model.body, result, path)), rendered.body);
    return { rendered, wanted: { ...rendered, body } };
  });
}
