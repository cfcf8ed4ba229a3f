import { attempt, KedgeError } from '../../base/errors.js';
import { capitalise } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { type JsonObject, objectAt } from '../../model/manifest/json.js';
import { describeStall, namePods } from './pods/next-pods.js';
import { findMisfit } from './pods/nodes.js';
import type { Rehearsal } from './rehearsal.js';
import { trialOf } from './trial-pod.js';

const AUTOSCALED = /^(karpenter\.sh|cluster-autoscaler\.kubernetes\.io)\/|^eks\.amazonaws\.com\/compute-type$/;

/** Pods that no node of today could hold, even if it were empty. */
export async function predictUnschedulable(rehearsal: Rehearsal): Promise<Conclusion[]> {
  const starting = rehearsal.pods.filter(({ starts }) => starts !== 'never');
  if (starting.length === 0) return [];
  const nodes = await rehearsal.facts.list(
    { apiVersion: 'v1', kind: 'Node' },
    undefined,
    'check that a node can hold each new pod',
  );
  if (!nodes) return [];
  const judged = starting.map(async (next): Promise<Conclusion[]> => {
    const misfit = findMisfit(next, (await trialOf(next, rehearsal)).pod, nodes);
    if (!misfit) return [];
    const growth = await describeGrowth(nodes, rehearsal);
    return [
      {
        code: 'pods-unschedulable',
        severity: growth ? 'info' : 'warning',
        subject: next.name,
        summary: `${capitalise(namePods(next))} will stay Pending${growth ? ' until a node is added' : ''}: ${misfit.problem}.`,
        cause: growth ?? `Kedge checked the nodes that exist now, and saw no node autoscaler. ${describeStall(next)}`,
        evidence: misfit.evidence,
        advice: misfit.advice,
      },
    ];
  });
  return (await Promise.all(judged)).flat();
}

/** Undefined when the cluster shows no sign of a node autoscaler. */
async function describeGrowth(
  nodes: readonly JsonObject[],
  { deploy: { cluster } }: Rehearsal,
): Promise<string | undefined> {
  const autoscaled = 'The cluster has a node autoscaler. Kedge cannot tell whether it can add a node that fits.';
  const marks = nodes.flatMap((node) =>
    ['labels', 'annotations'].flatMap((part) => Object.keys(objectAt(node, 'metadata', part))),
  );
  if (marks.some((mark) => AUTOSCALED.test(mark)) || (await cluster.discovery.kindsIn('karpenter.sh')).length > 0)
    return autoscaled;
  const status = await attempt(
    cluster.get({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'kube-system', name: 'cluster-autoscaler-status' }),
  );
  if (status instanceof KedgeError)
    return 'Kedge could not read whether the cluster has a node autoscaler, which might add one.';
  return status && autoscaled;
}
