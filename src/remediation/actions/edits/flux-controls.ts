import { attempt, hasCode, KedgeError } from '../../../base/errors.js';
import type { FieldEdit } from '../../../model/manifest/fields.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatLink } from '../../../model/manifest/link.js';
import { readSuppliersIfAllowed } from '../../../sources/flux/chart-supply.js';
import { SUSPEND } from '../../../sources/flux/helm-release.js';
import { failureOf, fluxCondition, isSuspended } from '../../../sources/flux/status.js';
import { annotationPath } from '../../../sources/releases/pause.js';
import type { Planner } from '../../engine/plan/planner.js';
import type { Controls } from './controls.js';

export const fluxControls: Controls = {
  pause({ live }, planner) {
    if (fluxCondition(live, 'Reconciling', 'True') && !failureOf(live!))
      planner.warn('Flux is working on the release now. A pause does not stop an upgrade that has begun.');
    return [{ path: SUSPEND, value: true }];
  },

  unpause: () => [{ path: SUSPEND }],

  wake: (planner) => request(planner, planner.requireReconciler().object),

  async retry(planner, { force, prune }) {
    if (prune)
      throw new KedgeError('usage', 'prune is for Argo CD.', {
        hint: "Flux's upgrades always delete what the chart has dropped.",
      });
    const { object, selfHeal } = planner.requireReconciler();
    // Only a source that fails is fetched again: a sound one might bring commits that nobody has seen in this plan.
    for (const { link, live } of await readSuppliersIfAllowed(planner.cluster, object)) {
      if (!live || !failureOf(live) || isSuspended(live)) continue;
      const refused = await attempt(request(planner, live));
      if (refused && !hasCode(refused, 'forbidden')) throw refused;
      if (refused)
        planner.warn(
          `Kedge may not ask Flux to fetch ${formatLink(link)} again. Flux tries that by itself, at growing intervals.`,
        );
      else if (link.kind !== 'HelmChart')
        planner.warn(`Once ${formatLink(link)} can be fetched, Flux deploys from it to every release that uses it.`);
    }
    await request(planner, object, 'resetAt', ...(force ? ['forceAt'] : []));
    if (!force && !failureOf(object) && !selfHeal)
      planner.warn(
        'The HelmRelease reports no failure. Unless its chart or values have changed, Flux does nothing. To make it upgrade anyway, add force=true.',
      );
  },
};

/** Flux heeds the other annotations only while they equal `requestedAt`. */
function request(planner: Planner, live: JsonObject, ...more: string[]): Promise<void> {
  const stamp = (key: string): FieldEdit => ({
    path: annotationPath(`reconcile.fluxcd.io/${key}`),
    value: planner.plannedAt.toISOString(),
  });
  return planner.ask(live, { edits: [stamp('requestedAt'), ...more.map(stamp)] });
}
