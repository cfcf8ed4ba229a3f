import validVersion from 'semver/functions/valid.js';
import { z } from 'zod';
import { describeError, suggest } from '../../base/errors.js';
import { isObject, type Json, type JsonObject, type Value } from '../../model/manifest/json.js';
import { writtenText } from '../../platform/config/yaml-file.js';
import { actions } from '../actions/index.js';
import { checks } from '../checks/index.js';
import { type Parameterised, referencedInput, substitute } from '../engine/parameters.js';
import { type InputDefinition, inputSchema, readInput } from './inputs.js';

const prose = z.string().trim().min(1);
const parameters = z
  .record(z.string(), z.unknown())
  .default({})
  .transform((values) => values as JsonObject)
  .describe('Its parameters. `${{ inputs.NAME }}` stands for a whole value.');

function nameFrom(registry: readonly Parameterised[], what: string): z.ZodType<string> {
  const names = registry.map(({ name }) => name);
  return z.enum(names, {
    error: ({ input }) =>
      input === undefined ? 'is required' : `there is no such ${what}. ${suggest(String(input), names)}`,
  });
}

const check = z.strictObject({ check: nameFrom(checks, 'check'), with: parameters });

const shape = z.strictObject({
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
  steps: z
    .array(z.strictObject({ name: prose.optional(), action: nameFrom(actions, 'action'), with: parameters }))
    .min(1),
  checks: z.array(check).default([]).describe('Must hold after the writes, or they are reverted.'),
});

export type RunbookFile = z.output<typeof shape>;
type Complain = (path: (string | number)[], message: string) => void;

const SAMPLES: Record<InputDefinition['type'], Json> = {
  string: '',
  integer: 1,
  boolean: true,
  object: 'Kind/name',
  field: 'spec',
  json: null,
};

function sampleOf({ type, multiple }: InputDefinition): Json {
  if (!multiple) return SAMPLES[type];
  return [type === 'field' ? `${SAMPLES.object} ${SAMPLES.field}` : SAMPLES[type]];
}

export const runbookSchema = shape.check(({ value: runbook, issues }) => {
  if (issues.length > 0) return;
  const complain: Complain = (path, message) => void issues.push({ code: 'custom', input: runbook, path, message });
  for (const [name, definition] of Object.entries(runbook.inputs)) {
    try {
      if (definition.default !== undefined) readInput(definition, definition.default);
    } catch (error) {
      complain(['inputs', name, 'default'], describeError(error));
    }
  }
  for (const section of ['preconditions', 'steps', 'checks'] as const) {
    runbook[section].forEach((call, index) => {
      const callee =
        'action' in call
          ? actions.find(({ name }) => name === call.action)
          : checks.find(({ name }) => name === call.check);
      checkCall(callee!, call.with, runbook.inputs, (path, message) =>
        complain([section, index, 'with', ...path], message),
      );
    });
  }
});

function checkCall(callee: Parameterised, values: JsonObject, inputs: RunbookFile['inputs'], complain: Complain): void {
  const referenced = new Map<string, string>();
  const visit = (value: Value, path: (string | number)[]): void => {
    const name = referencedInput(value);
    if (name !== undefined) {
      referenced.set(path.join('.'), name);
      if (!Object.hasOwn(inputs, name))
        complain(path, `there is no input ${name}. ${suggest(name, Object.keys(inputs)) ?? ''}`.trim());
    } else if (typeof value === 'string' && /\{\{\s*\.?inputs\./.test(value)) {
      complain(path, 'an input stands for a whole value, never part of a text. Write ${{ inputs.NAME }} alone');
    } else if (Array.isArray(value)) value.forEach((item, index) => visit(item, [...path, index]));
    else if (isObject(value)) for (const [key, item] of Object.entries(value)) visit(item, [...path, key]);
  };
  visit(values, []);

  const samples = Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, sampleOf(input)]));
  const known = Object.keys(
    z.toJSONSchema(callee.parameters, { io: 'input', unrepresentable: 'any' }).properties ?? {},
  );
  for (const issue of callee.parameters.safeParse(substitute(values, samples)).error?.issues ?? []) {
    const path = issue.path as string[];
    const input = referenced.get(path.join('.'));
    if (issue.code === 'unrecognized_keys') {
      for (const key of issue.keys)
        complain([...path, key], `${callee.name} has no such parameter. ${suggest(key, known) ?? ''}`.trim());
    } else if (input === undefined) {
      complain(
        path,
        path.length === 1 && !Object.hasOwn(values, path[0]!) ? `is required by ${callee.name}` : issue.message,
      );
    } else if (issue.code === 'invalid_type' && inputs[input] && inputs[input].type !== 'json') {
      // Only an input's type is known before a run.
      const { type, multiple } = inputs[input];
      complain(
        path,
        `takes a ${issue.expected}, but the input ${input} ${multiple ? 'can be a list' : `has type ${type}`}`,
      );
    }
  }
}
