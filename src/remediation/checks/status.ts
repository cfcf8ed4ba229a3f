import { z } from 'zod';
import { defineCheck } from '../engine/check.js';

const statuses = z.enum(['deployed', 'failed', 'superseded', 'pending-install', 'pending-upgrade', 'pending-rollback']);

export const status = defineCheck({
  name: 'status',
  summary:
    "The newest revision has one of these statuses. It suits preconditions: during a run's checks, its own revision is pending.",
  parameters: z.strictObject({ oneOf: z.array(statuses).min(1) }),
  describe: ({ oneOf }) => `the newest revision is ${oneOf.join(' or ')}`,
  async findProblem({ oneOf }, { release: { newest, label } }) {
    return oneOf.some((wanted) => wanted === newest.status)
      ? undefined
      : `revision ${newest.number} of ${label} is ${newest.status}, not ${oneOf.join(' or ')}`;
  },
});
