import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { managersOf } from '../../../model/field-ownership/managed-fields.js';

import { formatPath, lastKey, type Path } from '../../../model/manifest/field-path.js';
import {
  canonicalJson,
  dig,
  isBlank,
  isObject,
  type JsonObject,
  listAt,
  textAt,
  type Value,
} from '../../../model/manifest/json.js';
import { groupOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { releaseOf } from '../../../model/release/marks.js';
import { Shape } from '../../../model/schema/shape.js';
import type { Revision } from '../../../sources/helm/revision.js';
import { type StoredCrd, storedCrds } from '../../../sources/helm/stored-crds.js';
import { type Complaint, pathOfField } from './complaints.js';
import { describeFields, describeOwner, spellLive } from './origin.js';
import type { RefusedWrite, Trace } from './refusal.js';

export const CRDS_NOT_UPGRADED = "Helm installs a chart's crds/ folder once, and never upgrades it.";
export const APPLY_CRDS = 'helm show crds CHART | kubectl apply --server-side --force-conflicts -f -';

export const OLD_OR_MISTAKEN = `Either the CRD is older than the chart expects, or the field is a mistake. ${CRDS_NOT_UPGRADED}`;

export type Kind = Pick<ObjectRef, 'apiVersion' | 'kind'>;

/** The fields of `value` that the schema lacks. */
export function droppedFields(value: Value, shape: Shape, path: Path = []): Path[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => droppedFields(item, shape.item, [...path, index]));
  if (!isObject(value) || !shape.isKnown) return [];
  return Object.keys(value).flatMap((key) => {
    if (path.length === 0 && /^(apiVersion|kind|status)$/.test(key)) return [];
    if (key === 'metadata' && path.length === 0 && !shape.builtIn) return [];
    return shape.prunes(key) ? [[...path, key]] : droppedFields(value[key], shape.field(key), [...path, key]);
  });
}

/** The CRD in a revision's crds/ folder that defines this kind at this version. */
export function storedCrdOf(revision: Revision | undefined, kind: Kind): StoredCrd | undefined {
  return revision && storedCrds(revision).find(({ body }) => definesKind(body, kind) && versionOf(body, kind));
}

/** Those of `paths` that the CRD has. */
function fieldsKnownTo(crd: JsonObject, kind: Kind, paths: readonly Path[]): Path[] {
  const shape = new Shape(schemaOf(crd, kind), {}, false);
  return paths.filter((path) =>
    path.every((key, depth) => typeof key !== 'string' || !shape.at(path.slice(0, depth)).prunes(key)),
  );
}

/** Undefined unless the object is a custom resource, and its CRD may be older than the chart. */
export async function traceUnknownToCrd(field: Path, write: RefusedWrite): Promise<Trace | undefined> {
  const { target, revision } = write;
  if (!target?.wanted || target.shape.builtIn || !target.shape.isKnown) return undefined;
  const { ref } = target;
  const paths = droppedFields(target.wanted, target.shape);
  const stored = storedCrdOf(revision, ref);
  const problem = `the cluster's CRD of ${ref.kind} lacks ${listOf((paths.length > 0 ? paths : [field]).map(formatPath), 2)}`;
  if (paths.length === 0) {
    const evidence = [`The cluster's CRD has ${formatPath(field)} now.`];
    return {
      code: 'crd-outdated',
      problem: problem.replace(' lacks ', ' lacked '),
      cause: CRDS_NOT_UPGRADED,
      evidence,
      stands: false,
    };
  }
  const fields = describeFields(paths, write);
  if (stored) {
    const known = fieldsKnownTo(stored.body, ref, paths);
    return known.length > 0
      ? outdated(stored, problem, [`The chart's ${stored.file} has ${listOf(known.map(formatPath))}.`, ...fields])
      : undefined;
  }
  // A near miss of a known name is a typing mistake, whoever installs the CRD.
  const isTypo = (path: Path): boolean =>
    target.shape
      .at(path.slice(0, -1))
      .fieldNames.some(
        (name) => name.toLowerCase().replace(/s$/, '') === lastKey(path).toLowerCase().replace(/s$/, ''),
      );
  if (paths.every(isTypo)) return undefined;
  const crd = await liveCrdOf(ref, write);

  return {
    code: 'crd-outdated',
    problem,
    cause: OLD_OR_MISTAKEN,
    evidence: [
      ...fields,
      ...(crd ? [describeOwner(crd, write)] : []),
      ...(revision ? ['The stored chart has no such CRD in crds/. Helm does not store the files of subcharts.'] : []),
    ],
    advice: adviseOnCrd(crd),
    stands: true,
  };
}

/** For an error that no revision records: whether the cluster's CRD has the field by now. */
export async function traceFieldInCrd(field: Path, kind: Kind, write: RefusedWrite): Promise<Trace> {
  const crd = await liveCrdOf(kind, write);
  if (!crd || field.length === 0) return {};
  const subject = spellLive(crd, write);
  const stands = fieldsKnownTo(crd, kind, [field]).length === 0;
  const evidence = [
    `${subject} ${stands ? 'still lacks' : 'now has'} ${formatPath(field)}.`,
    describeOwner(crd, write),
  ];
  return { subject, evidence, advice: adviseOnCrd(crd), stands };
}

/** For a CRD that the stored chart does not have. */
export function adviseOnCrd(crd?: JsonObject): string {
  const owner = crd && releaseOf(crd);
  const update = owner
    ? `Upgrade release ${owner.namespace}/${owner.name}, which has the CRD.`
    : `Upgrade the operator that brings the CRD, or if it comes with the chart or a subchart, run: ${APPLY_CRDS}`;
  return `If no version of the CRD has the field, remove it from the chart. Otherwise: ${update}`;
}

/** A value that the cluster's CRD refuses, where the chart's own CRD has other rules for that field. */
export async function traceCrdRules(complaints: readonly Complaint[], write: RefusedWrite): Promise<Trace | undefined> {
  const { target, revision } = write;
  if (!target?.wanted || target.shape.builtIn) return undefined;
  const stored = storedCrdOf(revision, target.ref);
  const live = stored && (await write.lookup.get('CustomResourceDefinition', stored.ref.name));
  if (!stored || !live) return undefined;
  const rulesAt = (crd: JsonObject, { field, type }: Complaint): string => {
    const path = pathOfField(field);
    return rulesOf(schemaAt(schemaOf(crd, target.ref), type === 'Required value' ? path.slice(0, -1) : path));
  };
  const differing = unique(
    complaints.filter((each) => rulesAt(stored.body, each) !== rulesAt(live, each)).map(({ field }) => field),
  );
  const problem = `the cluster's CRD of ${target.ref.kind} has different rules from the chart's`;
  if (differing.length > 0) {
    const values = describeFields(differing.map(pathOfField), write);
    return outdated(stored, problem, [
      `The chart's ${stored.file} has other rules for ${listOf(differing)}.`,
      ...values,
    ]);
  }
  const isUpdated =
    Number(dig(live, 'metadata', 'generation')) > 1 &&
    managersOf(live).some(({ time, subresource }) => !subresource && Date.parse(time ?? '') >= write.deployedAt);
  if (!isUpdated) return undefined;
  return {
    evidence: [`${stored.ref.name} has been updated since, so the server may accept this now.`],
    advice: 'Deploy again. If it fails in the same way, correct that field.',
  };
}

function outdated(stored: StoredCrd, problem: string, evidence: string[]): Trace {
  return {
    code: 'crd-outdated',
    subject: `CustomResourceDefinition/${stored.ref.name}`,
    problem,
    cause: `${CRDS_NOT_UPGRADED} So the cluster's ${stored.ref.name} is not the one that this chart was written for.`,
    evidence,
    remedies: [{ runbook: 'update-crd', inputs: { crd: stored.ref.name }, label: 'Update the CRD' }],
    advice: `The CRD must be updated before the server accepts this. To apply all of the chart's CRDs: ${APPLY_CRDS}`,
    stands: true,
  };
}

async function liveCrdOf(kind: Kind, { lookup }: RefusedWrite): Promise<JsonObject | undefined> {
  const name = await lookup.crdNameOf(kind);
  return (name && (await lookup.get('CustomResourceDefinition', name))) || undefined;
}

function definesKind(crd: JsonObject, { apiVersion, kind }: Kind): boolean {
  return textAt(crd, 'spec', 'group') === groupOf(apiVersion) && textAt(crd, 'spec', 'names', 'kind') === kind;
}

function versionOf(crd: JsonObject, { apiVersion }: Kind): Value {
  return listAt(crd, 'spec', 'versions').find(
    (each) => apiVersion.endsWith(`/${textAt(each, 'name')}`) && dig(each, 'served') !== false,
  );
}

function schemaOf(crd: JsonObject, kind: Kind): Value {
  return dig(versionOf(crd, kind), 'schema', 'openAPIV3Schema');
}

function schemaAt(schema: Value, path: Path): Value {
  return path.reduce<Value>(
    (inner, key) =>
      typeof key === 'string'
        ? (dig(inner, 'properties', key) ?? dig(inner, 'additionalProperties'))
        : dig(inner, 'items'),
    schema,
  );
}

/** What a schema asks of the field itself. */
function rulesOf(schema: Value): string {
  const rules = Object.entries(isObject(schema) ? schema : {});
  return canonicalJson(
    Object.fromEntries(
      rules.filter(
        ([key, value]) => !/^(description|properties|items)$/.test(key) && !isBlank(value) && value !== false,
      ),
    ),
  );
}
