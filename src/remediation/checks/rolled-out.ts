import { z } from 'zod';
import { refusal } from '../../base/errors.js';
import { dig } from '../../model/manifest/json.js';
import { defineCheck } from '../engine/check.js';
import { objectParameter } from '../engine/parameters.js';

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
  summary: 'A Deployment, StatefulSet or DaemonSet has all its pods updated and available, and no old ones.',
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
    return updated >= wanted - heldBack && ready >= wanted && all <= wanted
      ? undefined
      : `${name} has ${updated} updated and ${ready} available of ${wanted} pods, and ${all} in all`;
  },
});
