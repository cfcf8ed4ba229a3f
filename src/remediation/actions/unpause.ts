import { z } from 'zod';
import { describeResumption } from '../../analysis/drift/resumption.js';
import { refusal } from '../../base/errors.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { nameReconciler } from '../../model/release/reconciler.js';
import { describePause, pauseNoteEdits, pauseOf } from '../../sources/releases/pause.js';
import { timeoutParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { controlsOf, previewAndAwait, readReadyChart } from './edits/steering.js';

export const unpause = defineAction({
  name: 'unpause',
  summary:
    'Ends a pause. It shows first what Flux or Argo CD will then overwrite, and waits for the controller and the pods. Make it the last step.',
  parameters: z.strictObject({ timeout: timeoutParameter }),
  async plan({ timeout }, planner) {
    const reconciler = planner.requireReconciler();
    const pause = pauseOf(reconciler);
    if (!pause)
      throw refusal(
        `${nameReconciler(reconciler)} is not paused.`,
        `To have ${reconciler.tool} deploy now, run reconcile.`,
      );
    planner.warn(describePause(pause));
    const preview = describeResumption(await planner.scan(), await readReadyChart(planner));
    const controls = controlsOf(reconciler);
    const edits = [...controls.unpause(reconciler), ...pauseNoteEdits(reconciler.object, undefined)];
    await planner.update(await planner.read(refOf(reconciler.object)), edits);
    await controls.wake(planner);
    previewAndAwait(planner, preview, timeout);
  },
});
