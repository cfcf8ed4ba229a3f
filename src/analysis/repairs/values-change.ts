import { groupBy, unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { diffFields } from '../../model/manifest/field-diff.js';
import { prefixesOf } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField, setField } from '../../model/manifest/fields.js';
import { dig, isObject, type JsonObject, same } from '../../model/manifest/json.js';
import { identityOf, isKind, objectIn, type ObjectRef } from '../../model/manifest/object-ref.js';
import { nameOnly } from '../../sources/argocd/synced-objects.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import { applicationOf } from '../../sources/releases/reconcilers.js';
import { chartDifferences } from '../../sources/values/chart-changes.js';
import { findValues } from '../../sources/values/find-values.js';
import type { FoundValues, Rendering, WantedObject } from '../../sources/values/rendering.js';
import { valuesOfApplication } from './deployer-values.js';
import { outstandingRepairs } from './outstanding-repairs.js';
import { makeupOf } from './record-repairs.js';
import { overlap, type ReleaseHistory, type Repair, type RepairedField } from './repair.js';

/** The supplied values that would render a fix. Not masked. */
export interface ValuesChange extends FoundValues {
  /** What the source rendered last. */
  source: Rendering;
  fields: readonly RepairedField[];
  /** Of the chart that these values are for. A rollback may go back to another. */
  base: Rendering;
  /** Names the other runs whose items a list has. */
  otherRuns?: string;
  /** For a rollback, if the chart must go back too: a clause that says how it differs. */
  chart?: string;
}

/** Undefined when the records do not show what the source has. */
export function findValuesChange(
  { fields, returnsTo }: Pick<Repair, 'fields' | 'returnsTo'>,
  seen: ReleaseHistory,
  from: number | undefined = seen.baseline?.number,
): ValuesChange | undefined {
  const source = sourceOf(seen, from);
  if (!source) return undefined;
  if (returnsTo) return { source, fields, base: renderingOf(returnsTo), ...goingBack(source, returnsTo) };
  const found = traceFields(fields, source, seen);
  return { source, fields, base: source, ...found, ...withSharedLists(found.values, fields, source, seen) };
}

function traceFields(
  fields: readonly RepairedField[],
  source: Rendering,
  { release, history }: ReleaseHistory,
): FoundValues {
  const home = release.namespace;
  const wanted = [...groupBy(fields, ({ object }) => identityOf(object, home)).values()].map((some) =>
    toWantedObject(some, objectIn(source.objects, some[0].object, home)),
  );
  const earlier = history.filter(({ revision }) => revision !== source.revision && !revision.runId).map(renderingOf);
  return findValues(source, wanted, earlier);
}

/** Helm replaces a list whole, so one that lacked the items of the release's other fixes would undo those. */
function withSharedLists(
  own: JsonObject,
  fields: readonly RepairedField[],
  source: Rendering,
  seen: ReleaseHistory,
): Pick<ValuesChange, 'values' | 'otherRuns'> {
  const lists = diffFields(source.values, own)
    .flatMap(({ path }) => prefixesOf(path))
    .filter((path) => path.every((segment) => typeof segment === 'string') && Array.isArray(getField(own, path)));
  const repairs = (lists.length > 0 ? outstandingRepairs(seen) : []).filter(({ returnsTo }) => !returnsTo);
  const ownFor = (other: RepairedField): RepairedField[] =>
    fields.filter((field) => overlap(field, other, seen.release.namespace));
  const others = repairs.filter((repair) => repair.fields.some((field) => ownFor(field).length === 0));
  if (others.length === 0) return { values: own };
  // In the order of the runs, since a variable can refer to an earlier one.
  const earlier = repairs
    .flatMap((repair) => repair.fields)
    .flatMap((field) => (ownFor(field).length > 0 ? ownFor(field) : field));
  const all = traceFields(unique([...earlier, ...fields]), source, seen).values;
  const values = lists.reduce(
    (merged, path) => setField(merged, { path, value: getField(all, path) ?? getField(own, path) }),
    own,
  );
  return same(values, own) ? { values } : { values, otherRuns: others.map(({ run }) => `run ${run.id}`).join(' or ') };
}

function sourceOf({ release, objects, history }: ReleaseHistory, from: number | undefined): Rendering | undefined {
  const application = applicationOf(release);
  if (application)
    return {
      values: valuesOfApplication(application),
      objects: objects.map(({ recorded }) => recorded),
      revision: undefined,
    };
  const source = from === undefined ? undefined : makeupOf(history, from, release.namespace)?.source;
  return source && renderingOf(source);
}

function renderingOf({ revision, objects }: ParsedRevision): Rendering {
  return { values: revision.values, objects, revision };
}

function goingBack(source: Rendering, { revision }: ParsedRevision): FoundValues & Pick<ValuesChange, 'chart'> {
  const [now, then] = [source.revision!.chart.version, revision.chart.version];
  const files = chartDifferences(source.revision!, revision);
  const chart =
    now !== then
      ? `from ${now} to ${then}`
      : files.length > 0
        ? `to what revision ${revision.number} had, though its version is the same: ${listOf(files, 3)}`
        : undefined;
  return { values: revision.values, inputs: [], untraced: [], alsoSets: [], chart };
}

function toWantedObject(fields: readonly RepairedField[], rendered: ManifestObject | undefined): WantedObject {
  const [{ object, path, after }] = fields as [RepairedField];
  const base = rendered ?? nameOnly(object);
  if (path.length === 0) return { rendered, wanted: isObject(after) ? { ...base, body: after } : undefined };
  const body = fields.reduce((edited, field) => setField(edited, asWritten(field, base.body, object)), base.body);
  return { rendered, wanted: { ...base, body } };
}

/** The server stores as `data` what a template writes as `stringData`. */
function asWritten({ path, after }: RepairedField, body: JsonObject, ref: ObjectRef): FieldEdit {
  const isText = isKind(ref, 'Secret') && path[0] === 'data' && path.length === 2 && isObject(body.stringData);
  if (!isText || dig(body, 'data', String(path[1])) !== undefined) return { path, value: after };
  return { path: ['stringData', path[1]!], value: after && Buffer.from(String(after), 'base64').toString() };
}
