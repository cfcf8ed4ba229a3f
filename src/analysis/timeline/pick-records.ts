import { unique } from '../../base/collections.js';
import { isPending, type RecordRef } from '../../sources/helm/record-ref.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';
import type { TimeWindow } from './event.js';

export interface PickedRecords {
  /** Those that may have begun in the window, oldest first. Only its body says when one did. */
  candidates: RecordRef[];
  /** Earlier candidates, beyond the most that are read. */
  skipped: RecordRef[];
}

export function tookEffect({ status }: RecordRef): boolean {
  return status !== 'failed' && !isPending(status);
}

/**
 * Goes by labels alone. Helm rewrites `modifiedAt` when it supersedes a record, so that says only that the revision
 * began no later, and that the one which superseded it had ended by then.
 */
export function pickRecords({ history, newest }: ReleaseState, window: TimeWindow, most: number): PickedRecords {
  const outlasting = history.findIndex(
    ({ status, modifiedAt }) => status === 'superseded' && modifiedAt >= window.until,
  );
  const successor = outlasting < 0 ? -1 : history.findIndex((ref, index) => index > outlasting && tookEffect(ref));
  const mayBeWithin = (ref: RecordRef, index: number): boolean => {
    if (ref === newest && isPending(ref.status)) return true;
    const before = history[index - 1];
    const isSupersededOnly =
      ref.status === 'superseded' && before?.status === 'superseded' && before.number === ref.number - 1;
    return !((isSupersededOnly ? before : ref).modifiedAt < window.since);
  };
  const all = (successor < 0 ? history : history.slice(0, successor + 1)).filter(mayBeWithin);
  return { candidates: all.slice(-most), skipped: all.slice(0, -most) };
}

/** What a revision is compared with: the last one that took effect, and the one just before it. */
export function predecessorsOf(
  { history }: ReleaseState,
  { number }: RecordRef,
): Record<'effective' | 'last', RecordRef | undefined> {
  const earlier = history.filter((ref) => ref.number < number);
  return { effective: earlier.findLast(tookEffect) ?? earlier.at(-1), last: earlier.at(-1) };
}

/** The candidates, what they are compared with, and the record that the live objects follow. */
export function recordsToRead(release: ReleaseState, { candidates }: PickedRecords): RecordRef[] {
  const compared = candidates.flatMap((ref) => Object.values(predecessorsOf(release, ref)));
  return unique([...compared, ...candidates, release.baseline ?? release.newest])
    .filter((ref) => ref !== undefined)
    .sort((a, b) => a.number - b.number);
}
