import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, KedgeError } from '../../../base/errors.js';
import { listOf } from '../../../base/words.js';
import { listAt, textAt } from '../../../model/manifest/json.js';
import { formatObject, isKind } from '../../../model/manifest/object-ref.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import type { Recreation } from '../plan.js';
import { applyDeletion, createCopy, recallDeletion } from './deletion.js';
import { applyCreation, getPlanned, isInterim, patchOwnership, uidOf } from './live-writes.js';
import type { Look, Reversal } from './revert-write.js';

const POLL_MS = 100;
const LONGEST_POLL_MS = 2000;

/** Deletes the object, waits until it is gone, and creates the new one. Repeating it is safe. */
export async function applyRecreation(
  cluster: Cluster,
  write: Recreation,
  known: Parameters<typeof applyCreation>[2] & { isResumed: boolean },
  guard: () => Promise<void>,
): Promise<void> {
  if (!known.isResumed) await retryWrite(() => getPlanned(cluster, write, true));
  await applyDeletion(cluster, write, guard);
  await waitUntilGone(cluster, write);
  await applyCreation(cluster, write, known, guard);
}

/** An object must not be left missing: if the new one was never created, the old one is put back. */
export async function revertRecreation(cluster: Cluster, write: Recreation, look: Look): Promise<Reversal> {
  const { ref, uid, claims, previous } = write;
  const name = formatObject(ref);
  await recallDeletion(cluster, ref);
  const found = await retryWrite(() => cluster.get(ref));
  if (uidOf(found) === uid && !textAt(found, 'metadata', 'deletionTimestamp')) return { outcome: 'nothing', left: [] };
  const lingering = await attempt(waitUntilGone(cluster, write));
  if (lingering?.code === 'unreachable') throw lingering;
  const { live, recorded, overtaken } = await retryWrite(look);
  if (overtaken && !live && !recorded) return { outcome: 'nothing', left: [] };
  if (live && !lingering) {
    await retryWrite(async () => {
      const now = await cluster.get(ref);
      if (now && isInterim(now)) await patchOwnership(cluster, ref, now, claims);
    });
    return { outcome: 'stands', left: [`${name} was re-created, which cannot be taken back.`] };
  }
  // A copy of a Job would run again.
  if (!live && !isKind(ref, 'Job', 'batch') && (await createCopy(cluster, ref, previous)))
    return { outcome: 'replaced', left: [], note: `${name} was deleted, and then created again as it was before.` };
  return {
    outcome: 'stands',
    left: [`${name} was deleted, and has not been created again. The next deploy creates it.`],
  };
}

/** The garbage collector first deletes or orphans what the object owns. */
async function waitUntilGone(cluster: Cluster, { ref, uid, timeoutMs }: Recreation): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = POLL_MS; ; pause = Math.min(pause * 1.5, LONGEST_POLL_MS)) {
    const live = await retryWrite(() => cluster.get(ref));
    if (uidOf(live) !== uid) return;
    if (Date.now() > deadline) {
      const finalizers = listOf(listAt(live, 'metadata', 'finalizers').map(String));
      const reason = finalizers && `, held by the finalizer ${finalizers}`;
      throw new KedgeError(
        'refused',
        `After ${timeoutMs / 1000} s, ${formatObject(ref)} is still being deleted${reason}.`,
      );
    }
    await sleep(pause);
  }
}
