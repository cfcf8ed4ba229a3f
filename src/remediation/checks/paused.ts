import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { refOf } from '../../model/manifest/object-ref.js';
import { nameReconciler } from '../../model/release/reconciler.js';
import { readParent } from '../../sources/releases/parents.js';
import { reconcilerFrom } from '../../sources/releases/reconcilers.js';
import { defineCheck } from '../engine/check.js';

/** Argo CD watches what it applies, and so takes an edit back at once. */
const PARENT_REACTS_MS = 5000;

export const paused = defineCheck({
  name: 'paused',
  summary:
    "The release's HelmRelease or Application is paused. Under an Argo CD parent that heals by itself, it still is five seconds later.",
  parameters: z.strictObject({}),
  describe: () => 'the controller is paused for the release',
  async findProblem(_parameters, reader) {
    const reconciler = reader.requireReconciler();
    const name = nameReconciler(reconciler);
    const parent = await readParent(reader.cluster, reconciler.object);
    const mayReact = parent?.tool === 'Argo CD' && (!parent.reconciler || parent.reconciler.selfHeal);
    if (mayReact && reconciler.pausedBy) await sleep(PARENT_REACTS_MS);
    const live = await reader.cluster.get(refOf(reconciler.object));
    if (live && reconcilerFrom(live).pausedBy) return undefined;
    return `${name} is not paused${parent ? `, and ${parent.name} applies it` : ''}`;
  },
});
