import { groupBy } from '../../../base/collections.js';
import { roleOfKey } from '../../../model/credentials/key-names.js';
import { formatPath, lastKey, startsWith } from '../../../model/manifest/field-path.js';
import { scalarsOf } from './manifest-changes.js';
import { isImageVersion, isSwitchedOn, type StrayValue } from './supplied-values.js';

/** Maps that people set and take out as one. */
const BLOCK = /resources|affinity|nodeSelector|securityContext|probe|strategy|^image$|annotations|labels/i;
/** What people set for a while, and take out again on purpose. */
const PASSING =
  /log.?(level|format)|\blog(ging|s)?\.(level|format)|debug|verbos|trace|pprof|profil|diagnostic|maintenance|annotations|labels|restart|timestamp/i;
const ADDRESS =
  /(host(name)?|url|uri|endpoint|addr(ess)?|server|broker|bucket|database|dsn|domain)s?$|existing(Secret|Claim)/i;

/** How many separate decisions the values stand for. A feature and its options are one. */
export function countSettings(strays: readonly StrayValue[]): number {
  const features = strays
    .filter((each) => isSwitchedOn(each) && each.path.length > 1 && /^(enabled?|create)$/.test(lastKey(each.path)))
    .map(({ path }) => path.slice(0, -1));
  const settingOf = ({ path }: StrayValue): string => {
    const block = path.findIndex((key) => BLOCK.test(String(key)));
    const feature = features.find((each) => startsWith(path, each));
    return formatPath(feature ?? (block < 0 ? path : path.slice(0, block + 1)));
  };
  return groupBy(
    strays.filter(({ path }) => !PASSING.test(path.join('.'))),
    settingOf,
  ).size;
}

/** Whether pods got a default in place of an address, a credential or an image version. No default will do for that. */
export function isWeighty(stray: StrayValue): boolean {
  const { path, value, effects } = stray;
  if (typeof value === 'boolean' || PASSING.test(path.join('.'))) return false;
  const keys = scalarsOf(value, lastKey(path)).map(({ label }) => label);
  const isConnection = keys.some(
    (key) => !/proxy/i.test(key) && (ADDRESS.test(key) || roleOfKey(key) === 'credential'),
  );
  return (isConnection || isImageVersion(stray)) && effects.some(({ after }) => after !== undefined);
}
