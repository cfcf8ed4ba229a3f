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

function tookEffect({ status }: RecordRef): boolean {
  return status !== 'failed' && !isPending(status);
}

/** Helm takes a revision's time from the client's clock, and before it renders the chart and stores the record. */
const STORED_WITHIN_MS = 10 * 60_000;

/**
 * Goes by metadata alone. `modifiedAt` is rewritten when a record is superseded, so it says only that the revision
 * began no later. `createdAt` is far too late on a record that was restored from a backup, so with `isThorough` it
 * counts only where there would be too many.
 */
export function pickRecords(
  { history, newest }: ReleaseState,
  window: TimeWindow,
  most: number,
  isThorough: boolean = false,
): PickedRecords {
  const before = new Map(history.map((ref, index) => [ref, history[index - 1]]));
  const followsGap = (ref: RecordRef): boolean => (before.get(ref)?.number ?? 0) !== ref.number - 1;
  const isRecent = (ref: RecordRef): boolean => {
    if (ref === newest && isPending(ref.status)) return true;
    // It had ended when it superseded the one before it.
    const isDatedByLast = ref.status === 'superseded' && before.get(ref)?.status === 'superseded' && !followsGap(ref);
    return !((isDatedByLast ? before.get(ref)! : ref).modifiedAt < window.since);
  };
  const isLate = (ref: RecordRef | undefined): boolean => !!ref && ref.createdAt >= window.until + STORED_WITHIN_MS;
  const recent = history.filter(isRecent);
  // The first after the window tells whether pruned revisions lay in it.
  const timely = recent.filter((ref) => !isLate(ref) || (followsGap(ref) && !isLate(before.get(ref))));
  const all = isThorough && recent.length <= most ? recent : timely;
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
