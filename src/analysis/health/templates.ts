import { dig, type JsonObject, objectAt, same, textAt } from '../../model/manifest/json.js';
import type { WorkloadPods } from './health.js';
import type { WorkloadSnapshot } from './snapshot.js';
import { conditionOf, createdAt, isTerminating, numberAt, objectName, podTemplateOf, statusLags } from './workload.js';

/** The pod template that a ReplicaSet, ControllerRevision or Job holds, without what its controller adds. */
export function templateIn(child: JsonObject): JsonObject {
  const { metadata, spec } = objectAt(child.kind === 'ControllerRevision' ? child.data : child, 'spec', 'template');
  const labels = Object.entries(objectAt(metadata, 'labels')).filter(
    ([key]) => !/^(pod-template-hash|(batch\.kubernetes\.io\/)?(controller-uid|job-name))$/.test(key),
  );
  return { metadata: { labels: Object.fromEntries(labels), annotations: objectAt(metadata, 'annotations') }, spec };
}

export function holdsTemplateOf(child: JsonObject, live: JsonObject): boolean {
  return same(templateIn(child), templateIn({ spec: { template: podTemplateOf(live) } }));
}

/** The ReplicaSet or ControllerRevision of the workload's template. Undefined until the controller has made one. */
export function currentChild({ live, children = [] }: WorkloadSnapshot): JsonObject | undefined {
  const number = (child: JsonObject): number =>
    numberAt(child, 'revision') || numberAt(child, 'metadata', 'annotations', 'deployment.kubernetes.io/revision');
  const newestFirst = children.toSorted((a, b) => number(b) - number(a));
  // A ControllerRevision does not gain the defaults that a newer server adds, so it may differ from its own template.
  const isNewest = !statusLags(live) && dig(live, 'spec', 'paused') !== true;
  return newestFirst.find((child) => holdsTemplateOf(child, live)) ?? (isNewest ? newestFirst[0] : undefined);
}

export function sortPods(snapshot: WorkloadSnapshot): WorkloadPods {
  const { pods = [] } = snapshot;
  const staying = pods.filter((pod) => !isTerminating(pod));
  const isCurrent = currentPodTest(snapshot);
  return {
    current: staying.filter(isCurrent),
    old: staying.filter((pod) => !isCurrent(pod)),
    terminating: pods.filter(isTerminating),
  };
}

/** The ReplicaSet or ControllerRevision of that name made this pod. Undefined when the pod does not say. */
export function isMadeBy(name: string, pod: JsonObject): boolean | undefined {
  const labels = objectAt(pod, 'metadata', 'labels');
  const hash = textAt(labels, 'pod-template-hash') ?? textAt(labels, 'controller-revision-hash');
  // A StatefulSet's label holds the whole name, and the others' only its end.
  return hash === undefined ? undefined : name === hash || name.endsWith(`-${hash}`);
}

export function hasRolledOut(snapshot: WorkloadSnapshot): boolean {
  const { live, children = [] } = snapshot;
  const current = currentChild(snapshot);
  if (statusLags(live) || (current && currentNameInStatus(live) !== objectName(current))) return false;
  if (live.kind === 'Deployment') return conditionOf(live, 'Progressing', 'True')?.reason === 'NewReplicaSetAvailable';
  // A StatefulSet's first revision is its current one from the start.
  const isLater = children.some((child) => createdAt(child) < createdAt(current));
  return isLater && textAt(live, 'status', 'currentRevision') === objectName(current);
}

function currentPodTest(snapshot: WorkloadSnapshot): (pod: JsonObject) => boolean {
  const { live, children } = snapshot;
  if (live.kind === 'Job' || live.kind === 'Pod') return () => true;
  const name = children?.length ? objectName(currentChild(snapshot)) : currentNameInStatus(live);
  const generation = textAt(live, 'metadata', 'annotations', 'deprecated.daemonset.template.generation');
  return (pod) => {
    const made = textAt(pod, 'metadata', 'labels', 'pod-template-generation');
    return (name === undefined ? undefined : isMadeBy(name, pod)) ?? (!made || !generation || made === generation);
  };
}

/** Empty while the status is that of an earlier spec, and undefined where it does not say. */
function currentNameInStatus(live: JsonObject): string | undefined {
  if (live.kind === 'DaemonSet') return undefined;
  if (statusLags(live)) return '';
  if (live.kind === 'StatefulSet') return textAt(live, 'status', 'updateRevision');
  const progress = conditionOf(live, 'Progressing', 'True') ?? conditionOf(live, 'Progressing', 'False');
  return /replica ?set "([^"]+)"/i.exec(textAt(progress, 'message') ?? '')?.[1];
}
