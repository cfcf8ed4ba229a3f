import { z } from 'zod';

const text = z.string();
const person = z.object({ id: text, name: text, clusterUser: text.optional() });
const step = z.object({ title: text, changes: z.array(z.object({})), notes: z.array(text) });
const remedy = z.object({ runbook: text, label: text, target: text.optional(), inputs: z.object({}) });

/** As much of a run as listing and showing it rely on, so that one mangled journal breaks no listing. */
export const runShape = z.object({
  id: text,
  state: z.enum(['running', 'succeeded', 'reverted', 'needs-attention', 'stale']),
  createdAt: text,
  finishedAt: text.optional(),
  runbook: z.object({ name: text, version: text }),
  target: z.object({ namespace: text, name: text }),
  requester: person,
  approvers: z.array(person),
  log: z.array(z.object({ at: text, text })),
  plan: z.object({
    digest: text,
    steps: z.array(step),
    checks: z.array(text),
    warnings: z.array(text),
    next: z.array(z.object({ text, remedies: z.array(remedy) })).optional(),
  }),
  result: z.object({ message: text, details: z.array(text), commands: z.array(text) }).optional(),
});
