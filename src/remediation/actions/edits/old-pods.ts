import { claimsOf } from '../../../analysis/health/placement-symptoms.js';
import { declaredPorts, serviceSelector, serviceSelects } from '../../../analysis/health/service-reach.js';
import {
  hasPodEnded,
  isOwnedBy,
  isTerminating,
  numberAt,
  objectName,
  podTemplateOf,
} from '../../../analysis/health/workload.js';
import { hasCode, refusal } from '../../../base/errors.js';
import { count, listOf } from '../../../base/words.js';
import { type FieldEdit, getField, setField } from '../../../model/manifest/fields.js';
import { dig, type JsonObject, objectAt, textAt } from '../../../model/manifest/json.js';
import { selectorMatches, selectorQuery } from '../../../model/manifest/label-selector.js';
import { isKind, refOf } from '../../../model/manifest/object-ref.js';
import type { Propagation } from '../../../platform/kube/cluster.js';
import type { Planner } from '../../engine/plan/planner.js';
import { ownsItsClaims } from './claim-edits.js';

/** How a workload that is re-created parts from its pods. */
export interface OldPods {
  propagation: Propagation;
  /** ReplicaSets that the new Deployment does not adopt. They serve until its pods are ready. */
  oldReplicaSets: JsonObject[];
}

/** Keeps the pods of a Deployment, StatefulSet or DaemonSet serving wherever that is possible. */
export async function planOldPods(planner: Planner, live: JsonObject, wanted: JsonObject): Promise<OldPods> {
  const name = planner.name(refOf(live));
  const kept = await (live.kind === 'Deployment' ? ofDeployment : ofPodOwner)(planner, live, wanted);
  if (kept) return kept;
  if (ownsItsClaims(live)) {
    throw refusal(
      `The pods of ${name} cannot be kept, and its retention policy would delete their claims with them.`,
      'Deploy persistentVolumeClaimRetentionPolicy.whenDeleted: Retain first.',
    );
  }
  planner.warn(`Downtime: every pod of ${name} stops before the new ones start.`);
  return { propagation: 'Foreground', oldReplicaSets: [] };
}

async function ofDeployment(planner: Planner, live: JsonObject, wanted: JsonObject): Promise<OldPods | undefined> {
  const replicaSets = (await selectedBy(planner, live, 'apps/v1', 'ReplicaSet')).filter((each) =>
    isOwnedBy(each, live),
  );
  const oldReplicaSets = replicaSets.filter((each) => !isAdopted(each, wanted));
  const serving = oldReplicaSets.filter((each) => numberAt(each, 'spec', 'replicas') > 0);
  if (serving.length === 0) return { propagation: 'Orphan', oldReplicaSets };
  if (!canRunTwice(live) || !canRunTwice(wanted)) return undefined;

  const pods = (await runningPods(planner, live)).filter((pod) => serving.some((each) => isOwnedBy(pod, each)));
  const services = await Promise.all(
    (await planner.recordedObjects()).filter(({ ref }) => isKind(ref, 'Service')).map(({ ref }) => planner.read(ref)),
  );
  const selectors = services
    .filter(({ ref }) => ref.namespace === refOf(live).namespace)
    .map((service) => serviceSelector(service.live))
    .filter((selector) => selector !== undefined);
  const gainsService = (pod: JsonObject): boolean =>
    selectors.some((selector) => !serviceSelects(selector, pod) && serviceSelects(selector, labelled(pod, wanted)));
  const cutOff = pods.filter((pod) => onlyAdds(pod, wanted) && gainsService(pod));
  if (cutOff.length > 0 && (await relabel(planner, cutOff, wanted)))
    planner.warn(
      `The ${count(cutOff.length, 'old pod')} first get the new labels, so that their Service reaches them again.`,
    );
  planner.warn(
    `The old pods run beside the new ones, which needs room for both. If the new ones do not become ready, ${listOf(serving.map((each) => `ReplicaSet/${objectName(each)}`))} stays, and must later be deleted by hand.`,
  );
  return { propagation: 'Orphan', oldReplicaSets };
}

/** A StatefulSet or a DaemonSet adopts the pods that its selector matches, and then rolls them. */
async function ofPodOwner(planner: Planner, live: JsonObject, wanted: JsonObject): Promise<OldPods | undefined> {
  const pods = (await runningPods(planner, live)).filter((pod) => isOwnedBy(pod, live));
  const strangers = pods.filter((pod) => !isAdopted(pod, wanted));
  // A DaemonSet at once replaces a pod that it no longer selects. A StatefulSet cannot, while the name is taken.
  const canRelabel = (pod: JsonObject): boolean =>
    isAdopted(labelled(pod, wanted), wanted) && (live.kind === 'StatefulSet' || onlyAdds(pod, wanted));
  if (!strangers.every(canRelabel) || !(await relabel(planner, strangers, wanted))) return undefined;
  if (pods.length > 0) {
    planner.warn(
      `The ${count(pods.length, 'pod')} of ${planner.name(refOf(live))} are orphaned and keep running. The new one adopts them, and replaces them by its update strategy if its pod template differs.`,
    );
  }
  return { propagation: 'Orphan', oldReplicaSets: [] };
}

/** False if the account may not patch pods. */
async function relabel(planner: Planner, pods: readonly JsonObject[], wanted: JsonObject): Promise<boolean> {
  try {
    for (const pod of pods) await planner.update(await planner.read(refOf(pod)), labelEdits(pod, wanted));
    return true;
  } catch (error) {
    if (!hasCode(error, 'forbidden')) throw error;
    planner.warn(
      'With permission to patch pods, Kedge could give the old pods the new labels, so that they keep serving.',
    );
    return false;
  }
}

function labelEdits(pod: JsonObject, wanted: JsonObject): FieldEdit[] {
  return Object.entries(objectAt(wanted, 'spec', 'selector', 'matchLabels'))
    .map(([key, value]) => ({ path: ['metadata', 'labels', key], value }))
    .filter(({ path, value }) => getField(pod, path) !== value);
}

function labelled(pod: JsonObject, wanted: JsonObject): JsonObject {
  return labelEdits(pod, wanted).reduce(setField, pod);
}

/** Its present owner still selects it afterwards. */
function onlyAdds(pod: JsonObject, wanted: JsonObject): boolean {
  return labelEdits(pod, wanted).every(({ path }) => getField(pod, path) === undefined);
}

function isAdopted(object: JsonObject, wanted: JsonObject): boolean {
  return selectorMatches(dig(wanted, 'spec', 'selector'), dig(object, 'metadata', 'labels'));
}

/** Old and new pods cannot share a host port, and two writers can ruin a volume. */
function canRunTwice(deployment: JsonObject): boolean {
  const pod = podTemplateOf(deployment);
  return (
    textAt(deployment, 'spec', 'strategy', 'type') !== 'Recreate' &&
    claimsOf(pod).length === 0 &&
    !declaredPorts(pod).some(({ hostPort }) => hostPort)
  );
}

async function runningPods(planner: Planner, live: JsonObject): Promise<JsonObject[]> {
  return (await selectedBy(planner, live, 'v1', 'Pod')).filter((pod) => !hasPodEnded(pod) && !isTerminating(pod));
}

export async function selectedBy(
  { cluster }: Planner,
  workload: JsonObject,
  apiVersion: string,
  kind: string,
): Promise<JsonObject[]> {
  return cluster.list(await cluster.resourceOf({ apiVersion, kind }), {
    namespace: refOf(workload).namespace,
    labelSelector: selectorQuery(dig(workload, 'spec', 'selector')),
  });
}
