import { listOf } from '../../base/words.js';
import { changeKind, diffFields, type FieldChange, fieldsOf } from '../../model/manifest/field-diff.js';
import { formatPath, lastKey, type Path, prefixesOf, startsWith } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { isBlank, isObject, listAt, same, type Value } from '../../model/manifest/json.js';
import { objectIn, type ObjectRef } from '../../model/manifest/object-ref.js';
import type { ParsedRevision, Revision } from '../helm/revision.js';
import { chartDifferences } from './chart-changes.js';
import { likelyInputs } from './likely-inputs.js';
import type { Confidence, ObjectField } from './rendering.js';
import { replayedInputs } from './replay.js';
import { defaultsOf } from './supplied.js';

/** Which input made a field differ between two revisions, as far as their records show. */
export type Cause =
  | ValueCause
  | { kind: 'chart'; description: string; valuesChanged: boolean }
  | { kind: 'unproven'; description: string }
  | { kind: 'same-inputs' };

interface ValueCause {
  kind: 'value';
  input: FieldChange;
  /** The other values that the change needed too, as an image may need a new repository and a new tag. */
  others: FieldChange[];
  confidence: Confidence;
  /** The value equals the whole field, which is evidence enough to state it plainly. */
  isEqual: boolean;
  /** The value is no longer supplied, and the chart has a default for it. */
  fellBack: boolean;
}

export function findCause(before: Revision, after: Revision, field: ObjectField): Cause {
  const changed = inputChanges(before, after);
  const chart = describeChartChange(before, after);
  if (changed.length === 0)
    return chart ? { kind: 'chart', description: chart, valuesChanged: false } : { kind: 'same-inputs' };

  const [old, fresh] = [
    { revision: before, values: before.values },
    { revision: after, values: after.values },
  ];
  const replayed = replayedInputs(before, after, field);
  const matches = replayed ?? likelyInputs(old, fresh, field);
  const [equal, rival] = matchingInputs(before, after, field);
  const isEqual = !!equal && !rival && matches.length > 0 && matches.every(({ path }) => startsWith(path, equal.path));
  const [input, ...others] = isEqual ? [equal] : matches;
  if (input && (replayed || others.length === 0)) {
    const fellBack = input.after === undefined && !isBlank(getField(defaultsOf(fresh), input.path));
    return { kind: 'value', input, others, confidence: replayed ? 'certain' : 'likely', isEqual, fellBack };
  }
  if (replayed && chart) return { kind: 'chart', description: chart, valuesChanged: true };

  const values = input
    ? `several supplied values match the field (${nameInputs(matches)})`
    : `supplied values changed (${nameInputs(changed)}), but none matches the field`;
  return { kind: 'unproven', description: chart ? `${chart}, and ${values}` : values };
}

/** As `findCause`, for a field as the two manifests have it. An empty path is the object's coming or going. */
export function findCauseAt(before: ParsedRevision, after: ParsedRevision, ref: ObjectRef, field: Path): Cause {
  const home = after.revision.claimedNamespace ?? after.revision.ref.namespace;
  const [old, fresh] = [before, after].map(({ objects }) => objectIn(objects, ref, home));
  // The server stores a Secret's `stringData` as `data`.
  const asText = ['stringData', ...field.slice(1)];
  const path = field[0] === 'data' && getField((fresh ?? old)?.body, asText) !== undefined ? asText : field;
  const [was, is] = [getField(old?.body, path), getField(fresh?.body, path)];
  const object = fresh ?? old ?? { ref, template: undefined };
  return findCause(before.revision, after.revision, {
    object,
    path,
    change: changeKind(was, is),
    before: was,
    after: is,
  });
}

function describeChartChange(before: Revision, after: Revision): string | undefined {
  if (before.chart.version !== after.chart.version)
    return `the chart changed from ${before.chart.version} to ${after.chart.version}`;
  const differences = chartDifferences(before, after);
  return differences.length > 0 ? `the chart changed under the same version (${listOf(differences, 3)})` : undefined;
}

function nameInputs(inputs: readonly FieldChange[]): string {
  return listOf(
    inputs.map(({ path }) => formatPath(path)),
    4,
  );
}

export function describeCause(cause: Cause): string {
  switch (cause.kind) {
    case 'value':
      return describeValues(cause) + (cause.confidence === 'likely' && !cause.isEqual ? ' (the likely cause)' : '');
    case 'chart':
      return `${cause.description}; ${cause.valuesChanged ? 'the supplied values that changed do not affect it' : 'the supplied values stayed the same'}`;
    case 'unproven':
      return `the exact cause is unknown: ${cause.description}`;
    case 'same-inputs':
      return 'the same stored chart and values rendered differently (a lookup, capabilities, a post-renderer or a subchart)';
  }
}

function describeValues({ input, others, fellBack }: ValueCause): string {
  const inputs = [input, ...others];
  const verb = inputs.every((other) => verbFor(other) === verbFor(input)) ? verbFor(input) : 'changed';
  if (others.length > 0) return `the supplied values ${nameInputs(inputs)} ${verb.replace('was', 'were')}`;
  return `the supplied value ${formatPath(input.path)} ${verb}${fellBack ? ", so the chart's default applies" : ''}`;
}

function verbFor({ before, after }: FieldChange): string {
  if (after === undefined) return 'went missing';
  return isBlank(after) ? 'became empty' : before === undefined ? 'was set' : 'changed';
}

/**
 * The supplied values that changed just as `field` did. A map or list that was supplied whole is one value.
 * The plan of `restore-field` is made from this, so another answer would make a waiting approval stale.
 */
export function matchingInputs(before: Revision | undefined, after: Revision, field: FieldChange): FieldChange[] {
  const removed = isBlank(field.after);
  const rendered = removed ? field.before : field.after;
  const old = before?.values ?? {};
  const matches = new Map<string, FieldChange>();
  for (const changed of inputChanges(before, after)) {
    const paths = typeof rendered === 'object' ? prefixesOf(changed.path) : [changed.path];
    for (const path of paths) {
      const [was, is] = [getField(old, path), getField(after.values, path)];
      if (removed && !isBlank(is)) continue;
      const related = areAkin(lastKey(path), lastKey(field.path)) || (!removed && rendersAs(was, field.before, true));
      if (rendersAs(removed ? was : is, rendered, related))
        matches.set(formatPath(path), { path, change: changeKind(was, is), before: was, after: is });
    }
  }
  return matches.size === 0 && removed ? lostItemInputs(before, after, rendered) : [...matches.values()];
}

/** A named list item is supplied under its name, as in `env.HOST`, or as one item of a list that was lost whole. */
function lostItemInputs(before: Revision | undefined, after: Revision, rendered: Value): FieldChange[] {
  const item = Array.isArray(rendered) && rendered.length === 1 ? rendered[0] : rendered;
  if (!isObject(item) || typeof item.name !== 'string') return [];
  const { name, ...fields } = item;
  return inputChanges(before, after).flatMap((input): FieldChange[] => {
    const { path, before: was } = input;
    if (!isBlank(input.after)) return [];
    if (listAt(was).some((each) => same(each, item)))
      return [{ path: [...path, { name }], change: 'removed', before: item }];
    return path.at(-1) === name && fieldsOf(fields).some((field) => rendersAs(was, getField(fields, field), true))
      ? [input]
      : [];
  });
}

function inputChanges(before: Revision | undefined, after: Revision): FieldChange[] {
  return diffFields(before?.values ?? {}, after.values);
}

/** As `replicaCount` is to `replicas`. */
function areAkin(supplied: string, rendered: string): boolean {
  return supplied === rendered || (rendered.length > 5 && supplied.startsWith(rendered.replace(/s$/, '')));
}

/** Whether a supplied value is the rendered one. `true` or `2` matches by chance too easily, so it needs the same key. */
export function rendersAs(supplied: Value, rendered: Value, sameKey: boolean): boolean {
  if (isBlank(supplied) || rendered === undefined) return false;
  if (typeof supplied === 'object') return same(supplied, rendered);
  const text = String(supplied);
  if (!sameKey && /^(true|false|\d{1,2})$/.test(text)) return false;
  return typeof rendered !== 'object' && [text, Buffer.from(text).toString('base64')].includes(String(rendered));
}
