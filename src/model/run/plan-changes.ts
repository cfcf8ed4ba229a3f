import { unique } from '../../base/collections.js';
import { firstLines } from '../../base/words.js';
import { same } from '../manifest/json.js';
import { formatValue } from '../manifest/show.js';
import type { Run, ShownChange } from './run.js';

const MOST_NAMED = 5;

/** Why `fresh`, the same request planned again, is no longer the plan that was shown. Both are masked already. */
export function whatMoved(shown: Run, fresh: Run): { reason: string; details: string[] } {
  const [then, now] = [liveValuesIn(shown), liveValuesIn(fresh)];
  const details = unique([...then.keys(), ...now.keys()]).flatMap((place) => {
    const [old, current] = [then.get(place), now.get(place)];
    if (!old) return `The plan would now also write ${place}.`;
    if (!current) return `The plan would no longer write ${place}.`;
    if (same(old.before, current.before)) return [];
    const [was, is] = [formatValue(old.before, 80), formatValue(current.before, 80)];
    return was === is ? `${place} has changed.` : `${place} was ${was}, and is now ${is}.`;
  });
  return { reason: reasonOf(shown, fresh, details.length > 0), details: firstLines(details, MOST_NAMED) };
}

function reasonOf(shown: Run, fresh: Run, isVisible: boolean): string {
  if (shown.runbook.digest !== fresh.runbook.digest) return 'The runbook changed after the plan was made.';
  if (shown.plan.revision !== fresh.plan.revision)
    return `Revision ${fresh.plan.revision} was written after the plan was made.`;
  const unseen = ' The plan does not show the difference: it may be in a masked value, or an object was re-created.';
  return `What the plan touches changed after the plan was made.${isVisible ? '' : unseen}`;
}

/** The live fields and objects that a plan writes, by name. */
function liveValuesIn({ plan }: Run): Map<string, Pick<ShownChange, 'before'>> {
  const places = plan.steps.flatMap(({ object, changes }): [string, Pick<ShownChange, 'before'>][] => {
    if (object === null) return [];
    const fields = changes.filter(({ path }) => path !== null);
    return fields.length > 0 ? fields.map((change) => [`${object} ${change.path}`, change]) : [[object, {}]];
  });
  return new Map(places);
}
