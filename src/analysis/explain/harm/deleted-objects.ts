import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { dig, type JsonObject } from '../../../model/manifest/json.js';
import { formatObject, identityOf, isKind } from '../../../model/manifest/object-ref.js';
import { isKept } from '../../../model/release/marks.js';
import { harmOfDeleting, hostsOf } from '../../diff/load-bearing.js';
import { isTerminating } from '../../health/workload.js';
import type { Damage } from './damage.js';
import { fateOfClaim, isEmptyAgain } from './deleted-claims.js';
import { isClaimOf, isPrefilled, storesOf, successorOf } from './stores.js';
import type { Surroundings } from './surroundings.js';
import { counterpart, departures, isRecent, latestObjects, liveBody, renamedTo, type Upgrade } from './upgrade.js';
import { usersOf } from './uses.js';

/** An object that left the release, and whose loss would matter. */
export interface Departure {
  object: ManifestObject;
  /** The objects of the release that still need it. */
  users: ManifestObject[];
  /** The same under a new name. */
  successor: ManifestObject | undefined;
}

/** As far as the records show. An object that the release still needs is missed however long ago it went. */
export function findDepartures(upgrade: Upgrade): Departure[] {
  const home = upgrade.seen.release.namespace;
  return departures(upgrade).flatMap((object): Departure[] => {
    const { ref, body } = object;
    const isClaim = isKind(ref, 'PersistentVolumeClaim');
    // A claim that comes back is another one.
    const isBack = upgrade.since.some(({ objects }) => counterpart(upgrade, objects, ref));
    if (isBack && !(isClaim && isRecent(upgrade))) return [];
    const users = usersOf(ref, latestObjects(upgrade), home);
    const mayMatter = harmOfDeleting(ref, body) || (!upgrade.step && isKind(ref, 'Service'));
    if (users.length === 0 && !(mayMatter && isRecent(upgrade))) return [];
    return [{ object, users, successor: renamedTo(upgrade, object) }];
  });
}

/** Undefined when the object lives on, or something else does its job. */
export function judgeDeparture(departure: Departure, upgrade: Upgrade, around: Surroundings): Damage | undefined {
  const { object, users, successor } = departure;
  const { ref } = object;
  const home = upgrade.seen.release.namespace;
  const live = (upgrade.step && liveBody(upgrade, ref)) || around.departed.get(identityOf(ref, home));
  if (!isDeleted(object, live, upgrade, around)) return undefined;
  const isClaim = isKind(ref, 'PersistentVolumeClaim');
  const userNames = users.map((user) => formatObject(user.ref, home));
  const harm = isReplaced(departure, upgrade, around) ? undefined : harmOfDeleting(ref, live ?? object.body);
  if (!harm && users.length === 0) return undefined;

  const name = formatObject(ref, home);
  const fate = isClaim ? fateOfClaim(object, live, upgrade, around) : undefined;
  const needs = users.length > 0 ? `, which ${listOf(userNames, 3)} still ${users.length > 1 ? 'use' : 'uses'}` : '';
  const lack = ref.kind === 'Service' ? 'requests for it fail' : 'pods that need it fail when they next start';
  const mounters = storesOf(upgrade.before.objects).filter(({ claim }) => isClaim && claim === ref.name);
  const holdsData = isClaim || /^(CustomResourceDefinition|Namespace|PersistentVolume|StatefulSet)$/.test(ref.kind);
  const isIrreversible = holdsData && harm?.severity === 'critical';
  return {
    code: 'object-deleted',
    severity: harm?.severity ?? 'critical',
    subject: name,
    deed: ['deleted', 'deletes', name + needs],
    impact: fate?.impact ?? harm?.impact ?? lack,
    object,
    isSideEffect: users.length > 0 || (successor !== undefined && hostsOf(object.body).length === 0),
    isIrreversible,
    mended: fate?.mended,
    // The last pod that stops lets the claim go.
    rulesOut: (isClaim && !fate!.mended ? userNames : []).map((user) => ({
      runbook: 'restart',
      inputs: { object: user },
    })),
    evidence: [
      `${object.template ? `${name} ${upgrade.step ? 'came' : 'comes'} from ${object.template}. ` : ''}Helm deletes an object that is removed from the manifest, unless it has helm.sh/resource-policy: keep.`,
      ...(successor
        ? [`The chart renders ${formatObject(successor.ref, home)} in its place, which is a new object.`]
        : []),
      ...(fate?.evidence ?? []),
      ...(live === undefined ? ["Kedge may not read it, so this is based only on Helm's records."] : []),
    ],
    advice: upgrade.step
      ? (fate?.advice ?? (isIrreversible ? RESTORE : ref.kind === 'Service' && harm ? NEW_ADDRESS : undefined))
      : 'Unless that is intended, keep it in the chart under its name. To remove it from the release without deleting it, annotate it helm.sh/resource-policy=keep first.',
    explains: [
      { code: 'reference-missing', subject: name },
      ...userNames.map((subject) => ({ code: 'workload-failing', subject })),
      ...(isClaim ? [{ code: 'live-drift', subject: `${name} metadata.deletionTimestamp` }] : []),
      ...mounters.flatMap(({ workload, volume }) =>
        ['', '.persistentVolumeClaim', '.persistentVolumeClaim.claimName'].map((rest) => ({
          code: 'field-dropped',
          subject: `${formatObject(workload.ref, home)} spec.template.spec.volumes[name=${volume}]${rest}`,
        })),
      ),
    ],
  };
}

const RESTORE = 'A rollback creates it again, but not what was deleted with it. Restore that from a backup.';
const NEW_ADDRESS = 'A Service that is created again gets a new address, unless it pins one. Check the DNS records.';

function isDeleted(
  object: ManifestObject,
  live: JsonObject | null | undefined,
  upgrade: Upgrade,
  around: Surroundings,
): boolean {
  if (!upgrade.step) return !!live && !isKept(live);
  if (!live)
    return !isKept(object.body) && !(live === undefined && counterpart(upgrade, latestObjects(upgrade), object.ref));
  return isTerminating(live) || (isKind(object.ref, 'PersistentVolumeClaim') && isEmptyAgain(live, upgrade, around));
}

function isReplaced({ object, successor }: Departure, upgrade: Upgrade, around: Surroundings): boolean {
  const { ref, body } = object;
  const latest = latestObjects(upgrade);
  const hosts = hostsOf(body);
  if (hosts.length > 0) {
    const others = (around.ingresses ?? []).filter(
      (each) =>
        upgrade.step ||
        !upgrade.before.objects.some(
          (old) => old.ref.kind === 'Ingress' && old.ref.name === dig(each, 'metadata', 'name'),
        ),
    );
    const served = unique([...latest.map((each) => each.body), ...others].flatMap(hostsOf));
    const isChanged = successor && counterpart(upgrade, latest, successor.ref);
    return !!isChanged || hosts.every((host) => served.includes(host));
  }
  if (isKind(ref, 'PersistentVolumeClaim')) return !!upgrade.step && isPrefilled(successor?.body);
  if (!isKind(ref, 'StatefulSet', 'apps') || harmOfDeleting(ref, body)?.severity === 'critical') return false;
  // Where other pods took its place, the question is where the data is.
  const now = storesOf(latest).filter(({ workload }) => !counterpart(upgrade, upgrade.before.objects, workload.ref));
  return storesOf([object]).some(
    (old) => old.claim && (successorOf(old, now) ?? now.some(({ claim }) => claim && isClaimOf(old.claim!, claim))),
  );
}
