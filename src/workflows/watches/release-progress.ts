import { FORMAT } from '../../base/stored-format.js';
import { FLUX_MANAGER } from '../../sources/helm/deployer.js';
import { isPending, type RecordRef } from '../../sources/helm/record-ref.js';

/** How far a watch has got with one release. It is stored, and records are named by their UIDs. */
export interface ReleaseProgress {
  format: typeof FORMAT;
  /** The `stampOf` each record at the last check, so that a list can tell what is news. */
  known: string[];
  /** Its pods, or its pending revision, are still being checked. */
  isFollowed: boolean;
  /** The newest record whose deploy has been found good or bad. One that had only stalled is judged again if it ends. */
  judged?: Pick<RecordRef, 'number' | 'createdAt'> & { isStalled?: boolean };
  /** The records whose failure has been dealt with. */
  handled: string[];
  unfinished: UnfinishedRecord[];
  announced?: AnnouncedDeploy;
  checkedAt: number;
}

/** A record that was seen pending or failed. Helm may delete it before Kedge can read it again. */
export interface UnfinishedRecord extends Pick<RecordRef, 'uid' | 'number' | 'status'> {
  isByFlux: boolean;
  /** Kedge saw it go from that status to being uninstalled or deleted. */
  isRemoved?: boolean;
  /** What was amiss with its pods when they were last seen. Masked. */
  symptoms?: string[];
  retryDigest?: string;
}

/** The release's latest message in the channel. */
export interface AnnouncedDeploy {
  key: string;
  channel: string;
  uid: string;
  number: number;
  /** When it, or its latest repeat, was found. */
  at: number;
  /** Of what a controller tried to deploy. A controller tries the same again and again. */
  retryDigest?: string;
  /** The controller's latest try that went wrong too. */
  retryUid?: string;
  hasRecovered?: boolean;
}

export interface RecordChange {
  ref: RecordRef;
  isDeleted: boolean;
}

const LONGEST_HELM_RUN_MS = 2 * 3_600_000;
const HANDLED_KEPT = 50;

export const noProgress: ReleaseProgress = {
  format: FORMAT,
  known: [],
  isFollowed: false,
  handled: [],
  unfinished: [],
  checkedAt: 0,
};

export function stampOf({ uid, status }: Pick<RecordRef, 'uid' | 'status'>): string {
  return `${uid}/${status}`;
}

export function isUninstalling(status: string): boolean {
  return status.startsWith('uninstall');
}

/** Helm also writes to old records, as `helm test` does. Only a deploy that began lately can have ended since. */
export function isDeployedSince({ createdAt, modifiedAt }: RecordRef, since: number): boolean {
  return modifiedAt >= since && createdAt >= since - LONGEST_HELM_RUN_MS;
}

/** Whether a record that was listed calls for a check of its release. */
export function isNews(progress: ReleaseProgress, ref: RecordRef, since: number): boolean {
  const isCurrent = ref.status !== 'superseded' && !isUninstalling(ref.status);
  return isCurrent && isDeployedSince(ref, since) && !progress.known.includes(stampOf(ref));
}

/** Keeps what a change shows and a later read may not. Changes may come twice, but come in order. */
export function noteChange(
  progress: ReleaseProgress,
  { ref, isDeleted }: RecordChange,
  since: number,
): ReleaseProgress {
  const { uid, number, status, managers } = ref;
  const before = progress.unfinished.find((each) => each.uid === uid);
  const others = progress.unfinished.filter((each) => each !== before);
  const keeping = (record?: UnfinishedRecord): ReleaseProgress => ({
    ...progress,
    unfinished: record ? [...others, record] : others,
  });
  // A run reports its own result.
  if (status === 'deployed' || managers.includes('kedge') || progress.handled.includes(uid)) return keeping();
  if (isDeleted || isUninstalling(status)) return keeping(before && { ...before, isRemoved: true });
  if (status !== 'failed' && !isPending(status)) return keeping(before?.status === 'failed' ? before : undefined);
  if (!before && !isDeployedSince(ref, since)) return progress;
  return keeping({ ...before, uid, number, status, isByFlux: managers.includes(FLUX_MANAGER) });
}

/** A record that still exists is never forgotten, or it would be announced again. The latest may yet be replayed. */
export function withHandled({ handled }: ReleaseProgress, uid: string, history: readonly RecordRef[]): string[] {
  const existing = new Set(history.map((ref) => ref.uid));
  return [...handled, uid].filter((each, index, all) => existing.has(each) || index >= all.length - HANDLED_KEPT);
}

/** The records whose deploys have no verdict yet, oldest first. Several may have come in a row. */
export function unjudgedIn(history: readonly RecordRef[], { judged }: ReleaseProgress, since: number): RecordRef[] {
  // A new install counts from 1 again.
  const isLater = ({ number, createdAt, status }: RecordRef): boolean =>
    !judged ||
    number > judged.number ||
    createdAt > judged.createdAt ||
    (!!judged.isStalled && number === judged.number && status === 'deployed');
  // Helm also writes to the record before the one that it deploys.
  const isWatched = (ref: RecordRef): boolean =>
    isDeployedSince(ref, since) && (ref === history.at(-1) || ref.createdAt >= since);
  return history.filter((ref) => isLater(ref) && isWatched(ref));
}
