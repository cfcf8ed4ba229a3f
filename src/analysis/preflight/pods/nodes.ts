import { count, listOf } from '../../../base/words.js';
import { child, dig, type JsonObject, listAt, objectAt, textAt, type Value } from '../../../model/manifest/json.js';
import { selectorMatches } from '../../../model/manifest/label-selector.js';
import { everyContainer } from '../../health/containers.js';
import type { NextPods } from './next-pods.js';
import { amountsOf, formatAmount, podAmounts } from './resources.js';
import { mayBeUnavailable } from './rollout.js';

/** Why the scheduler will find no node. `problem` completes a summary. */
export interface Misfit {
  problem: string;
  evidence: string[];
  advice: string;
}

/** Taints that tell of a node's present condition, which passes. */
const PASSING_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\/|DeletedByClusterAutoscaler$|^karpenter\.sh\//;

/** Judged as if the nodes were empty, since other pods come and go. `pod` is the pod as admitted. */
export function findMisfit(next: NextPods, pod: JsonObject, nodes: readonly JsonObject[]): Misfit | undefined {
  if (nodes.length === 0 || textAt(pod, 'spec', 'nodeName')) return undefined;
  if ((textAt(pod, 'spec', 'schedulerName') || 'default-scheduler') !== 'default-scheduler') return undefined;
  const selected = nodes.filter((node) => selects(pod, node));
  const open = selected.filter((node) => barringTaints(pod, node).length === 0);
  // A DaemonSet makes pods only for the nodes that suit it.
  if (open.length === 0 && next.ref.kind === 'DaemonSet') return undefined;
  if (selected.length === 0) {
    const labels = Object.entries(objectAt(pod, 'spec', 'nodeSelector')).map(
      ([key, value]) => `${key}=${String(value)}`,
    );
    const keys = requiredTerms(pod).flatMap((term) =>
      listAt(term, 'matchExpressions').map((each) => textAt(each, 'key')!),
    );
    return {
      problem: `no node matches the ${listOf([...(labels.length > 0 ? ['nodeSelector'] : []), ...(keys.length > 0 ? ['node affinity'] : [])]) || 'node affinity'}`,
      evidence: [
        `The cluster has ${count(nodes.length, 'node')}. The pod selects by ${listOf([...labels, ...keys]) || 'name'}.`,
      ],
      advice: 'Correct the selector in the values, or add such a node first.',
    };
  }
  if (open.length === 0) {
    const taints = new Set(selected.flatMap((node) => barringTaints(pod, node)));
    return {
      problem: 'every suitable node has a taint that is not tolerated',
      evidence: [`The taints are ${listOf([...taints])}.`],
      advice: 'Add a toleration in the values, or select other nodes.',
    };
  }
  const requests = Object.entries(podAmounts(pod, 'requests'));
  const room = (node: JsonObject, resource: string): number =>
    amountsOf(dig(node, 'status', 'allocatable'))[resource] ?? (resource === 'ephemeral-storage' ? Infinity : 0);
  const large = open.filter((node) => requests.every(([resource, amount]) => amount <= room(node, resource)));
  if (large.length > 0) return findCrowding(next, pod, large.length);
  return {
    problem: 'no node is large enough, even when empty',
    evidence: requests
      .filter(([resource, amount]) => open.some((node) => amount > room(node, resource)))
      .map(([resource, amount]) => {
        const most = Math.max(...open.map((node) => room(node, resource)));
        return `One pod requests ${formatAmount(resource, amount)} of ${resource}, and the most that a suitable node offers is ${formatAmount(resource, most)}.`;
      }),
    advice: 'Check the units of the request, and lower it or add a larger node first.',
  };
}

/** Pods that keep away from each other need a node each, and a rollout one more unless an old pod may go first. */
function findCrowding(
  { ref, workload, live, wanted, isChanged }: NextPods,
  pod: JsonObject,
  nodes: number,
): Misfit | undefined {
  if (!['Deployment', 'StatefulSet'].includes(ref.kind)) return undefined;
  const old = objectAt(live, 'spec', 'template');
  const rule = reasonToAvoid(pod, pod);
  if (!rule) return undefined;
  const evidence = [`It wants ${count(wanted, 'pod')}, and ${count(nodes, 'node')} can take one.`];
  if (wanted > nodes)
    return {
      problem: `its ${rule} allows one pod on a node, and there are too few`,
      evidence,
      advice: 'Lower the replicas, relax that rule, or add nodes first.',
    };
  const isFull = wanted === nodes && Number(dig(live, 'status', 'readyReplicas') ?? 0) >= nodes;
  const staysPut = ['nodeSelector', 'tolerations'].every(
    (key) => JSON.stringify(dig(old, 'spec', key)) === JSON.stringify(dig(workload, 'spec', 'template', 'spec', key)),
  );
  if (!isChanged || !isFull || !staysPut || !reasonToAvoid(pod, old) || mayBeUnavailable(workload, wanted) > 0)
    return undefined;
  return {
    problem: `its ${rule} keeps a new pod off every node that has an old one, and no old pod may go first`,
    evidence,
    advice: 'Set maxUnavailable to 1 or more, or add a node first.',
  };
}

function reasonToAvoid(pod: JsonObject, other: JsonObject): string | undefined {
  const hostPorts = (of: JsonObject): Value[] =>
    everyContainer(of).flatMap((container) =>
      listAt(container, 'ports').map((port) =>
        child(port, dig(of, 'spec', 'hostNetwork') ? 'containerPort' : 'hostPort'),
      ),
    );
  if (hostPorts(pod).some((port) => port && hostPorts(other).includes(port))) return 'host port';
  const repels = listAt(
    pod,
    'spec',
    'affinity',
    'podAntiAffinity',
    'requiredDuringSchedulingIgnoredDuringExecution',
  ).some(
    (term) =>
      child(term, 'topologyKey') === 'kubernetes.io/hostname' &&
      child(term, 'labelSelector') &&
      (pod === other || !child(term, 'matchLabelKeys')) &&
      !child(term, 'mismatchLabelKeys') &&
      selectorMatches(objectAt(term, 'labelSelector'), objectAt(other, 'metadata', 'labels')),
  );
  return repels ? 'pod anti-affinity' : undefined;
}

function requiredTerms(pod: JsonObject): Value[] {
  return listAt(
    pod,
    'spec',
    'affinity',
    'nodeAffinity',
    'requiredDuringSchedulingIgnoredDuringExecution',
    'nodeSelectorTerms',
  );
}

function selects(pod: JsonObject, node: JsonObject): boolean {
  const labels = objectAt(node, 'metadata', 'labels');
  const holds = (expression: Value, on: JsonObject): boolean => {
    const difference = Number(child(on, textAt(expression, 'key') ?? '')) - Number(listAt(expression, 'values')[0]);
    const operator = child(expression, 'operator');
    if (operator === 'Gt' || operator === 'Lt') return operator === 'Gt' ? difference > 0 : difference < 0;
    return selectorMatches({ matchExpressions: [expression!] }, on);
  };
  const terms = requiredTerms(pod);
  const suits = (term: Value): boolean =>
    listAt(term, 'matchExpressions').every((each) => holds(each, labels)) &&
    listAt(term, 'matchFields').every((each) => holds(each, { 'metadata.name': dig(node, 'metadata', 'name') }));
  return (
    selectorMatches({ matchLabels: objectAt(pod, 'spec', 'nodeSelector') }, labels) &&
    (terms.length === 0 || terms.some(suits))
  );
}

function barringTaints(pod: JsonObject, node: JsonObject): string[] {
  const tolerates = (taint: Value, toleration: Value): boolean => {
    const agrees = (field: string): boolean =>
      !child(toleration, field) || child(toleration, field) === child(taint, field);
    const isEqual = (textAt(toleration, 'value') ?? '') === (textAt(taint, 'value') ?? '');
    return agrees('key') && agrees('effect') && (isEqual || (textAt(toleration, 'operator') || 'Equal') !== 'Equal');
  };
  return listAt(node, 'spec', 'taints')
    .filter((taint) => child(taint, 'effect') !== 'PreferNoSchedule' && !PASSING_TAINT.test(textAt(taint, 'key') ?? ''))
    .filter((taint) => !listAt(pod, 'spec', 'tolerations').some((toleration) => tolerates(taint, toleration)))
    .map((taint) => `${textAt(taint, 'key')}:${textAt(taint, 'effect')}`);
}
