import { z } from 'zod';
import { formatPath } from '../../model/manifest/field-path.js';
import { fieldParameter, objectParameter, spanParameter, valueParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';

const LONGEST_MS = 30 * 60_000;

export const wait = defineAction({
  name: 'wait',
  summary:
    'Waits until a workload has rolled out, or until a field holds a value. If the time runs out, the run is reverted.',
  parameters: z
    .strictObject({
      object: objectParameter.optional(),
      field: fieldParameter.optional().describe('Default: wait for the rollout.'),
      equals: valueParameter.optional().describe('Default: any value.'),
      timeout: spanParameter
        .refine((ms) => ms <= LONGEST_MS, 'must be at most 30m')
        .prefault('5m')
        .describe('Default: 5m. At most 30m.'),
    })
    .refine(({ field, equals }) => field !== undefined || equals === undefined, 'equals needs a field'),
  async plan({ object, field, equals, timeout }, planner) {
    const subject = await planner.object(object);
    if (field && equals !== undefined) planner.literal(subject, field, equals);
    planner.wait(
      field
        ? { check: 'field', with: { object, field: formatPath(field), equals } }
        : { check: 'rolled-out', with: { object } },
      timeout,
    );
  },
});
