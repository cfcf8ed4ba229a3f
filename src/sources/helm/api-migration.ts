import { listOf } from '../../base/words.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import {
  child,
  dig,
  isBlank,
  isObject,
  type JsonObject,
  listAt,
  textAt,
  type Value,
} from '../../model/manifest/json.js';
import { groupOf } from '../../model/manifest/object-ref.js';
import type { Shape } from '../../model/schema/shape.js';

interface Difference {
  /** Matches the old `apiVersion/Kind`. */
  from: RegExp;
  applies(body: JsonObject): boolean;
  /** As a clause. */
  text: string;
}

/** Objects that are valid under both versions, but do not mean the same. */
const CHANGED_MEANINGS: readonly Difference[] = [
  {
    from: /^policy\/v1beta1\/PodDisruptionBudget$/,
    applies(body) {
      const selector = dig(body, 'spec', 'selector');
      return isObject(selector) && Object.values(selector).every(isBlank);
    },
    text: 'its empty selector selects no pods in policy/v1beta1, and every pod of the namespace in policy/v1',
  },
  {
    from: /^flowcontrol\.apiserver\.k8s\.io\/v1beta3\/PriorityLevelConfiguration$/,
    applies: (body) => dig(body, 'spec', 'limited', 'nominalConcurrencyShares') === 0,
    text: 'a nominalConcurrencyShares of 0 means 30 in v1beta3, and none in v1',
  },
];

/** Defaults that changed. The live object keeps the old one, until it is created again. */
const CHANGED_DEFAULTS: readonly Difference[] = [
  {
    from: /^(extensions\/v1beta1\/DaemonSet|apps\/v1beta1\/StatefulSet)$/,
    applies: (body) => !dig(body, 'spec', 'updateStrategy', 'type'),
    text: 'updateStrategy now defaults to RollingUpdate, not OnDelete',
  },
  {
    from: /^admissionregistration\.k8s\.io\/v1beta1\//,
    applies: (body) => listAt(body, 'webhooks').some((webhook) => !child(webhook, 'failurePolicy')),
    text: 'failurePolicy now defaults to Fail, not Ignore',
  },
];

export const REWRITE_BY_HAND =
  'Rewrite the stored manifest with the helm mapkubeapis plugin, then upgrade at once to a chart that is written for the new version. Do not roll back to the rewritten revision.';

/** Why changing only the `apiVersion` of `body` to that of `shape` would be wrong, as a clause. */
export function obstacleToMigrating(body: JsonObject, shape: Shape): string | undefined {
  const [meaning] = differencesIn(body, CHANGED_MEANINGS);
  if (meaning) return meaning;
  if (!shape.isKnown) return 'the cluster publishes no schema for the new version';
  const { unknown, lacking } = misfits({ ...body, status: undefined }, shape, [], { unknown: [], lacking: [] });
  const problems = [
    ...(unknown.length > 0 ? [`has no ${listOf(unknown.map(formatPath), 3)}`] : []),
    ...(lacking.length > 0 ? [`requires ${listOf(lacking.map(formatPath), 3)}`] : []),
  ];
  return problems.length > 0 ? `the new version ${problems.join(', and ')}` : undefined;
}

export function changedApiDefaults(body: JsonObject): string[] {
  return differencesIn(body, CHANGED_DEFAULTS);
}

/** Whether the group is Kubernetes' own, so that no CRD could bring a kind back. */
export function isBuiltInGroup(apiVersion: string): boolean {
  return /^[a-z]*$|^(admissionregistration|apiextensions|apiregistration|auditregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|settings|storage)\.k8s\.io$/.test(
    groupOf(apiVersion),
  );
}

function differencesIn(body: JsonObject, known: readonly Difference[]): string[] {
  const type = `${textAt(body, 'apiVersion')}/${textAt(body, 'kind')}`;
  return known.filter((each) => each.from.test(type) && each.applies(body)).map(({ text }) => text);
}

interface Misfits {
  unknown: Path[];
  lacking: Path[];
}

function misfits(value: Value, shape: Shape, path: Path, found: Misfits): Misfits {
  if (Array.isArray(value)) value.forEach((item, index) => misfits(item, shape.item, [...path, index], found));
  // A custom resource's schema says nothing of its metadata.
  if (!isObject(value) || (!shape.builtIn && path.at(-1) === 'metadata')) return found;
  for (const key of shape.requiredKeys) {
    const isFilledIn = !shape.builtIn && shape.field(key).default !== undefined;
    if (child(value, key) === undefined && !isFilledIn) found.lacking.push([...path, key]);
  }
  for (const [key, item] of Object.entries(value)) {
    if (item === undefined || (path.length === 0 && (key === 'apiVersion' || key === 'kind'))) continue;
    if (shape.prunes(key)) found.unknown.push([...path, key]);
    else misfits(item, shape.field(key), [...path, key], found);
  }
  return found;
}
