import { asSentence, formatTime, truncate } from '../../base/words.js';
import { fieldOwnersOf } from '../../model/field-ownership/managed-fields.js';
import type { Path } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField } from '../../model/manifest/fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Reconciler } from '../../model/release/reconciler.js';

/** What `pause` leaves on a HelmRelease or an Application. It lies in the cluster, so a terminal and the bot both see it. */
export interface PauseNote {
  by: string;
  at: string;
  reason?: string;
}

/** Who holds a reconciler back. Of a pause that is not Kedge's, the cluster knows only the tool. */
export interface Pause extends Partial<PauseNote> {
  isKedges: boolean;
  manager?: string;
}

const ANNOTATIONS: Record<keyof PauseNote, string> = {
  by: 'kedge/paused-by',
  at: 'kedge/paused-at',
  reason: 'kedge/pause-reason',
};

export function annotationPath(key: string): Path {
  return ['metadata', 'annotations', key];
}

/** Without a note, they remove the one that is there. */
export function pauseNoteEdits(live: JsonObject, note: PauseNote | undefined): FieldEdit[] {
  return Object.entries(ANNOTATIONS)
    .map(([key, annotation]) => ({ path: annotationPath(annotation), value: note?.[key as keyof PauseNote] }))
    .filter(({ path, value }) => value !== getField(live, path));
}

export function pauseOf({ object, pausedBy }: Reconciler): Pause | undefined {
  if (!pausedBy) return undefined;
  const owner = fieldOwnersOf(object, pausedBy)[0]?.entry;
  const [by, at, reason] = Object.values(ANNOTATIONS).map(
    (annotation) => getField(object, annotationPath(annotation)) as string | undefined,
  );
  // The note outlives a pause that was lifted by hand, and says nothing of the next one.
  const isKedges = owner ? owner.manager.startsWith('kedge') : by !== undefined;
  return isKedges ? { isKedges, by, at, reason } : { isKedges, manager: owner?.manager };
}

export function describePause({ isKedges, by, at, reason, manager }: Pause): string {
  if (!isKedges)
    return `The pause was set${manager ? ` with ${manager}` : ''}, not through Kedge, so the cluster does not show who asked or why.`;
  if (!by)
    return 'The pause was set through Kedge, and holds no note. For who asked and why, find it with the runs command.';
  const why = reason ? `The reason given: ${asSentence(truncate(reason, 300))}` : 'No reason was given.';
  return `${truncate(by, 80)} asked for the pause at ${formatTime(at)}. ${why}`;
}
