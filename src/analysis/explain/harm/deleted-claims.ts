import { commandLine, formatTime } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { dig, type JsonObject, textAt } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import { createdAt, objectName } from '../../health/workload.js';
import type { Damage } from './damage.js';
import type { Surroundings } from './surroundings.js';
import { isRecent, type Upgrade } from './upgrade.js';

type Fate = Pick<Damage, 'impact' | 'evidence' | 'advice' | 'mended'>;

const KEEP = 'Before such a change, annotate a claim with helm.sh/resource-policy=keep.';

/** Whether the live claim was created after the upgrade, with neither the old volume nor a snapshot. */
export function isEmptyAgain(live: JsonObject, upgrade: Upgrade, { volumes }: Surroundings): boolean {
  const isNew = (object: JsonObject): boolean => createdAt(object) > upgrade.at;
  const volume = volumes?.find((each) => objectName(each) === textAt(live, 'spec', 'volumeName'));
  return isRecent(upgrade) && isNew(live) && !dig(live, 'spec', 'dataSource') && (!volume || isNew(volume));
}

/** The volume that a claim of this name is or was bound to. */
function volumeOfClaim(
  { ref }: ManifestObject,
  { seen }: Upgrade,
  { volumes = [] }: Surroundings,
  phases: RegExp,
): JsonObject | undefined {
  return volumes.find(
    (volume) =>
      textAt(volume, 'spec', 'claimRef', 'name') === ref.name &&
      textAt(volume, 'spec', 'claimRef', 'namespace') === (ref.namespace ?? seen.release.namespace) &&
      phases.test(textAt(volume, 'status', 'phase') ?? ''),
  );
}

/** What becomes of a deleted claim's data, and how to save it. `live` is null when the claim is gone. */
export function fateOfClaim(
  claim: ManifestObject,
  live: JsonObject | null | undefined,
  upgrade: Upgrade,
  around: Surroundings,
): Fate {
  const deletedAt = textAt(live, 'metadata', 'deletionTimestamp');
  const isThere = live && (deletedAt || !upgrade.step);
  const name = isThere ? textAt(live, 'spec', 'volumeName') : undefined;
  const volume = isThere
    ? around.volumes?.find((each) => refOf(each).name === name)
    : volumeOfClaim(claim, upgrade, around, live ? /Released|Available/ : /./);
  const volumeName = name ?? (volume && refOf(volume).name);
  const policy = textAt(volume, 'spec', 'persistentVolumeReclaimPolicy');
  const evidence = [
    ...(deletedAt
      ? [`The claim has been Terminating since ${formatTime(deletedAt)}. The deletion cannot be cancelled.`]
      : []),
    ...(live && !isThere ? ['A claim of that name exists again, but it is a new one.'] : []),
    ...(policy ? [`Its volume ${volumeName} has the reclaim policy ${policy}.`] : []),
  ];
  if (!upgrade.step)
    return {
      impact:
        policy === 'Retain' ? 'its volume stays, but no claim is bound to it' : "the volume's data may be deleted too",
      evidence,
    };

  const patch = (json: string): string => commandLine(['kubectl', 'patch', 'pv', volumeName ?? 'VOLUME', '-p', json]);
  const retain = patch('{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}');
  // Without the uid the volume stays reserved for this name, so no other claim can take it.
  const rebind = `run ${patch('{"spec":{"claimRef":{"uid":null}}}')} and create the claim ${claim.ref.name} again, by a deploy or by hand. It then binds to that volume.`;
  const warning = `A rollback alone does not bring the data back: it creates an empty claim. ${KEEP}`;
  if (deletedAt && volumeName) {
    const isSafe = policy === 'Retain';
    return {
      impact: `it is Terminating, so no new pod can mount it${isSafe ? '' : `, and its data ${policy ? 'is' : 'may be'} deleted when the last pod that uses it stops`}`,
      evidence,
      advice: `${isSafe ? 'The data is safe on the volume.' : `Do not restart the pods yet. First keep the volume: ${retain}.`} Then stop the pods. When the claim is gone, ${rebind} ${warning}`,
    };
  }
  if (deletedAt)
    return {
      impact: 'it is Terminating, so no new pod can mount it',
      evidence: [...evidence, 'It was never bound to a volume, so it holds no data.'],
      advice: `Stop the pods that use it, so that the claim is deleted, and create it again. ${KEEP}`,
    };
  if (live && !volume)
    return {
      impact: 'the new claim of the same name does not have its data',
      evidence,
      mended: {
        how: 'A new claim has that name now, and Kedge cannot see whether the data was restored into it.',
        advice: `If it was not, restore it from a backup or snapshot. ${KEEP}`,
      },
    };
  if (volume)
    return {
      impact: `pods no longer have its data, which is still on the volume ${volumeName}`,
      evidence,
      advice: `${policy === 'Retain' ? 'To get the data back,' : `Keep the volume at once: ${retain}. Then`} ${live ? 'delete the new claim, ' : ''}${rebind} ${warning}`,
    };
  return {
    impact: around.volumes
      ? 'no volume of it is left, so any data on it is gone'
      : "the volume's data may have been deleted too",
    evidence: [around.volumes ? 'No PersistentVolume names the claim.' : 'The PersistentVolumes could not be listed.'],
    advice: `${around.volumes ? 'Restore' : `Look for a Released volume with kubectl get pv. If there is one, ${rebind} Otherwise restore`} the data from a backup or snapshot into a new claim. ${warning}`,
  };
}
