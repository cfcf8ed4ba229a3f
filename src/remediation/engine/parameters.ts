import { z } from 'zod';
import { KedgeError } from '../../base/errors.js';
import { parseSpan } from '../../base/words.js';
import { formatPath, parsePath } from '../../model/manifest/field-path.js';
import { isObject, type Json, type JsonObject, type Value } from '../../model/manifest/json.js';
import { parseObject } from '../../model/manifest/object-ref.js';
import type { Inputs } from '../../model/run/run.js';
import { parsedBy } from '../../platform/config/yaml-file.js';

/** An action or a check, and what its `with` takes. */
export interface Parameterised<Parameters = unknown> {
  name: string;
  summary: string;
  parameters: z.ZodType<Parameters>;
}

export const objectParameter = z.string().check(parsedBy(parseObject)).describe('`[namespace/]Kind[.group]/name`.');
export const fieldParameter = z.string().check(parsedBy(parsePath)).transform(parsePath).describe('A field path.');
export const REVISION = 'revision';
export const revisionParameter = z.int().min(1).meta({ title: REVISION });
export const valueParameter = z.custom<Json>((value) => value !== undefined, 'is required');
const spanParameter = z
  .string()
  .refine((text) => parseSpan(text) !== undefined, 'must be a span such as 90s or 5m')
  .transform((text) => parseSpan(text)!);
export const timeoutParameter = spanParameter
  .refine((ms) => ms <= 30 * 60_000, 'must be at most 30m')
  .prefault('5m')
  .describe('Default: 5m. At most 30m.');

const REFERENCE = /^\$\{\{\s*inputs\.([A-Za-z][\w-]*)\s*\}\}$/;

/** The input that a value such as `${{ inputs.object }}` stands for. */
export function referencedInput(value: Value): string | undefined {
  return typeof value === 'string' ? REFERENCE.exec(value.trim())?.[1] : undefined;
}

/** Puts inputs in as whole values, so that no input can change the shape of a step. One that was not given leaves its key out. */
export function substitute(template: JsonObject, inputs: Inputs): JsonObject {
  const fill = (value: Value): Value => {
    const name = referencedInput(value);
    if (name !== undefined) return Object.hasOwn(inputs, name) ? inputs[name] : undefined;
    if (Array.isArray(value)) return value.map(fill).filter((item) => item !== undefined);
    return isObject(value) ? substitute(value, inputs) : value;
  };
  return Object.fromEntries(
    Object.entries(template)
      .map(([key, value]) => [key, fill(value)])
      .filter(([, value]) => value !== undefined),
  ) as JsonObject;
}

export function parseParameters<Parameters>(
  { name, parameters }: Parameterised<Parameters>,
  values: JsonObject,
): Parameters {
  const result = parameters.safeParse(values);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) =>
    [formatPath(path as string[]), message].filter(Boolean).join(': '),
  );
  throw new KedgeError('usage', `These inputs do not suit the step ${name}: ${problems.join('; ')}.`, {
    hint: 'See them with: runbooks NAME',
  });
}
