import { z } from 'zod';
import { refusal } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { lastKey } from '../../model/manifest/field-path.js';
import type { FieldEdit } from '../../model/manifest/fields.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { nameReconciler } from '../../model/release/reconciler.js';
import { readParent } from '../../sources/releases/parents.js';
import { describePause, pauseNoteEdits, pauseOf } from '../../sources/releases/pause.js';
import { maskTyped } from '../engine/plan/run-request.js';
import { defineAction } from './action.js';
import { controlsOf } from './edits/steering.js';

export const pause = defineAction({
  name: 'pause',
  summary:
    "Suspends the release's HelmRelease, or turns off its Application's automated sync, and notes on it who asked and why.",
  parameters: z.strictObject({ reason: z.string().optional().describe("Why. The run's `--reason` takes its place.") }),
  whenUndone:
    'This ends the pause, and does not show what the controller will then overwrite. To see that first, run unpause.',
  async plan({ reason: given }, planner) {
    const reconciler = planner.requireReconciler();
    const { tool, object } = reconciler;
    const earlier = pauseOf(reconciler);
    if (earlier)
      throw refusal(
        `${nameReconciler(reconciler)} is already paused. ${describePause(earlier)}`,
        'To end the pause, run unpause.',
      );
    const subject = await planner.read(refOf(object));
    const { requester, reason: ofRun } = planner.request;
    const reason = ofRun ?? (given?.trim() ? maskTyped(planner.masker, planner.request, given.trim()) : undefined);
    const note = { by: requester.name, at: planner.plannedAt.toISOString(), reason };
    const noting = pauseNoteEdits(object, note);
    const parent = (await readParent(planner.cluster, object))?.reconciler;
    const isWiped = ({ path }: FieldEdit): boolean =>
      parent?.object.kind === 'ApplicationSet' &&
      !parent.ignores({ object: subject.ref, path, manager: 'kedge', bodies: [object] });
    const dropped = noting.filter(isWiped).map(({ path }) => lastKey(path));
    await planner.update(subject, [
      ...controlsOf(reconciler).pause(subject, planner),
      ...(dropped.length > 0 ? [] : noting),
    ]);
    if (dropped.length > 0)
      planner.warn(
        `Its ApplicationSet removes unknown annotations, so only this run shows who asked and why. To show that in the finding too, add ${listOf(dropped)} to its preservedFields.annotations.`,
      );
    if (!reason)
      planner.warn('No reason was given, so whoever finds this pause will not know why. Add one with --reason.');
    planner.next(
      `While it is paused, ${tool} deploys no change from Git to this release. Commit to Git every live change that you want to keep, then run unpause.`,
    );
  },
});
