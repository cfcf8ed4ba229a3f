import { z } from 'zod';
import { remember, unique } from '../../base/collections.js';
import { KedgeError, messageOf, suggest } from '../../base/errors.js';
import { parsePath } from '../../model/manifest/field-path.js';
import type { Json } from '../../model/manifest/json.js';
import { parseObject } from '../../model/manifest/object-ref.js';
import type { Inputs } from '../../model/run/run.js';
import { parsedBy, writtenText } from '../../platform/config/yaml-file.js';
import { parsePlace } from '../engine/drift-choice.js';

export const inputSchema = z.strictObject({
  type: z
    .enum(['string', 'integer', 'boolean', 'object', 'field', 'json'])
    .describe('`object` and `field` name a Kubernetes object and a field path.'),
  description: z.string().min(1),
  optional: z.boolean().optional(),
  multiple: z
    .boolean()
    .optional()
    .describe('It may be given several times, and is then a list. Each such `field` may start with its object.'),
  hidden: z.boolean().optional().describe("Slack's form leaves it out, if it is optional."),
  default: writtenText.optional().describe('As it would be typed. It makes the input optional.'),
  choices: z.array(writtenText).min(1).optional(),
  pattern: z
    .string()
    .check(parsedBy((text) => new RegExp(text)))
    .optional()
    .describe('A regular expression that the whole value must match.'),
  min: z.int().optional(),
  max: z.int().optional(),
});

export type InputDefinition = z.output<typeof inputSchema>;

/** The value of one input, or an error that says what it must be. The text is never quoted: it may be a secret. */
export function readInput(
  { type, multiple, choices, pattern, min = -Infinity, max = Infinity }: InputDefinition,
  text: string,
): Json {
  const must = (rule: string): Error => new Error(`must be ${rule}`);
  if (choices && !choices.includes(text)) throw must(`one of ${choices.join(', ')}`);
  if (pattern && !new RegExp(`^(?:${pattern})$`).test(text)) throw must(`of the form ${pattern}`);
  switch (type) {
    case 'integer':
      if (!/^[-+]?\d{1,15}$/.test(text)) throw must('a whole number');
      if (Number(text) < min) throw must(`at least ${min}`);
      if (Number(text) > max) throw must(`at most ${max}`);
      return Number(text);
    case 'boolean':
      if (!/^(true|false)$/i.test(text)) throw must('true or false');
      return text.toLowerCase() === 'true';
    case 'json':
      try {
        return JSON.parse(text) as Json;
      } catch {
        throw must('JSON, with text in double quotes');
      }
    case 'object':
      return parseObject(text) && text;
    case 'field':
      return ((multiple && parsePlace(text)) || parsePath(text)) && text;
    case 'string':
      return text;
  }
}

/** Reads the `key=value` words of `run`. */
export function parseInputs(
  runbook: { name: string; inputs: Record<string, InputDefinition> },
  words: readonly string[],
): Inputs {
  const usage = (problem: string, hint?: string): KedgeError =>
    new KedgeError('usage', problem, { hint: hint ?? `See: runbooks ${runbook.name}` });
  const given = new Map<string, string[]>();
  for (const word of words) {
    const [, name, text] = /^([\w-]+)=(.*)$/s.exec(word) ?? [];
    if (name === undefined) throw usage('Inputs are written key=value, with quotes around a value that has spaces.');
    if (!Object.hasOwn(runbook.inputs, name))
      throw usage(`${runbook.name} has no input ${name}.`, suggest(name, Object.keys(runbook.inputs)));
    if (given.has(name) && !runbook.inputs[name]!.multiple) throw usage(`The input ${name} is given twice.`);
    remember(given, name, () => []).push(text!);
  }
  const inputs: Inputs = {};
  for (const [name, definition] of Object.entries(runbook.inputs)) {
    const texts = unique(given.get(name) ?? [definition.default ?? []].flat());
    if (texts.length === 0 && !definition.optional)
      throw usage(`${runbook.name} needs the input ${name}: ${definition.description}`);
    try {
      const values = texts.map((text) => readInput(definition, text));
      // One value stays as it is, so that making an input multiple changes no run that gives it once.
      if (values.length > 0) inputs[name] = values.length > 1 ? values : values[0]!;
    } catch (error) {
      throw error instanceof KedgeError ? error : usage(`The input ${name} ${messageOf(error)}.`);
    }
  }
  return inputs;
}
