import { capitalise, listOf } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { covers, getField } from '../../../model/manifest/fields.js';
import { isBlank } from '../../../model/manifest/json.js';
import { formatObject } from '../../../model/manifest/object-ref.js';
import { describeCause, findCauseAt } from '../../../sources/values/cause.js';
import { templateOf, valuesNamedIn } from './chart-templates.js';
import type { Damage, TracedDamage } from './damage.js';
import {
  isImageVersion,
  leavesOf,
  nameValues,
  newlySupplied,
  showSupplied,
  type StrayValue,
  type Supplied,
} from './supplied-values.js';
import { concerns, featureOf, isAbout } from './topics.js';
import { keepsChart, revisionOf, type Upgrade } from './upgrade.js';

/** The stray values from which the damage follows. */
export function straysBehind(
  { code, object, path }: Damage,
  strays: readonly StrayValue[],
  upgrade: Upgrade,
): StrayValue[] {
  const touching = strays.filter(({ effects }) =>
    effects.some(
      (effect) =>
        effect.object.body === object.body && (!path || covers(path, effect.path) || covers(effect.path, path)),
    ),
  );
  if (path && touching.length > 0) return touching;
  const named = strays.filter(
    (stray) =>
      (!path && stray.value === object.ref.name) ||
      ((touching.includes(stray) || typeof stray.value === 'boolean') && concerns(stray.path, object, path)) ||
      (touching.includes(stray) && /nameOverride$/i.test(String(stray.path.at(-1)))),
  );
  if (named.length > 0) return named;
  // Nothing else changed that could have done it.
  const isAlone = code !== 'secret-regenerated' && keepsChart(upgrade) && newlySupplied(upgrade).every(isImageVersion);
  return isAlone ? (touching.length > 0 ? touching : [...strays]) : [];
}

/** Whether the values that the upgrade supplied call for this change. */
export function isAskedFor({ object, path, isSideEffect, strays: behind }: TracedDamage, upgrade: Upgrade): boolean {
  if (isSideEffect || !upgrade.step) return false;
  // A switch that is supplied only afterwards accepts the result.
  const old = upgrade.before.revision.values;
  const later = leavesOf(upgrade.since.at(-1)!.revision.values).filter(
    (each) => each.value === false && getField(old, each.path) !== false,
  );
  const fresh = newlySupplied(upgrade).filter((each) => !isImageVersion(each));
  const isAboutIt = (each: Supplied): boolean =>
    concerns(each.path, object) || (!!path && concerns(each.path, object, path));
  if (behind.some(({ value }) => value === true)) return false;
  if ([...fresh, ...later].some((each) => isAboutIt(each) && (each.value === false || behind.length === 0)))
    return true;
  return behind.length === 0 && fresh.some((each) => keepsChart(upgrade) || steers(each, object, upgrade));
}

/** Whether the object's own template, which the new chart still has, tests the value. */
function steers({ path }: Supplied, { template }: ManifestObject, upgrade: Upgrade): boolean {
  const own = template && templateOf(revisionOf(upgrade)!, template);
  const conditions = own?.match(/^\{\{-?\s*if\b.*/gm) ?? [];
  return conditions.some((condition) => valuesNamedIn(condition).includes(path.join('.')));
}

/** Which input did it, in a sentence. */
export function describeHarmCause(damage: TracedDamage, upgrade: Upgrade): string {
  const [before, after] = [upgrade.before.revision, revisionOf(upgrade)];
  if (damage.strays.length > 0) return [describeStrays(damage.strays, upgrade), damage.cause].filter(Boolean).join(' ');
  if (damage.cause) return damage.cause;
  if (!after)
    return `Revision ${before.number} has ${damage.path ? 'the old claim' : formatObject(damage.object.ref, upgrade.seen.release.namespace)}, and the new manifest does not.`;
  const fresh = newlySupplied(upgrade).filter((each) => !isImageVersion(each));
  const naming = fresh.filter(({ value }) => value === damage.object.ref.name);
  if (naming.length > 0 && !damage.path)
    return `The supplied value ${listOf(nameValues(naming))} now names an object that the chart itself had created, so the chart stopped rendering it.`;
  const telling = fresh.filter(
    ({ path }) => /name/i.test(formatPath(path)) || isAbout(featureOf(path), damage.object.ref.kind),
  );
  const suspects = telling.length > 0 ? telling : fresh;
  if (keepsChart(upgrade) && suspects.length > 0)
    return `The chart is the same, and the supplied ${suspects.length > 1 ? 'values' : 'value'} ${listOf(nameValues(suspects), 4)} changed.`;
  if (before.chart.version !== after.chart.version)
    return `The chart changed from ${before.chart.version} to ${after.chart.version}${suspects.length > 0 ? `, and the supplied ${listOf(nameValues(suspects), 4)} changed too` : ''}.`;
  return `${capitalise(describeCause(findCauseAt(upgrade.before, upgrade.step!.after, damage.object.ref, damage.path ?? [])))}.`;
}

function describeStrays(strays: readonly StrayValue[], upgrade: Upgrade): string {
  const names = `the supplied ${strays.length > 1 ? 'values' : 'value'} ${listOf(nameValues(strays), 4)}`;
  const [{ path, fallback }] = strays as [StrayValue];
  const instead =
    strays.length === 1 && !isBlank(fallback)
      ? `, and the chart's default is ${showSupplied(upgrade, path, fallback)}`
      : '';
  return upgrade.step
    ? `${capitalise(names)} went missing${instead}.`
    : `The new manifest seems to be rendered without ${names} of revision ${upgrade.before.revision.number}${instead}.`;
}
