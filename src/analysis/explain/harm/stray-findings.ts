import { unique } from '../../../base/collections.js';
import { count, firstLines, listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isBlank } from '../../../model/manifest/json.js';
import { formatObject } from '../../../model/manifest/object-ref.js';
import { sourceChangeOfLost } from '../../repairs/source-change.js';
import type { Damage } from './damage.js';
import { countSettings, isWeighty } from './settings.js';
import {
  isImageVersion,
  leavesOf,
  nameValues,
  newlySupplied,
  showSupplied,
  type StrayValue,
} from './supplied-values.js';
import { describeDeed, keepsChart, latestObjects, nameUpgrade, revisionOf, type Upgrade } from './upgrade.js';
import { usersOf } from './uses.js';
import { adviseOnLostValues, adviseOnUnreadValues, remediesFor } from './way-back.js';

const VALUES_SHOWN = 12;

/** Undefined where one override went and did no harm, or did just one thing, which has a finding of its own. */
export function concludeLost(
  lost: readonly StrayValue[],
  damages: readonly Damage[],
  upgrade: Upgrade,
): Conclusion | undefined {
  const [before, after] = [upgrade.before.revision, revisionOf(upgrade)];
  const settings = countSettings(lost);
  const supplied = leavesOf(before.values).filter((each) => !isImageVersion(each));
  const kept = after
    ? supplied.filter(({ path }) => getField(after.values, path) !== undefined).length
    : supplied.length - lost.length;
  // What a bare --set leaves: something new, and nothing of the old.
  const isReplaced =
    newlySupplied(upgrade).length > 0 && Object.keys(before.values).every((key) => after!.values[key] === undefined);
  const isWholesale = settings > 2 || (settings === 2 && lost.length > kept) || (settings === 1 && isReplaced);
  const isOneField = damages.length === 1 && (settings < 2 || (damages[0]!.code === 'field-dropped' && !isWholesale));
  if (damages.length > 0 ? isOneField : !isWholesale && !lost.some(isWeighty)) return undefined;

  const what = `${count(lost.length, 'supplied value')} (${listOf(nameValues(lost), 4)})`;
  const lowered = newlySupplied(upgrade).filter(
    (each) => !isImageVersion(each) && getField(before.values, each.path) !== undefined,
  );
  return {
    ...concludeStrays(lost, damages, upgrade),
    code: 'values-lost',
    summary:
      damages.length > 0
        ? `${describeDeeds(damages, upgrade)}, because it ${after ? 'lost' : 'seems to lose'} ${what}.`
        : `${nameUpgrade(upgrade)} ${after ? 'lost' : 'seems to lose'} ${what}, so the chart's defaults ${after ? 'now ' : ''}apply.`,
    cause: !after
      ? `The new manifest has the chart's defaults where revision ${before.number} has supplied values. A values file was left out, --set was used without --reuse-values, or a new chart reads other keys.`
      : kept === 0 || lost.length > kept
        ? `Revision ${before.number} was given these values, and revision ${after.number} was not. With any --set or -f, helm upgrade forgets the earlier values unless --reuse-values is given.`
        : `Revision ${after.number} was given only part of the values of revision ${before.number}, as when one of several values files is left out and --reuse-values is not given.`,
    evidence: [
      ...firstLines(
        lost.map((each) => {
          const { path, value, fallback } = each;
          const instead = isBlank(fallback) ? '' : `, and the default is ${showSupplied(upgrade, path, fallback)}`;
          return `${formatPath(path)} was ${showSupplied(upgrade, path, value)}${instead}. ${describeEffects(each, upgrade)}`;
        }),
        VALUES_SHOWN,
      ),
      ...(lowered.length > 0
        ? [
            `These changed in the same revision, and may have been overridden by the same file: ${listOf(nameValues(lowered))}. The command below keeps their new values.`,
          ]
        : []),
    ],
    advice: afterRescue(after ? damages : [], adviseOnLostValues(upgrade)),
    sourceChange: sourceChangeOfLost(lost, upgrade.seen),
  };
}

export function concludeUnread(
  unread: readonly StrayValue[],
  damages: readonly Damage[],
  upgrade: Upgrade,
): Conclusion | undefined {
  const [before, after] = [upgrade.before.revision, revisionOf(upgrade)];
  // A switch that the chart has retired, with nothing in its place, leaves nothing to do.
  const isMissed = ({ value, newPath, effects }: StrayValue): boolean =>
    typeof value !== 'boolean' || !!newPath || effects.some(({ path, after: is }) => path.length > 0 && !isBlank(is));
  if (!after || keepsChart(upgrade) || (damages.length === 0 && !unread.some(isMissed))) return undefined;
  const what = `${count(unread.length, 'supplied value')} (${listOf(nameValues(unread), 4)})`;
  const chart =
    before.chart.version === after.chart.version
      ? `The chart changed under version ${after.chart.version}`
      : `The chart changed from ${before.chart.version} to ${after.chart.version}`;
  return {
    ...concludeStrays(unread, damages, upgrade),
    code: 'values-unread',
    summary:
      damages.length > 0
        ? `${describeDeeds(damages, upgrade)}, because its chart no longer reads ${what}.`
        : `${nameUpgrade(upgrade)} uses a chart that no longer reads ${what}, so its defaults apply.`,
    cause: `${chart}, and no longer uses those keys. Helm ignores a value that no template reads, without a warning.`,
    evidence: firstLines(
      unread.map((each) => {
        const { path, value, newPath } = each;
        const moved = newPath ? ` Its new key is probably ${formatPath(newPath)}.` : '';
        return `${formatPath(path)} is still supplied as ${showSupplied(upgrade, path, value)}.${moved} ${describeEffects(each, upgrade)}`;
      }),
      VALUES_SHOWN,
    ),
    advice: afterRescue(damages, adviseOnUnreadValues(upgrade)),
  };
}

/** Data is saved before values are put back, so that advice comes first. */
function afterRescue(damages: readonly Damage[], advice: string): string {
  const urgent = damages.find((each) => each.isIrreversible && each.advice);
  return urgent ? `${urgent.subject}: ${urgent.advice} ${advice}` : advice;
}

function concludeStrays(
  strays: readonly StrayValue[],
  damages: readonly Damage[],
  upgrade: Upgrade,
): Pick<Conclusion, 'severity' | 'subject' | 'remedies' | 'explains'> {
  const home = upgrade.seen.release.namespace;
  const touched = unique(
    strays.flatMap(({ effects }) =>
      effects.filter(({ path }) => path.join() !== 'spec,replicas').map(({ object }) => object),
    ),
  );
  const affected = unique([...touched, ...touched.flatMap(({ ref }) => usersOf(ref, latestObjects(upgrade), home))]);
  return {
    severity: 'warning',
    subject: upgrade.step ? `revision ${upgrade.step.after.revision.number}` : 'values',
    remedies: remediesFor(damages, upgrade, true),
    explains: [
      ...damages.map(({ code, subject }) => ({ code, subject })),
      ...affected.flatMap(({ ref }) =>
        (ref.kind === 'Service' ? ['service-unreachable'] : ['workload-failing', 'config-not-loaded']).map((code) => ({
          code,
          subject: formatObject(ref, home),
        })),
      ),
    ],
  };
}

function describeDeeds(damages: readonly Damage[], upgrade: Upgrade): string {
  const deeds = damages.slice(0, 3).map(({ deed }) => describeDeed(upgrade, deed));
  const rest =
    damages.length > 3 ? [describeDeed(upgrade, ['broke', 'breaks', count(damages.length - 3, 'more thing')])] : [];
  return `${nameUpgrade(upgrade)} ${listOf([...deeds, ...rest])}`;
}

function describeEffects({ effects }: StrayValue, { seen, step }: Upgrade): string {
  const objects = effects.map(({ object }) => formatObject(object.ref, seen.release.namespace));
  return `It ${step ? 'was' : 'is'} used in ${listOf(unique(objects), 3)}.`;
}
