import { z } from 'zod';
import { harmOfDropping } from '../../analysis/diff/load-bearing.js';
import { driftAt } from '../../analysis/drift/drift-at.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { assertFieldExists } from '../../model/manifest/fields.js';
import { storedPath, withStoredData } from '../../model/manifest/secret-data.js';
import { fieldParameter, objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { assertDecided, editsToMatch } from './edits/drift-edits.js';

export const reapply = defineAction({
  name: 'reapply',
  summary:
    'Makes one live object, or one field of it, match the record, and hands the field to Helm. A missing object is created. Drift that is set aside stays, unless `field` names it.',
  parameters: z.strictObject({ object: objectParameter, field: fieldParameter.optional() }),
  whenUndone: 'This brings the incident back: the live object again differs from the record.',
  async plan({ object, field: typed }, planner) {
    const subject = await planner.object(object);
    const { ref, live } = subject;
    if (!live && !typed) {
      if (ref.kind === 'PersistentVolumeClaim') planner.warn("A new claim does not bring back the deleted one's data.");
      if (ref.kind === 'Job') planner.warn('Creating the Job runs it again.');
      if (ref.kind === 'Service')
        planner.warn('The Service gets new IPs and node ports, except those that the record pins.');
      return planner.create(subject);
    }
    const recorded = withStoredData(subject.recorded!.body);
    const field = typed && storedPath(ref.kind, typed);
    if (field && live) assertFieldExists(field, [recorded, live], planner.name(ref));
    const drifts = live ? driftAt(await planner.driftOf(subject), field, [live, recorded]) : [];
    assertDecided(planner.name(ref), drifts, field);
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
    await planner.update(subject, live ? editsToMatch(recorded, live, drifts, field) : [], { transfer: [field ?? []] });
  },
});
