import { z } from 'zod';
import { readHealth } from '../../analysis/health/read-health.js';
import { hasPodEnded, runsToCompletion } from '../../analysis/health/workload.js';
import { attempt, KedgeError, refusal } from '../../base/errors.js';
import { textAt, type JsonObject } from '../../model/manifest/json.js';
import { isKind, refOf } from '../../model/manifest/object-ref.js';
import { isKept } from '../../model/release/marks.js';
import { OptionalReads } from '../../platform/kube/optional-reads.js';
import { ownerChains } from '../engine/owners.js';
import { objectParameter } from '../engine/parameters.js';
import { Planner } from '../engine/plan/planner.js';
import { hasPods } from '../engine/pod-changes.js';
import { defineAction } from './action.js';
import { assertEnded } from './edits/deletable.js';
import { deletedPodUids, heedBudgets } from './edits/disruption-budgets.js';
import { assertDeletionHelps, describePodDeletion } from './edits/pod-deletion.js';

export const deletePod = defineAction({
  name: 'delete-pod',
  summary:
    'Deletes one pod, with its grace period and never by force, and says what will replace it. A deletion ends its plan: only `wait-for-pods`, which then waits for the replacement, or other deletions can follow it, and `checks` run before it.',
  parameters: z.strictObject({
    object: objectParameter.optional().describe("The pod. Default: the runbook's target, if that is an object."),
    ignoreBudget: z
      .boolean()
      .default(false)
      .describe('Delete a ready pod although its PodDisruptionBudget allows no disruption.'),
    evenIfRunning: z.boolean().default(false).describe("Stop a Job's pod that is still running."),
  }),
  async plan({ object, ignoreBudget, evenIfRunning }, planner) {
    const subject = await planner.object(object);
    const { ref } = subject;
    const name = planner.name(ref);
    if (!isKind(ref, 'Pod'))
      throw refusal(`${name} is not a pod.`, 'Name one pod. To replace all pods of a workload, run restart.');
    if (!subject.live)
      throw refusal(`${name} is not in the cluster.`, 'It may have been replaced already. Run explain.');
    const pod = planner.writable(subject);
    assertDeletionHelps(name, pod, Date.now());
    if (isKept(pod))
      throw refusal(
        `${name} has helm.sh/resource-policy: keep, so Kedge does not delete it.`,
        'Delete it by hand if you are sure.',
      );
    if (runsToCompletion(pod)) await assertEnded(planner, subject, evenIfRunning);
    await heedBudgets(planner, pod, ignoreBudget);

    const isPodOwner = (owner: JsonObject): boolean => owner !== pod && hasPods(refOf(owner));
    const owners = subject.owners ?? (await ownerChains(planner.cluster, pod, isPodOwner))[0]!.slice(1);
    const workload = owners.find(isPodOwner);
    const optional = new OptionalReads();
    const [health, node] = await Promise.all([
      workload && readHealth(planner.cluster, workload, { optional, masker: planner.masker, now: new Date() }),
      readNode(planner, pod),
    ]);
    const owner = workload ?? owners.at(-1);
    const deleted = deletedPodUids(planner);
    const isReplaced = workload && !(workload.kind === 'Job' && hasPodEnded(pod));
    await planner.deleteLast(subject, isReplaced ? refOf(workload) : undefined);
    for (const text of describePodDeletion({
      pod,
      owner,
      health,
      node,
      deleted,
      name: (each) => planner.name(refOf(each)),
    }))
      planner.warn(text);
    for (const text of optional.notes()) planner.warn(text);
  },
});

/** Many accounts may read no node, and a warning is all that depends on it. */
async function readNode({ cluster }: Planner, pod: JsonObject): Promise<JsonObject | undefined> {
  const name = textAt(pod, 'spec', 'nodeName');
  const node = name ? await attempt(cluster.get({ apiVersion: 'v1', kind: 'Node', name })) : undefined;
  return node instanceof KedgeError ? undefined : node;
}
