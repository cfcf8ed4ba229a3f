import { z } from 'zod';
import { describeOverwrites, waitingDeploy } from '../../analysis/drift/resumption.js';
import { refusal } from '../../base/errors.js';
import { nameReconciler } from '../../model/release/reconciler.js';
import { failureOf } from '../../sources/flux/status.js';
import { describePause, pauseOf } from '../../sources/releases/pause.js';
import { timeoutParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { controlsOf, previewAndAwait, readReadyChart } from './edits/steering.js';

export const reconcile = defineAction({
  name: 'reconcile',
  summary:
    'Has Flux try the release again with its retries reset, or Argo CD sync it, and waits for the controller and the pods. Make it the last step.',
  parameters: z.strictObject({
    force: z.boolean().default(false).describe('Flux only: upgrade although nothing has changed.'),
    prune: z
      .boolean()
      .default(false)
      .describe('Argo CD only: delete what Git no longer has, also where its automated sync does not.'),
    timeout: timeoutParameter,
  }),
  async plan({ timeout, ...options }, planner) {
    const reconciler = planner.requireReconciler();
    const { tool, object } = reconciler;
    const pause = pauseOf(reconciler);
    // An Application whose automated sync is off by design is synced by hand.
    if (pause && (pause.isKedges || tool === 'Flux'))
      throw refusal(
        `${nameReconciler(reconciler)} is paused. ${describePause(pause)}`,
        'Run unpause, which shows what will be overwritten.',
      );
    await controlsOf(reconciler).retry(planner, options);
    const scan = await planner.scan();
    const waiting = tool === 'Flux' ? waitingDeploy(scan, await readReadyChart(planner)) : undefined;
    const deploys = tool === 'Argo CD' || options.force || !!waiting || !!failureOf(object);
    previewAndAwait(planner, [...(waiting ? [`Flux ${waiting}.`] : []), ...describeOverwrites(scan, deploys)], timeout);
  },
});
