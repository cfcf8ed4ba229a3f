import { z } from 'zod';
import { isFinished, RUN_STATES } from '../../../model/run/run.js';

const text = z.string();
const person = z.object({ id: text, name: text, clusterUser: text.optional() });
const step = z.object({ title: text, changes: z.array(z.object({})), notes: z.array(text) });
const remedy = z.object({ runbook: text, label: text, target: text.optional(), inputs: z.object({}) });

const log = z.array(z.object({ at: text, text, view: z.never().optional() }));
const plan = z.object({
  digest: text,
  steps: z.array(step),
  checks: z.array(text),
  warnings: z.array(text),
  next: z.array(z.object({ text, remedies: z.array(remedy) })).optional(),
  skipped: z.array(z.object({ name: text, reason: text })).optional(),
  inspections: z.array(z.object({ inspect: text })).optional(),
  unplanned: z.object({ steps: z.array(text), reason: text }).optional(),
});
const stage = z.object({
  manual: z.object({ name: text, text, timeoutMs: z.int32().optional() }).optional(),
  plan,
  done: z.object({ approvers: z.array(person) }).optional(),
});
const progress = z.object({
  stages: z.array(stage).optional(),
  stage: z.int().optional(),
  finishedAt: text.optional(),
  result: z.object({ message: text, details: z.array(text), commands: z.array(text) }).optional(),
});

/** As much of a run as listing and showing it rely on, so that one that is mangled breaks no listing. */
export const runShape = progress.extend({
  id: text,
  createdAt: text,
  runbook: z.object({ name: text, version: text }),
  target: z.object({ namespace: text, name: text }),
  requester: person,
  approvers: z.array(person),
  sourceChange: z
    .object({ values: z.object({}).nullable(), remove: z.array(text).optional(), place: text, notes: z.array(text) })
    .optional(),
  log: z.array(z.object({ at: text, text })),
  plan,
  pullRequest: z.object({ url: text, at: text, person: person.optional() }).optional(),
});

const isAtAStage = ({ stages = [], stage = 0 }: z.output<typeof progress>): boolean =>
  stages.every(({ manual }, index) => index === 0 || manual) && stages[stage - 1] !== undefined;

export const journalRunShape = runShape
  .extend({
    state: z.enum(['running', 'succeeded', 'reverted', 'needs-attention', 'stale']),
    log,
    earlierLog: log.optional(),
    expiresInMs: z.int().min(0).max(1e12).optional(),
    later: progress
      .extend({ state: z.enum(RUN_STATES), log })
      .refine((later) => isAtAStage(later) && (isFinished(later.state) || later.stages![later.stage! - 1]!.manual))
      .optional(),
  })
  .refine((run) => !run.stages || (isAtAStage(run) && (run.state === 'running' || Date.parse(run.finishedAt!) > 0)));
