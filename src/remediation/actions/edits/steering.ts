import { sha256 } from '../../../base/hash.js';
import { textAt } from '../../../model/manifest/json.js';
import type { Reconciler } from '../../../model/release/reconciler.js';
import { readSuppliersIfAllowed } from '../../../sources/flux/chart-supply.js';
import type { Planner } from '../../engine/plan/planner.js';
import { argoCdControls } from './argocd-controls.js';
import type { Controls } from './controls.js';
import { fluxControls } from './flux-controls.js';

export function controlsOf({ tool }: Reconciler): Controls {
  return tool === 'Flux' ? fluxControls : argoCdControls;
}

/** The version of the chart that Flux has ready to deploy. */
export async function readReadyChart(planner: Planner): Promise<string | undefined> {
  const { tool, object } = planner.requireReconciler();
  const chart = tool === 'Flux' ? (await readSuppliersIfAllowed(planner.cluster, object)).at(-1) : undefined;
  return chart?.link.kind === 'HelmChart' ? textAt(chart.live, 'status', 'artifact', 'revision') : undefined;
}

/** Shows what the controller will overwrite, then waits for it and for the pods. */
export function previewAndAwait(planner: Planner, preview: readonly string[], timeoutMs: number): void {
  for (const line of preview) planner.warn(line);
  const { tool } = planner.requireReconciler();
  // No digest covers warnings, and an edit that is made after the plan was shown must not be lost unseen.
  const terms = { tool, requestedAt: planner.plannedAt.toISOString(), preview: sha256(preview.join('\n')) };
  planner.wait({ check: 'reconciled', with: terms }, timeoutMs, 'stop');
  planner.writes.push({ verb: 'wait', workloads: [], ofRelease: true, timeoutMs, ifNotReady: 'stop' });
}
