import type { Conclusion } from '../../model/finding/finding.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { same } from '../../model/manifest/json.js';
import { formatValue } from '../../model/manifest/show.js';
import { harmOfDropping, harmOfUnmounting } from '../diff/load-bearing.js';
import { ignoreReason } from '../drift/ignore-rules.js';
import type { DroppedByUpgrade } from '../explain/harm/find-harm.js';
import { isDeliberate } from '../explain/history/deliberate-removal.js';
import { pathsLost } from '../explain/history/dropped-fields.js';
import type { Deploy, DeployedObject } from './deploy.js';
import type { DryRun } from './dry-run.js';

/** The load-bearing fields that the record has and the new manifest has not. */
export function fieldsDroppedFrom(target: DeployedObject, { seen, targets }: Deploy): DroppedByUpgrade[] {
  const { ref, recorded } = target;
  const earlier = target.earlier?.recorded.body;
  if (!seen || !earlier || earlier === recorded.body) return [];
  const baseline = seen.history.find(({ revision }) => revision.number === seen.baseline!.number)!;
  // The next revision's values are not known, so no switch in them can excuse a removal.
  const step = { before: baseline, after: baseline, attempts: [], certain: true };
  return pathsLost(earlier, [recorded.body], []).flatMap((path) => {
    const value = getField(earlier, path)!;
    const harm = harmOfDropping(ref, path, value) ?? harmOfUnmounting(recorded.body, path, value);
    const subject = { release: seen.release, object: ref, path, manager: null, bodies: [earlier] };
    if (!harm || ignoreReason(seen.config.ignore, subject, seen.now) !== undefined) return [];
    const removal = { object: target, path, value, step, earlier };
    return isDeliberate(removal, harm, { ...seen, objects: targets }) ? [] : [{ ...removal, harm }];
  });
}

export function predictDroppedFields({ target, result }: DryRun, deploy: Deploy): Conclusion[] {
  const { ref, name, recorded } = target;
  return fieldsDroppedFrom(target, deploy).map(({ path, value, earlier, step, harm }) => {
    const stays = same(getField(result, path), value);
    const [field, { number }] = [formatPath(path), step.before.revision];
    return {
      code: 'field-dropped',
      severity: stays ? 'warning' : harm.severity,
      subject: `${name} ${field}`,
      summary: stays
        ? `The upgrade drops ${field} from the record of ${name}; without it, ${harm.impact}.`
        : `The upgrade drops ${field} from ${name}: ${harm.impact}.`,
      cause: `Revision ${number} has the field, and the new manifest does not.`,
      evidence: [
        `It is ${formatValue(deploy.masker.value(ref.kind, path, value, earlier))} in revision ${number}.`,
        ...(stays ? ['In a dry run the live object keeps it for now.'] : []),
        ...(recorded.template ? [`The object comes from ${recorded.template}.`] : []),
      ],
      advice: "Unless that is intended, put the lost value back in the pipeline's values or chart before you deploy.",
    };
  });
}
