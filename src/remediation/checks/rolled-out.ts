import { z } from 'zod';
import { PODS } from '../../analysis/health/read-snapshot.js';
import { hasPodEnded, isTerminating } from '../../analysis/health/workload.js';
import { attempt, hasCode, KedgeError, refusal } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { dig, type JsonObject } from '../../model/manifest/json.js';
import { selectorQuery } from '../../model/manifest/label-selector.js';
import { defineCheck } from '../engine/check.js';
import { objectParameter } from '../engine/parameters.js';
import type { TargetReader } from '../engine/target-reader.js';

/** The status fields that count a workload's pods. */
const COUNTS: Record<string, { wanted: string[]; updated: string; ready: string; all: string }> = {
  Deployment: { wanted: ['spec', 'replicas'], updated: 'updatedReplicas', ready: 'availableReplicas', all: 'replicas' },
  StatefulSet: { wanted: ['spec', 'replicas'], updated: 'updatedReplicas', ready: 'readyReplicas', all: 'replicas' },
  DaemonSet: {
    wanted: ['status', 'desiredNumberScheduled'],
    updated: 'updatedNumberScheduled',
    ready: 'numberAvailable',
    all: 'currentNumberScheduled',
  },
};

export const rolledOut = defineCheck({
  name: 'rolled-out',
  summary:
    'A Deployment, StatefulSet or DaemonSet has all its pods updated and available, and no old ones. At 0 replicas, its last pod must also have stopped.',
  parameters: z.strictObject({ object: objectParameter.optional() }),
  describe: (_parameters, object) => `${object} has rolled out`,
  async findProblem({ object }, reader) {
    const { ref, live } = await reader.object(object);
    const name = reader.name(ref);
    const counts = Object.hasOwn(COUNTS, ref.kind) ? COUNTS[ref.kind] : undefined;
    if (!counts) throw refusal(`${name} has no rollout.`, 'Wait for a field of its status.');
    if (!live) return `${name} is not in the cluster`;
    const number = (...keys: string[]): number => Number(dig(live, ...keys) ?? 0);
    if (number('status', 'observedGeneration') < number('metadata', 'generation'))
      return `the controller has not yet seen the change to ${name}`;
    const wanted = number(...counts.wanted);
    const [updated, ready, all] = [counts.updated, counts.ready, counts.all].map((key) => number('status', key)) as [
      number,
      number,
      number,
    ];
    const heldBack = number('spec', 'updateStrategy', 'rollingUpdate', 'partition');
    if (updated < wanted - heldBack || ready < wanted || all > wanted)
      return `${name} has ${updated} updated and ${ready} available of ${wanted} pods, and ${all} in all`;
    const stopping = wanted === 0 ? await countStopping(reader, ref.namespace, live) : 0;
    if (stopping) return `${name} has ${count(stopping, 'pod')} still terminating`;
    if (stopping === 0) reader.coverage.podsSeen.push(name);
    else reader.coverage.unchecked.push(`that the last pods of ${name} have stopped, since Kedge may not list pods`);
    return undefined;
  },
});

/** A Deployment's counts leave out a pod as soon as it is told to stop. Undefined when nothing tells. */
async function countStopping(
  { cluster }: TargetReader,
  namespace: string | undefined,
  live: JsonObject,
): Promise<number | undefined> {
  const labelSelector = selectorQuery(dig(live, 'spec', 'selector'));
  const pods = await attempt(cluster.list(PODS, { namespace, labelSelector }));
  if (!(pods instanceof KedgeError)) return pods.filter((pod) => isTerminating(pod) && !hasPodEnded(pod)).length;
  if (!hasCode(pods, 'forbidden')) throw pods;
  // A StatefulSet counts a pod until it is gone.
  const reported = live.kind === 'StatefulSet' ? 0 : dig(live, 'status', 'terminatingReplicas');
  return typeof reported === 'number' ? reported : undefined;
}
