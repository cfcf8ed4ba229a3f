import { lastKey, startsWith } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isBlank, same, type Value } from '../../../model/manifest/json.js';
import { isDowngrade } from '../../../model/release/versions.js';
import { defaultOf } from './chart-templates.js';
import { changesOf, type ManifestChange, scalarsOf, showsValue, swaps } from './manifest-changes.js';
import {
  effectsOf,
  isImageVersion,
  leavesOf,
  newlySupplied,
  type StrayValue,
  type Supplied,
  switchesOff,
} from './supplied-values.js';
import { featureOf } from './topics.js';
import { revisionOf, type Upgrade } from './upgrade.js';

/** The values that were supplied before the upgrade and not with it, where that changed the manifest. */
export function findLostValues(upgrade: Upgrade): StrayValue[] {
  const supplied = leavesOf(upgrade.before.revision.values).filter(({ value }) => !isBlank(value));
  const lost = upgrade.step ? notSuppliedAgain(supplied, upgrade) : notRenderedAgain(supplied, upgrade);
  return lost.filter((each) => each.effects.length > 0 && !isUnpinnedImage(each));
}

function notSuppliedAgain(supplied: Supplied[], upgrade: Upgrade): StrayValue[] {
  const missing = supplied.filter(({ path }) =>
    upgrade.since.every(
      ({ revision }) =>
        // A null, here or above, is how a value is removed on purpose.
        getField(revision.values, path) === undefined &&
        !path.some((_, depth) => getField(revision.values, path.slice(0, depth)) === null),
    ),
  );
  if (missing.length === 0) return [];
  const fresh = [...newlySupplied(upgrade), ...leavesOf(upgrade.since.at(-1)!.revision.values).filter(isOff)];
  return missing.flatMap((each) => {
    const fallback = defaultOf(revisionOf(upgrade)!, each.path);
    if (isAlike(each.value, fallback) || fresh.some((other) => replaces(other, each))) return [];
    return [{ ...each, fallback, effects: effectsOf(upgrade, each) }];
  });
}

/** The new values are not known, so a value counts as lost where the manifest has the old chart's default in its place. */
function notRenderedAgain(supplied: Supplied[], upgrade: Upgrade): StrayValue[] {
  if (supplied.length === 0 || changesOf(upgrade).length === 0) return [];
  const rendered = upgrade.objects.flatMap(({ body }) => scalarsOf(body, ''));
  return supplied.flatMap((each) => {
    const { path, value } = each;
    const fallback = defaultOf(upgrade.before.revision, path);
    // After --reuse-values, Helm stores the supplied values as the defaults. What went outright shows even so.
    const isUnknown = isAlike(value, fallback);
    const fellBack = (change: ManifestChange): boolean =>
      isBlank(change.after) ||
      change.came.length === 0 ||
      (!isUnknown && (showsValue(change.came, path, fallback) || swaps(change, value, () => fallback)));
    const effects = effectsOf(upgrade, each).filter(fellBack);
    const isStillUsed = typeof value === 'string' && showsValue(rendered, path, value);
    if ((isUnknown && typeof value === 'boolean') || (isStillUsed && effects.every(({ after }) => isBlank(after))))
      return [];
    return [{ ...each, fallback: isUnknown ? undefined : fallback, effects }];
  });
}

export function isAlike(value: Value, fallback: Value): boolean {
  if (isBlank(fallback)) return value === false;
  return typeof value === 'object' ? same(value, fallback) : String(value) === String(fallback);
}

function isOff({ value }: Supplied): boolean {
  return value === false;
}

/** Whether a new value shows that the old one was taken out on purpose. */
function replaces(fresh: Supplied, old: Supplied): boolean {
  const [key, oldKey] = [fresh.path.join('.'), old.path.join('.')];
  const isNear = startsWith(old.path, fresh.path.slice(0, -1));
  const hasMoved = same(fresh.value, old.value) && featureOf(fresh.path).join() === featureOf(old.path).join();
  const isSecretElsewhere =
    /existing\w*secret|secret(Name|Ref)|envFrom/i.test(key) && /pass|secret|key|token/i.test(oldKey);
  return (
    switchesOff(fresh, old.path) ||
    (hasMoved && typeof old.value === 'boolean') ||
    (isSecretElsewhere && !isBlank(fresh.value)) ||
    (isNear && fresh.path.length > 1 && /^existing/.test(lastKey(fresh.path)) && !isBlank(fresh.value)) ||
    (/autoscal|hpa|keda/i.test(key) && fresh.value === true && /replica/i.test(oldKey))
  );
}

/** A pin is dropped to follow the chart's own version. Only one that goes back, or to `latest`, is a loss. */
function isUnpinnedImage(stray: StrayValue): boolean {
  const tagOf = (image: Value): string => /:v?([^:/@]+)(@.*)?$/.exec(String(image))?.[1] ?? '';
  const versionOf = (image: Value): string =>
    [...(/^\d+(\.\d+){0,2}/.exec(tagOf(image))?.[0].split('.') ?? []), 0, 0].slice(0, 3).join('.');
  const goesBack = ({ path, before, after }: ManifestChange): boolean =>
    lastKey(path) === 'image' &&
    (!/^\d/.test(tagOf(after)) ||
      !/^\d+(\.|$)/.test(tagOf(before)) ||
      !!isDowngrade(versionOf(before), versionOf(after)));
  return isImageVersion(stray) && !stray.effects.some(goesBack);
}
