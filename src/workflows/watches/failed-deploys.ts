import { isPending, type RecordRef } from '../../sources/helm/record-ref.js';
import {
  type AnnouncedDeploy,
  isDeployedSince,
  isUninstalling,
  type ReleaseProgress,
  type UnfinishedRecord,
  unjudgedIn,
} from './release-progress.js';

/** A revision that may have failed. It has a `ref` while its record can be read, and `seen` if a watch saw it. */
export interface FailedDeploy {
  uid: string;
  number: number;
  ref?: RecordRef;
  seen?: UnfinishedRecord;
}

/** For `--atomic` to begin its rollback, and for that to end. An explanation made sooner would be out of date at once. */
const [ROLLBACK_BEGINS_MS, ROLLBACK_ENDS_MS] = [1000, 5000];
/** For the changes that say what became of a record which is gone. */
const CHANGES_ARRIVE_MS = 5000;
const RETRIES_MS = 3_600_000;

/** Oldest first. Only its body tells whether a superseded record had failed. */
export function failureCandidates(
  history: readonly RecordRef[],
  progress: ReleaseProgress,
  since: number,
): FailedDeploy[] {
  const unjudged = unjudgedIn(history, progress, since);
  const seenOf = (uid: string): UnfinishedRecord | undefined => progress.unfinished.find((each) => each.uid === uid);
  const standing = history.filter(({ status }) => !isUninstalling(status));
  const recorded = standing.filter((ref) =>
    ref.status === 'superseded'
      ? unjudged.includes(ref) || seenOf(ref.uid)
      : ref.status === 'failed' && isDeployedSince(ref, since),
  );
  // A pending record that went unseen, and that has successors, was pruned after it had finished.
  const mayHaveFailed = ({ status, isRemoved, number }: UnfinishedRecord): boolean =>
    status === 'failed' || !!isRemoved || !history.some((ref) => ref.number > number);
  const gone = progress.unfinished.filter(
    (seen) => !standing.some(({ uid }) => uid === seen.uid) && mayHaveFailed(seen),
  );
  return [
    ...gone.map((seen) => ({ uid: seen.uid, number: seen.number, seen })),
    ...recorded.map((ref) => ({ uid: ref.uid, number: ref.number, ref, seen: seenOf(ref.uid) })),
  ].filter(({ uid }) => !progress.handled.includes(uid));
}

/** How long after it was found a failure should be announced. */
export function announcementDelay({ ref, seen }: FailedDeploy, history: readonly RecordRef[]): number {
  if (!ref) return isPending(seen!.status) && !seen!.isRemoved ? CHANGES_ARRIVE_MS : 0;
  if (ref === history.at(-1)) return ROLLBACK_BEGINS_MS;
  return ref === history.at(-2) && history.at(-1)!.status === 'pending-rollback' ? ROLLBACK_ENDS_MS : 0;
}

/** How a bad deploy stands to the release's latest message: it is that one's, a controller's retry of it, or new. */
export function relationTo(
  announced: AnnouncedDeploy | undefined,
  { uid, retryDigest }: { uid: string; retryDigest: string | undefined },
  now: number,
): 'same' | 'retry' | 'new' {
  if (announced?.uid === uid) return 'same';
  const isRetry = retryDigest && announced?.retryDigest === retryDigest && now - announced.at < RETRIES_MS;
  return isRetry ? 'retry' : 'new';
}
