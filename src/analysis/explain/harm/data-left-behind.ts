import { listOf } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { textAt } from '../../../model/manifest/json.js';
import { formatObject, identityOf, type ObjectRef, refOf } from '../../../model/manifest/object-ref.js';
import { isKept } from '../../../model/release/marks.js';
import { isTerminating } from '../../health/workload.js';
import type { Damage } from './damage.js';
import { isClaimOf, isPrefilled, type DataStore, storesOf, successorOf } from './stores.js';
import { leavesOf } from './supplied-values.js';
import type { Surroundings } from './surroundings.js';
import { counterpart, isRecent, latestObjects, revisionOf, type Upgrade } from './upgrade.js';

/** A claim that pods no longer mount, and the storage that they got in its place. */
export interface Move {
  from: DataStore & { claim: string };
  to: DataStore;
  /** The claim, or the StatefulSet whose claims they are. */
  holder: ObjectRef;
}

/** As far as the records show. A claim that the values name, or that starts with data, is a planned move. */
export function findMoves(upgrade: Upgrade): Move[] {
  const old = isRecent(upgrade) ? storesOf(upgrade.before.objects) : [];
  if (!old.some(({ claim }) => claim)) return [];
  const now = storesOf(upgrade.objects);
  const mounted = [...now, ...upgrade.since.slice(1).flatMap(({ objects }) => storesOf(objects))];
  const isAmong = (stores: DataStore[], claim: string): boolean =>
    stores.some((each) => each.claim && (isClaimOf(each.claim, claim) || isClaimOf(claim, each.claim)));
  const fresh = now.filter(({ claim, workload }) =>
    claim ? !isAmong(old, claim) : !counterpart(upgrade, upgrade.before.objects, workload.ref),
  );
  return old.flatMap((from): Move[] => {
    const { claim, workload } = from;
    const to = claim && !isAmong(mounted, claim) ? successorOf(from, fresh) : undefined;
    if (!claim || !to || !startsEmpty(to, upgrade) || old.find((each) => each.claim === claim) !== from) return [];
    return [{ from: { ...from, claim }, to, holder: claim.endsWith('*') ? workload.ref : claimRef(workload, claim) }];
  });
}

function startsEmpty({ claim, workload }: DataStore, upgrade: Upgrade): boolean {
  if (!claim || claim.endsWith('*')) return true;
  const created = counterpart(upgrade, latestObjects(upgrade), claimRef(workload, claim));
  if (created) return !isPrefilled(created.body);
  return !!upgrade.step && !leavesOf(revisionOf(upgrade)!.values).some(({ value }) => value === claim);
}

function claimRef({ ref }: ManifestObject, name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace: ref.namespace };
}

/** Undefined when the old claim is gone or going too: then its deletion is the harm, or the data was moved. */
export function judgeMove({ from, to, holder }: Move, upgrade: Upgrade, around: Surroundings): Damage | undefined {
  const home = upgrade.seen.release.namespace;
  const isListed = around.claims && (holder.namespace ?? home) === home;
  const left = around.claims?.filter((each) => isClaimOf(from.claim, refOf(each).name) && !isTerminating(each));
  const recorded = counterpart(upgrade, upgrade.before.objects, holder);
  const isLeaving = recorded && !counterpart(upgrade, upgrade.objects, holder);
  const body = around.departed.get(identityOf(holder, home)) ?? recorded?.body;
  const isDeleted =
    holder.kind === 'StatefulSet'
      ? textAt(body, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete'
      : !isKept(body);
  if ((isLeaving && isDeleted) || (isListed && left!.length === 0 && upgrade.step)) return undefined;

  const [was, is] = [from, to].map(({ workload }) => formatObject(workload.ref, home)) as [string, string];
  const claims =
    isListed && left!.length > 0
      ? listOf(
          left!.map((each) => refOf(each).name),
          3,
        )
      : from.claim;
  const target = to.claim ? `the new claim ${to.claim}` : 'an emptyDir';
  return {
    code: 'data-left-behind',
    severity: 'critical',
    subject: `${was} ${from.volume}`,
    deed: was === is ? ['moved', 'moves', `${was} to other storage`] : ['replaced', 'replaces', `${was} with ${is}`],
    impact: `its pods start without their data, which stays behind in ${claims}`,
    object: from.workload,
    path:
      was === is ? ['spec', 'template', 'spec', 'volumes', { name: from.volume }, 'persistentVolumeClaim'] : undefined,
    isSideEffect: to.claim !== undefined,
    evidence: [
      `In revision ${upgrade.before.revision.number}, ${was} mounts ${from.claim}. ${is} mounts ${target} instead.`,
      ...(upgrade.step ? ['Kedge cannot see into a volume, so it cannot tell whether the data was copied.'] : []),
      ...(isListed ? [] : ['The claims could not be listed.']),
    ],
    advice: upgrade.step
      ? `Do not delete ${claims}. Deploy with the old names again, or copy the data over. What was written since the upgrade is only in the new storage. This finding ends when the old claim is mounted again, or deleted.`
      : 'Keep the old names, for example with fullnameOverride, or point the chart at the old claim.',
    explains: [{ code: 'workload-failing', subject: is }],
  };
}
