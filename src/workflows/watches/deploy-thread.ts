import { MINUTE_MS } from '../../analysis/health/health.js';
import type { Block } from '../../model/view/view.js';
import { isRollbackOrUndo } from '../../sources/helm/operation.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import type { DeployCheck, DeployMessage } from './deploy-check.js';
import { recoveryView, retryView } from './deploy-views.js';
import { relationTo } from './failed-deploys.js';
import type { RolloutClocks } from './judge-rollout.js';
import type { Rollout } from './read-rollout.js';

/** How long pods that were announced are checked for a recovery. After that, only a new revision starts it again. */
const RECOVERY_MS = 15 * MINUTE_MS;
/** How long pods must stay ready to have recovered. Those that were seen to fail may only be between two crashes. */
const [READY_AFTER_DEPLOY_MS, READY_AFTER_FAILURE_MS] = [15_000, 2 * MINUTE_MS];

/** A deploy has one message in the channel. What becomes of it afterwards goes in that message's thread. */
export async function announceDeploy(
  check: DeployCheck,
  kind: DeployMessage['kind'],
  { uid, number, retryDigest }: { uid: string; number: number; retryDigest: string | undefined },
  draw: () => Promise<Block[]>,
): Promise<void> {
  const { channel, now } = check.subject;
  const { announced } = check.progress;
  const relation = relationTo(announced, { uid, retryDigest }, now);
  if (!announced || relation === 'new') {
    // Without the watch's name, so that two watches of one release post once in a channel.
    const key = `watch:${channel}:${uid}`;
    check.update({ announced: { key, channel, uid, number, at: now, retryDigest } });
    return void check.messages.push({ kind, key, view: await draw() });
  }
  check.update({
    announced: { ...announced, at: now, hasRecovered: false, ...(relation === 'retry' && { retryUid: uid }) },
  });
  const reply =
    relation === 'same' ? { kind, view: await draw() } : { kind: 'retry' as const, view: retryView(number) };
  check.messages.push({ ...reply, key: `${announced.key}:${reply.kind}`, replyTo: announced.key });
}

export function awaitsRecovery(check: DeployCheck, ref: RecordRef): boolean {
  const { announced } = check.progress;
  if (!announced || announced.hasRecovered || ref.status !== 'deployed') return false;
  // Deleting a bad revision's record makes an older one the newest, and mends nothing.
  if (ref.number < announced.number && ref.createdAt < announced.at - 1000) return false;
  return !check.isJudged(ref) || Math.min(check.ageOf(ref), check.subject.now - announced.at) < RECOVERY_MS;
}

export function checkRecovery(
  check: DeployCheck,
  { revision }: ParsedRevision,
  rollout: Rollout,
  { allReady }: RolloutClocks,
): void {
  const { watched, now } = check.subject;
  const { announced } = check.progress;
  if (!announced || allReady === undefined) return;
  const steadyMs = [announced.uid, announced.retryUid].includes(revision.ref.uid)
    ? READY_AFTER_FAILURE_MS
    : READY_AFTER_DEPLOY_MS;
  if (rollout.workloads.length > 0 && now - allReady < steadyMs) return;
  const wentBack = isRollbackOrUndo(revision);
  // A controller that has rolled back will try again, and roll back again.
  check.update({ announced: { ...announced, hasRecovered: true, ...(!wentBack && { retryDigest: undefined }) } });
  // Its next try would go untold, and leave good news as the thread's last word.
  if (wentBack && announced.retryUid) return;
  check.messages.push({
    kind: 'recovered',
    key: `${announced.key}:${wentBack ? 'rolled-back' : 'recovered'}`,
    replyTo: announced.key,
    view: recoveryView(watched.address, revision.ref, wentBack, rollout),
  });
}
