import { z } from 'zod';
import { formatPath } from '../../model/manifest/field-path.js';
import { fieldParameter, objectParameter, timeoutParameter, valueParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';

export const wait = defineAction({
  name: 'wait',
  summary:
    'Waits until a workload has rolled out, or until a field holds a value. If the time runs out, the run is reverted.',
  parameters: z
    .strictObject({
      object: objectParameter.optional(),
      field: fieldParameter.optional().describe('Default: wait for the rollout.'),
      equals: valueParameter.optional().describe('Default: any value.'),
      timeout: timeoutParameter,
    })
    .refine(({ field, equals }) => field !== undefined || equals === undefined, 'equals needs a field'),
  fieldValues: ['equals'],
  async plan({ object, field, equals, timeout }, planner) {
    const subject = await planner.object(object);
    if (field && equals !== undefined) planner.literal(subject, field, equals);
    if (planner.draft && planner.draft.copies < planner.release.newest.number)
      planner.warn(
        'If the wait runs out, the rollback is reverted. The wait-for-pods action would leave it in effect.',
      );
    planner.wait(
      field
        ? { check: 'field', with: { object, field: formatPath(field), equals } }
        : { check: 'rolled-out', with: { object } },
      timeout,
    );
  },
});
