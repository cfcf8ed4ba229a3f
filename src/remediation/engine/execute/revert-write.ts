import { conditionOf } from '../../../analysis/health/workload.js';
import { invertOwnership, managedFieldsAfter } from '../../../model/field-ownership/ownership-change.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { covers } from '../../../model/manifest/fields.js';
import { type JsonObject, same, textAt } from '../../../model/manifest/json.js';
import { formatObject, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import { compareObject, isHarmless } from '../../../model/schema/compare.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import { type FieldWrite, holds, invertFields } from '../field-writes.js';
import { changedSinceCreation, type Creation, type Deletion, type Update } from '../plan.js';
import type { TargetObject } from '../target-reader.js';
import { applyDeletion, recallDeletion, replaceDeleted } from './deletion.js';
import { isInterim, looksCreatedBy, patchOwnership, uidOf, UNKNOWN_UID, writeFields } from './live-writes.js';

/** The object now. `recorded` is from the revision that stays deployed: Helm's, if it has overtaken the run. */
export type Look = () => Promise<TargetObject & { overtaken: boolean }>;

export interface Reversal {
  /**
   * `kept` is what the revision that Helm deployed has too. `nothing` means that the write was not in effect.
   * One that `stands` relies on the writes before it, so they stay too.
   */
  outcome: 'taken-back' | 'replaced' | 'kept' | 'nothing' | 'stands';
  /** What had to be left, in words. */
  left: string[];
  /** How it was taken back, where the result must tell. */
  note?: string;
  /** The object is gone, and the record has it. */
  missing?: boolean;
}

/** Takes back what still holds the run's value. */
export function revertUpdate(
  cluster: Cluster,
  { ref, uid, fields, claims, oneWay }: Update,
  look: Look,
): Promise<Reversal> {
  let wrote = false;
  return retryWrite(async (): Promise<Reversal> => {
    const { live, shape, recorded, overtaken } = await look();
    if (!live || uidOf(live) !== uid)
      return {
        outcome: 'nothing',
        left: overtaken ? [] : [`${formatObject(ref)} was deleted during the run.`],
        missing: !live && !!recorded,
      };
    if (oneWay) {
      const written = fields.filter(({ path, after }) => holds(live, path, after));
      return {
        outcome: 'nothing',
        left: written.map(({ path }) => `${formatObject(ref)} ${formatPath(path)} cannot be set back.`),
      };
    }
    // What agrees with the winning revision is Helm's now, whoever wrote it.
    const disagreements =
      overtaken &&
      recorded &&
      compareObject(withStoredData(recorded.body), live, shape).filter((each) => !isHarmless(each));
    const isHelms = ({ path }: FieldWrite): boolean =>
      Array.isArray(disagreements) &&
      !disagreements.some((each) => covers(path, each.path, live) || covers(each.path, path, live));
    const ours = fields.filter((field) => holds(live, field.path, field.after) && !isHelms(field));
    const theirs = fields.filter((field) => !ours.includes(field) && !holds(live, field.path, field.before));
    const changed = ours.filter(({ before, after }) => !same(before, after));
    wrote ||=
      changed.length > 0 || (ours.length > 0 && managedFieldsAfter(live, invertOwnership(claims)) !== undefined);
    const restoresClaims = theirs.length === 0 && (!overtaken || ours.length > 0);
    const restored = restoresClaims ? invertOwnership(claims) : { before: [], after: [] };
    const result = changed.length > 0 ? await writeFields(cluster, ref, live, invertFields(changed), restored) : live;
    const handsOver =
      !restoresClaims && isInterim(result) && fields.every(({ path, after }) => holds(result, path, after));
    await patchOwnership(cluster, ref, result, handsOver ? claims : restored);
    const kept = fields.some((field) => holds(live, field.path, field.after) && isHelms(field));
    const left = overtaken
      ? []
      : theirs.map(
          ({ path }) =>
            `${formatObject(ref)} ${formatPath(path)} now holds someone else's value, so Kedge left it as it is.`,
        );
    if (kept) return { outcome: 'kept', left };
    return { outcome: wrote ? 'taken-back' : 'nothing', left };
  });
}

export async function revertCreation(
  cluster: Cluster,
  write: Creation,
  uid: string | undefined,
  look: Look,
): Promise<Reversal> {
  const { ref, claims } = write;
  const { live, shape, recorded, overtaken } = await retryWrite(look);
  const isOurs = live && (uid === undefined ? looksCreatedBy(write, live) : uidOf(live) === uid);
  if (uid === UNKNOWN_UID)
    return { outcome: 'nothing', left: [`If ${formatObject(ref)} has run, what it did cannot be taken back.`] };
  if (write.oneWay && (isOurs || uid !== undefined)) return leaveJob(ref, isOurs ? live : undefined);
  if (!isOurs) return { outcome: 'nothing', left: [] };
  const isHelms = overtaken && recorded !== undefined;
  if (!isHelms && !changedSinceCreation(write, live, shape))
    return applyDeletion(cluster, { ref, uid: uidOf(live)! }).then(() => ({ outcome: 'taken-back', left: [] }));
  await retryWrite(async () => {
    const now = await cluster.get(ref);
    if (now && isInterim(now)) await patchOwnership(cluster, ref, now, claims);
  });
  return isHelms
    ? { outcome: 'kept', left: [] }
    : {
        outcome: 'nothing',
        left: [
          `${formatObject(ref)} was created by this run and then changed by someone else, so Kedge did not delete it.`,
        ],
      };
}

/** While it runs, it may rely on the steps before it, such as one that stopped the application. */
function leaveJob(ref: ObjectRef, job: JsonObject | undefined): Reversal {
  const name = formatObject(ref);
  return job && !conditionOf(job, 'Complete', 'True') && !conditionOf(job, 'Failed', 'True')
    ? {
        outcome: 'stands',
        left: [`${name} has not ended. Kedge did not stop it, and left the steps before it in effect.`],
      }
    : { outcome: 'nothing', left: [`${name} has run, and what it did cannot be taken back.`] };
}

export async function revertDeletion(
  cluster: Cluster,
  { ref, uid }: Deletion,
  deleted: JsonObject | undefined,
  look: Look,
): Promise<Reversal> {
  await recallDeletion(cluster, ref);
  const { live, recorded, overtaken } = await retryWrite(look);
  const stays = live !== undefined && !textAt(live, 'metadata', 'deletionTimestamp');
  if (overtaken ? stays || !recorded : stays && uidOf(live) === uid) return { outcome: 'nothing', left: [] };
  // Helm found the object in place while the deletion was in flight, and counts on it.
  if (overtaken && !live && deleted && (await replaceDeleted(cluster, ref, deleted))) {
    const note = `${formatObject(ref)} was deleted, and then created again as it was before, because the deployed revision has it.`;
    return { outcome: 'replaced', left: [], note };
  }
  return {
    outcome: 'nothing',
    left: [`${formatObject(ref)} was deleted, which cannot be taken back.`],
    missing: !!recorded,
  };
}
