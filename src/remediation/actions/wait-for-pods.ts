import { z } from 'zod';
import { uniqueBy } from '../../base/collections.js';
import { refusal } from '../../base/errors.js';
import { dig, listAt } from '../../model/manifest/json.js';
import { identityOf, isKind, type ObjectRef } from '../../model/manifest/object-ref.js';
import { objectParameter, timeoutParameter } from '../engine/parameters.js';
import { startsJob } from '../engine/plan.js';
import { Planner } from '../engine/plan/planner.js';
import { hasPods, workloadsChangedBy } from '../engine/pod-changes.js';
import { defineAction } from './action.js';

export const waitForPods = defineAction({
  name: 'wait-for-pods',
  summary:
    'Waits until pods are ready, shows progress, and stops early on a problem that waiting will not fix. As the last step, it runs after the new revision is deployed.',
  parameters: z
    .strictObject({
      object: objectParameter
        .optional()
        .describe(
          'Default: each workload whose pods the earlier steps change or delete, and each Job that they start.',
        ),
      all: z
        .boolean()
        .default(false)
        .describe("Also wait for the release's other Deployments, StatefulSets and DaemonSets."),
      timeout: timeoutParameter,
      ifNotReady: z
        .enum(['stop', 'revert'])
        .default('stop')
        .describe('`stop` leaves the changes in effect. `revert` takes them back, if they broke pods that were ready.'),
    })
    .refine(({ object, all }) => object === undefined || !all, 'takes object or all, not both'),
  async plan({ object, all, timeout, ifNotReady }, planner) {
    const workloads =
      object === undefined
        ? [...workloadsChangedBy(planner.writes), ...(all ? await planner.servers() : [])]
        : awaitedFor((await planner.object(object)).ref, planner);
    const unsuitable = workloads.find((ref) => !hasPods(ref));
    if (unsuitable)
      throw refusal(
        `${planner.name(unsuitable)} has no pods to wait for.`,
        'Name a Deployment, a StatefulSet, a DaemonSet, a Job or a Pod.',
      );
    planner.waitForPods(uniqueBy(workloads, identityOf), {
      timeoutMs: timeout,
      ifNotReady,
    });
  },
});

/** A pod that the plan deletes stands for its replacement, and a CronJob for the Jobs that the plan starts from it. */
function awaitedFor(ref: ObjectRef, planner: Planner): ObjectRef[] {
  const awaited = planner.writes.flatMap((write) => {
    if (startsJob(write)) {
      const [owner] = listAt(write.body, 'metadata', 'ownerReferences');
      const isFrom = ref.kind === 'CronJob' && ref.namespace === write.ref.namespace && dig(owner, 'name') === ref.name;
      return isFrom ? write.ref : [];
    }
    if (write.verb !== 'delete' || !isKind(ref, 'Pod') || identityOf(write.ref) !== identityOf(ref)) return [];
    if (write.replacedBy) return write.replacedBy;
    throw refusal(
      `This run deletes ${planner.name(ref)}, and Kedge knows of nothing that replaces it.`,
      'Leave out the wait, or name a workload.',
    );
  });
  return awaited.length > 0 ? awaited : [ref];
}
