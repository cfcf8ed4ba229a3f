import { isPodReady, numberAt } from '../../../analysis/health/workload.js';
import { attempt, hasCode, KedgeError, refusal } from '../../../base/errors.js';
import { dig, type JsonObject } from '../../../model/manifest/json.js';
import { selectorMatches } from '../../../model/manifest/label-selector.js';
import { isKind, refOf } from '../../../model/manifest/object-ref.js';
import { Planner } from '../../engine/plan/planner.js';

const BUDGETS = {
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
  namespaced: true,
};

/** The pods that the plan's earlier steps delete. */
export function deletedPodUids({ writes }: Planner): string[] {
  return writes.flatMap((write) => (write.verb === 'delete' && isKind(write.ref, 'Pod') ? write.uid : []));
}

/** The API server consults a PodDisruptionBudget only for an eviction, so for a deletion Kedge must. */
export async function heedBudgets(planner: Planner, pod: JsonObject, ignore: boolean): Promise<void> {
  if (!isPodReady(pod)) return;
  const name = planner.name(refOf(pod));
  const { namespace } = refOf(pod);
  const budgets = await attempt(planner.cluster.list(BUDGETS, { namespace }));
  if (hasCode(budgets, 'forbidden'))
    return planner.warn(`${name} is ready. A deletion ignores PodDisruptionBudgets, and Kedge may not list them.`);
  if (budgets instanceof KedgeError) throw budgets;
  const earlier = await Promise.all(
    planner.writes.flatMap((write) =>
      write.verb === 'delete' && isKind(write.ref, 'Pod') && write.ref.namespace === namespace
        ? planner.read(write.ref)
        : [],
    ),
  );
  for (const budget of budgets) {
    const selector = dig(budget, 'spec', 'selector');
    const counts = (each: JsonObject | undefined): boolean =>
      !!selector && !!each && isPodReady(each) && selectorMatches(selector, dig(each, 'metadata', 'labels'));
    const left = numberAt(budget, 'status', 'disruptionsAllowed') - earlier.filter(({ live }) => counts(live)).length;
    if (!counts(pod) || left > 0) continue;
    const problem = `${name} is ready, and ${planner.name(refOf(budget))} allows no further disruption now.`;
    if (!ignore)
      throw refusal(problem, 'Wait until its other pods are ready. To delete it all the same, add ignoreBudget=true.');
    planner.warn(`${problem} This deletion breaks that budget.`);
  }
}
