import { remember } from '../../../base/collections.js';
import { type Conclusion, worstFirst } from '../../../model/finding/finding.js';
import { formatPath, lastKey, type Path } from '../../../model/manifest/field-path.js';
import type { ObjectRef } from '../../../model/manifest/object-ref.js';
import type { Harm } from '../../diff/load-bearing.js';
import { nameObject } from '../../drift/drift-report.js';
import { ignoreReason } from '../../drift/ignore-rules.js';
import type { Removal } from '../history/deliberate-removal.js';
import { isAskedFor, straysBehind } from './causes.js';
import type { Damage, TracedDamage } from './damage.js';
import { concludeDamage } from './damage-findings.js';
import { findMoves, judgeMove } from './data-left-behind.js';
import { findDepartures, judgeDeparture } from './deleted-objects.js';
import { findFallenReplicas } from './fallen-replicas.js';
import { findLostValues } from './lost-values.js';
import { isUndone, type ManifestChange } from './manifest-changes.js';
import { findRegeneratedSecrets } from './regenerated-secrets.js';
import { concludeLost, concludeUnread } from './stray-findings.js';
import type { StrayValue } from './supplied-values.js';
import { livesOn, type Surroundings } from './surroundings.js';
import { findUnreadValues } from './unread-values.js';
import { counterpart, isRecent, type Upgrade } from './upgrade.js';
import { adviseIfMeant, rollbacksPast } from './way-back.js';

/** A load-bearing field that the upgrade dropped. It has a finding already, which a wider cause may explain. */
export type DroppedByUpgrade = Removal & { harm: Harm };

/** The objects that the upgrade harmed if the records tell the whole story. None for a healthy release. */
export function objectsToRead(upgrade: Upgrade): ObjectRef[] {
  const unread = { departed: new Map() };
  // Beforehand the live object decides, since it may have gained or lost an annotation or an address.
  const mayBeHarm = (damage: Damage | undefined): boolean =>
    !upgrade.step || (!!damage && isUnwanted(trace(damage, upgrade), upgrade));
  return [
    ...findDepartures(upgrade)
      .filter((each) => mayBeHarm(judgeDeparture(each, upgrade, unread)))
      .map(({ object }) => object.ref),
    ...findMoves(upgrade)
      .filter((each) => mayBeHarm(judgeMove(each, upgrade, unread)))
      .map(({ holder }) => holder),
  ];
}

/** The harm that one upgrade did and that still stands, or that the next will do. One finding leads for each cause. */
export function findHarm(upgrade: Upgrade, around: Surroundings, dropped: () => DroppedByUpgrade[]): Conclusion[] {
  const damages = worstFirst([
    ...findDepartures(upgrade).flatMap((each) => judgeDeparture(each, upgrade, around) ?? []),
    ...findMoves(upgrade).flatMap((each) => judgeMove(each, upgrade, around) ?? []),
    ...findRegeneratedSecrets(upgrade),
    ...findFallenReplicas(upgrade, Object.values(straysOf(upgrade)).flat()),
  ])
    .map((each) => trace(each, upgrade))
    .filter((each) => isUnwanted(each, upgrade));
  const standing = damages.filter(({ mended }) => !mended);
  const conclusions = [...concludeStrays(upgrade, around, standing, dropped), ...concludeDamage(damages, upgrade)];
  const useless = standing.some(({ isIrreversible }) => isIrreversible) ? rollbacksPast(upgrade) : [];
  return conclusions.map((each) => ({
    ...each,
    advice: [each.advice, adviseIfMeant(each, standing, upgrade)].filter(Boolean).join(' '),
    rulesOut: [...(each.rulesOut ?? []), ...useless],
  }));
}

const strays = new WeakMap<Upgrade, Record<'lost' | 'unread', StrayValue[]>>();

function straysOf(upgrade: Upgrade): Record<'lost' | 'unread', StrayValue[]> {
  if (!isRecent(upgrade)) return { lost: [], unread: [] };
  return remember(strays, upgrade, () => ({ lost: findLostValues(upgrade), unread: findUnreadValues(upgrade) }));
}

function trace(damage: Damage, upgrade: Upgrade): TracedDamage {
  return { ...damage, strays: straysBehind(damage, Object.values(straysOf(upgrade)).flat(), upgrade) };
}

function isUnwanted(damage: TracedDamage, upgrade: Upgrade): boolean {
  return !isAskedFor(damage, upgrade) && !isIgnored(damage.object.ref, damage.path ?? [], upgrade);
}

/** One finding for the lost values and one for the unread, each with the damage that follows from them. */
function concludeStrays(
  upgrade: Upgrade,
  around: Surroundings,
  standing: readonly TracedDamage[],
  dropped: () => DroppedByUpgrade[],
): Conclusion[] {
  const isFelt = ({ effects }: StrayValue): boolean => effects.some((effect) => stands(effect, upgrade, around));
  const [lost, unread] = [straysOf(upgrade).lost.filter(isFelt), straysOf(upgrade).unread.filter(isFelt)];
  if (lost.length + unread.length === 0) return [];
  const isExplained = ({ code, subject }: Damage): boolean =>
    standing.some(({ explains }) => explains?.some((each) => each.code === code && each.subject === subject));
  const fields = dropped()
    .flatMap((each) => asDamage(each, upgrade))
    .filter((each) => !isExplained(each))
    .map((each) => trace(each, upgrade));
  const following = (values: StrayValue[]): Damage[] =>
    [...standing, ...fields].filter((each) => each.strays.some((value) => values.includes(value)));
  return [concludeLost(lost, following(lost), upgrade), concludeUnread(unread, following(unread), upgrade)].filter(
    (each) => each !== undefined,
  );
}

function asDamage({ object, path, harm }: DroppedByUpgrade, upgrade: Upgrade): Damage[] {
  const earlier = counterpart(upgrade, upgrade.before.objects, object.recorded.ref);
  const [name, field] = [nameObject(object.ref, upgrade.seen), formatPath(path)];
  const inputs = { object: name, field, from: upgrade.before.revision.number };
  if (!earlier) return [];
  return [
    {
      ...harm,
      code: 'field-dropped',
      subject: `${name} ${field}`,
      deed: ['dropped', 'drops', `${field} from ${name}`],
      object: earlier,
      path,
      evidence: [],
      repairs: [{ runbook: 'restore-field', inputs, label: `Restore ${lastKey(path)}` }],
    },
  ];
}

function stands(change: ManifestChange, upgrade: Upgrade, around: Surroundings): boolean {
  const { object, path, after } = change;
  const isAlive = path.length === 0 && after === undefined && livesOn(object, upgrade, around);
  return !isAlive && !isUndone(change, upgrade) && !isIgnored(object.ref, path, upgrade);
}

function isIgnored(object: ObjectRef, path: Path, { seen: { config, release, now } }: Upgrade): boolean {
  const subject = { release, object, path: path.length > 0 ? path : null, manager: null, bodies: [] };
  return ignoreReason(config.ignore, subject, now) !== undefined;
}
