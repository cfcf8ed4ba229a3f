import validVersion from 'semver/functions/valid.js';
import { z } from 'zod';
import { suggest } from '../../base/errors.js';
import { DAY_MS } from '../../base/words.js';
import { type JsonObject } from '../../model/manifest/json.js';
import { writtenText } from '../../platform/config/yaml-file.js';
import { actions } from '../actions/index.js';
import { namedChecks } from '../checks/index.js';
import { type Parameterised, spanParameter } from '../engine/parameters.js';
import { inspections } from '../inspections/index.js';
import { inputSchema } from './inputs.js';

const prose = z.string().trim().min(1);
const parameters = z
  .record(z.string(), z.unknown())
  .default({})
  .transform((values) => values as JsonObject)
  .describe('Its parameters. A value may be an [expression](#expressions), or hold some.');

function nameFrom(registry: readonly Parameterised[], what: string): z.ZodType<string> {
  const names = registry.map(({ name }) => name);
  return z.enum(names, {
    error: ({ input }) =>
      input === undefined ? 'is required' : `there is no such ${what}. ${suggest(String(input), names)}`,
  });
}

const checkName = nameFrom(namedChecks, 'check');
const check = z.strictObject({
  check: z
    .string()
    .check(({ value, issues }) => {
      const message = value.includes('${{') ? undefined : checkName.safeParse(value).error?.issues[0]?.message;
      if (message) issues.push({ code: 'custom', input: value, message });
    })
    .meta({ examples: namedChecks.map(({ name }) => name) })
    .describe('The name of a [check](#checks), or an expression that must be true.'),
  with: parameters,
});

const step = z.strictObject({
  name: prose.optional().describe('Shown in the plan, the progress and the audit trail.'),
  when: writtenText.optional().describe('An expression. If it is false, the step is skipped.'),
  action: nameFrom(actions, 'action').optional().describe('A step has one of `action`, `inspect` and `manual`.'),
  inspect: nameFrom(inspections, 'inspection').optional().describe('What to show. It only reads.'),
  manual: prose.max(2000).optional().describe('What a person must do before the run goes on.'),
  timeout: spanParameter
    .refine((ms) => ms > 0 && ms <= 7 * DAY_MS, 'must be from 1s to 7d')
    .optional()
    .describe("How long a manual step waits. Default: the environment's `expires`."),
  with: parameters,
});

export const runbookShape = z.strictObject({
  schemaVersion: z.literal(1, 'must be 1'),
  name: z
    .string()
    .regex(/^(?!lint$)[a-z][a-z\d-]{0,62}$/, 'must be lower-case letters, digits and dashes, and not "lint"'),
  version: writtenText
    .refine((text) => validVersion(text) === text, 'must be a semantic version such as 1.0.0')
    .describe("The runbook's own version."),
  summary: prose.describe('One line for the catalogue.'),
  target: z.enum(['release', 'object']).default('release').describe('What `run` takes after its name.'),
  whenToUse: prose,
  risks: prose,
  byHand: z
    .union([prose.transform((text) => [text]), z.array(prose).min(1)], 'must be text or a list of steps')
    .describe('How to do it without Kedge.'),
  verify: prose.optional().describe('How a person sees that it worked.'),
  undo: prose.optional().describe('How to take it back.'),
  inputs: z.record(z.string().regex(/^[A-Za-z][\w-]*$/), inputSchema).default({}),
  preconditions: z
    .array(check.extend({ otherwise: prose.optional().describe('What to do instead.') }))
    .default([])
    .describe('Must hold when the run is planned.'),
  steps: z.array(step).min(1),
  checks: z.array(check).default([]).describe('Must hold after the writes, or they are reverted.'),
});

export type RunbookFile = z.output<typeof runbookShape>;
export type RunbookStep = z.output<typeof step>;
