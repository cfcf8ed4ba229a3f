import { unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import { changeKind, diffFields, type FieldChange, fieldsOf } from '../../model/manifest/field-diff.js';
import { formatPath, lastKey, type Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { isBlank, isObject, listAt, same, type Value } from '../../model/manifest/json.js';
import type { Revision } from '../helm/revision.js';

/** Which input made a field differ between two revisions, as far as their records show. */
export type Cause =
  | { kind: 'value'; input: FieldChange }
  | { kind: 'chart'; description: string }
  | { kind: 'unproven'; description: string }
  | { kind: 'same-inputs' };

/** The supplied values that changed just as `field` did. A map or list that was supplied whole is one value. */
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

/** The templates, files, defaults and subchart versions that differ between two stored charts. */
export function chartDifferences(before: Revision, after: Revision): string[] {
  if (before.storedChart === after.storedChart) return [];
  const [old, fresh] = [before.chartContent(), after.chartContent()];
  const files = unique([...old.files.keys(), ...fresh.files.keys()]).filter(
    (name) => old.files.get(name) !== fresh.files.get(name),
  );
  const subcharts = diffFields(old.dependencies, fresh.dependencies)
    .filter(({ path }) => !isSwitched(before, after, lastKey(path)))
    .map(({ path }) => `subchart ${lastKey(path)}`);
  return [...files, ...(changedChartDefaults(before, after).length > 0 ? ['values.yaml'] : []), ...subcharts];
}

/**
 * Helm stores more as a chart's defaults than its values.yaml: those of each subchart in use, copies of the
 * globals, and after --reuse-values what was supplied before. None of that is a change of the chart.
 */
export function changedChartDefaults(before: Revision, after: Revision): Path[] {
  const supplied = (path: Path): Value[] => [getField(before.values, path), getField(after.values, path)];
  const isOverridden = (path: Path): boolean =>
    prefixesOf(path).some((prefix) => supplied(prefix).some((value) => value !== undefined && !isObject(value)));
  const isToggled = (path: Path): boolean =>
    isSwitched(before, after, lastKey(path.slice(0, 1))) ||
    prefixesOf(path).some((prefix) => new Set(supplied([...prefix, 'enabled'])).size > 1);
  return diffFields(before.chartContent().defaults, after.chartContent().defaults)
    .filter((field) => !isBlank(field.before) || !isBlank(field.after))
    .filter(
      ({ path, change }) =>
        !isOverridden(path) && !path.includes('global', 1) && (change === 'changed' || !isToggled(path)),
    )
    .map(({ path }) => path);
}

function isSwitched(before: Revision, after: Revision, subchart: string): boolean {
  return before.chartContent().switchable.includes(subchart) !== after.chartContent().switchable.includes(subchart);
}

function prefixesOf(path: Path): Path[] {
  return path.map((_, depth) => path.slice(0, depth + 1));
}

export function findCause(before: Revision, after: Revision, field: FieldChange): Cause {
  const inputs = inputChanges(before, after);
  let matches = matchingInputs(before, after, field);
  // A value may be part of the field, as a tag is of an image. Both sides must then agree.
  const within = (part: Value, whole: Value): boolean =>
    typeof whole === 'string' &&
    (typeof part === 'string' || typeof part === 'number') &&
    String(part).length > 1 &&
    whole.includes(String(part));
  const movedWith = ({ before: was, after: is }: FieldChange): boolean =>
    (isBlank(was) ? !within(is, field.before) : within(was, field.before)) &&
    (isBlank(is) ? !isBlank(was) && !within(was, field.after) : within(is, field.after));
  if (matches.length === 0 && field.change === 'changed') matches = inputs.filter(movedWith);
  if (matches.length === 1) return { kind: 'value', input: matches[0]! };

  const differences = chartDifferences(before, after);
  const chart =
    before.chart.version !== after.chart.version
      ? `the chart changed from ${before.chart.version} to ${after.chart.version}`
      : differences.length > 0 && `the chart changed under the same version (${listOf(differences, 3)})`;
  if (inputs.length === 0) return chart ? { kind: 'chart', description: chart } : { kind: 'same-inputs' };
  const names = listOf(
    (matches.length > 0 ? matches : inputs).map(({ path }) => formatPath(path)),
    4,
  );
  const values =
    matches.length > 0
      ? `several supplied values match the field (${names})`
      : `supplied values changed (${names}), but none matches the field`;
  return { kind: 'unproven', description: chart ? `${chart}, and ${values}` : values };
}

export function describeCause(cause: Cause): string {
  switch (cause.kind) {
    case 'value': {
      const { path, before, after } = cause.input;
      const what =
        after === undefined
          ? 'went missing'
          : isBlank(after)
            ? 'became empty'
            : before === undefined
              ? 'was set'
              : 'changed';
      return `the supplied value ${formatPath(path)} ${what}`;
    }
    case 'chart':
      return `${cause.description}; the supplied values stayed the same`;
    case 'unproven':
      return `the exact cause is unknown: ${cause.description}`;
    case 'same-inputs':
      return 'the same stored chart and values rendered differently (a lookup, capabilities, a post-renderer or a subchart)';
  }
}
