import { listOf } from '../../base/words.js';
import { type FieldOwner, managersAt } from '../../model/field-ownership/managed-fields.js';
import { formatPath, lastKey, type Path, prefixesOf } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { child, textAt } from '../../model/manifest/json.js';
import { withOwnershipMarks } from '../../model/release/marks.js';
import type { Shape } from '../../model/schema/shape.js';
import { isPatchedThreeWay } from '../../sources/helm/client-side.js';
import type { DriftContext, Evidence } from './evidence.js';
import type { ObjectWriter } from './writer.js';

export type UpgradeEffect = 'revert' | 'keep' | 'fail';

export interface UpgradePrediction {
  nextUpgrade: UpgradeEffect;
  obstacle?: string;
}

/** Fields that drift by recreating the object, or in one direction only, so that no update brings them back. */
export const ONE_WAY: Record<string, RegExp> = {
  Deployment: /^spec\.selector/,
  DaemonSet: /^spec\.selector/,
  StatefulSet: /^spec\.(selector|volumeClaimTemplates|serviceName|podManagementPolicy)/,
  Job: /^spec\.(selector|template|completionMode)/,
  Service: /^spec\.clusterIP/,
  PersistentVolumeClaim: /^spec\.(resources|accessModes|storageClassName|volumeMode|volumeName|selector|dataSource)/,
  StorageClass: /^(provisioner|parameters|reclaimPolicy|volumeBindingMode)/,
  PriorityClass: /^value/,
  RoleBinding: /^roleRef/,
  ClusterRoleBinding: /^roleRef/,
  Secret: /^type/,
};

/** What an upgrade does to this field if the chart and values stay as recorded. */
export function predictUpgrade(evidence: Evidence, { writer, release }: DriftContext): UpgradePrediction {
  const asSent = { ...evidence, recorded: withOwnershipMarks(evidence.recorded, release) };
  const prediction = writer.method === 'ssa' ? predictApply(asSent, writer) : predictPatch(asSent, writer);
  if (prediction.nextUpgrade === 'keep' || !isOneWay(evidence)) return prediction;
  return { nextUpgrade: 'fail', obstacle: 'the server does not let this field change back' };
}

function predictApply(evidence: Evidence, { forcesConflicts }: ObjectWriter): UpgradePrediction {
  const { object, live, recorded, helm, difference, owners } = evidence;
  const piece = firstPiece(evidence, (shape, value) => (Array.isArray(value) ? shape.isAtomicList : shape.isAtomicMap));
  if (!piece && object.shape.isItemKey(difference.path)) return besideLiveItem(evidence);
  if (!piece && difference.kind === 'reordered') return { nextUpgrade: 'revert' };
  if (!piece && difference.kind === 'extended') return { nextUpgrade: 'keep' };
  const target = piece ?? difference.path;
  // To an apply, an update under Helm's own name is another manager's.
  const isOther = ({ entry }: FieldOwner): boolean => entry.operation !== 'Apply' || !helm.includes(entry);
  if (getField(recorded, target) === undefined)
    return { nextUpgrade: owners.length > 0 && !owners.some(isOther) ? 'revert' : 'keep' };
  const conflicting = managersAt(live, target).filter((owner) => owner.exact && isOther(owner));
  // The server folds stringData into data only after it has looked for conflicts.
  const viaStringData =
    target[0] === 'data' && getField(object.recorded.body, ['stringData', target[1]!]) !== undefined;
  if (conflicting.length === 0 || viaStringData || forcesConflicts) return { nextUpgrade: 'revert' };
  const names = listOf([...new Set(conflicting.map(({ entry }) => entry.manager))]);
  return { nextUpgrade: 'fail', obstacle: `it conflicts with ${names}` };
}

function predictPatch(evidence: Evidence, { method }: ObjectWriter): UpgradePrediction {
  const { object, recorded, difference } = evidence;
  if (method === 'csa' && !isPatchedThreeWay(object.ref, object.shape)) return { nextUpgrade: 'keep' };
  const piece = firstPiece(evidence, (shape, value) => value === null || (Array.isArray(value) && !shape.isMergedList));
  if (!piece && object.shape.isItemKey(difference.path)) return besideLiveItem(evidence);
  // A merge cannot tell apart items that share a key.
  if (!piece && difference.kind === 'changed' && object.shape.at(difference.path).listKeys)
    return { nextUpgrade: 'keep' };
  const inChart = difference.kind !== 'extended' && getField(recorded, difference.path) !== undefined;
  return { nextUpgrade: piece || inChart ? 'revert' : 'keep' };
}

/** The outermost field on the path that the record has and that is written as one piece. */
function firstPiece(
  { object, recorded, difference: { path } }: Evidence,
  isPiece: (shape: Shape, value: unknown) => boolean,
): Path | undefined {
  return prefixesOf(path).find((outer) => {
    const value = getField(recorded, outer);
    return value !== undefined && isPiece(object.shape.at(outer), value);
  });
}

/** To a merge, an item with another key is another item: the recorded one comes back beside it. */
function besideLiveItem({ object, live, difference: { path } }: Evidence): UpgradePrediction {
  const needsUniqueName = object.ref.kind === 'Service' || textAt(getField(live, path.slice(0, -1)), 'name');
  return object.shape.builtIn && path.at(-3) === 'ports' && needsUniqueName
    ? { nextUpgrade: 'fail', obstacle: 'it adds the recorded port beside this one, under the same name' }
    : { nextUpgrade: 'keep' };
}

/** Whether no update can bring the field back to the record. */
export function isOneWay({ object, live, difference: { path, kind } }: Evidence): boolean {
  if (!object.shape.builtIn) return false;
  // The server keeps a node port that an update leaves out.
  if (kind === 'added' && lastKey(path) === 'nodePort') return true;
  if (child(live, 'immutable') === true && path[0] !== 'metadata') return true;
  return ONE_WAY[object.ref.kind]?.test(formatPath(path)) ?? false;
}
