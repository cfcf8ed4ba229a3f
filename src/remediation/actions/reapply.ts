import { harmOfDropping } from '../../analysis/diff/load-bearing.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import type { Planner } from '../engine/plan/planner.js';
import type { TargetObject } from '../engine/target-reader.js';
import { defineAction } from './action.js';
import { chooseDrift, type ChosenDrift, driftParameters } from './edits/chosen-drift.js';
import { editsToMatch } from './edits/drift-edits.js';

export const reapply = defineAction({
  name: 'reapply',
  summary:
    'Makes some fields, one live object or a whole release match the record, and gives those fields back to Helm. A missing object is created. Drift that is set aside stays, unless `field` names it.',
  parameters: driftParameters,
  whenUndone: 'This brings the incident back: the live object again differs from the record.',
  async plan(parameters, planner) {
    for (const chosen of await chooseDrift('reapply', parameters, planner)) {
      const isWhole = chosen.named.some((path) => path.length === 0);
      await (!chosen.subject.live && isWhole ? create(chosen.subject, planner) : revert(chosen, planner));
    }
  },
});

function create(subject: TargetObject, planner: Planner): Promise<void> {
  const [{ kind }, name] = [subject.ref, planner.name(subject.ref)];
  if (kind === 'PersistentVolumeClaim') planner.warn(`Creating ${name} does not bring back the deleted one's data.`);
  if (kind === 'Job') planner.warn(`Creating ${name} runs it again.`);
  if (kind === 'Service') planner.warn(`${name} gets new IPs and node ports, except those that the record pins.`);
  return planner.create(subject);
}

async function revert({ subject, drifts, named, field }: ChosenDrift, planner: Planner): Promise<void> {
  const { ref, live } = subject;
  // After a repair of the record, a field that already holds the right value must still pass to Helm.
  if (live && drifts.length === 0 && !planner.draft)
    return planner.warn(`${planner.name(ref)} already matches the record${field ? ' there' : ''}.`);
  for (const { path, change, live: value } of drifts) {
    const harm = change === 'added' && harmOfDropping(ref, path, value ?? null);
    if (harm)
      planner.warn(
        `Without ${formatPath(path)}, ${harm.impact}. If a deploy dropped it by mistake, use restore-field.`,
      );
  }
  const edits = live ? editsToMatch(withStoredData(subject.recorded!.body), live, drifts, field) : [];
  await planner.update(subject, edits, { transfer: named });
}
