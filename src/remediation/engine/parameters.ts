import { z } from 'zod';
import { KedgeError } from '../../base/errors.js';
import { parseSpan } from '../../base/words.js';
import { formatPath, parsePath } from '../../model/manifest/field-path.js';
import { type Json, type JsonObject } from '../../model/manifest/json.js';
import { parseObject } from '../../model/manifest/object-ref.js';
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
export const spanParameter = z
  .string()
  .refine((text) => parseSpan(text) !== undefined, 'must be a span such as 90s or 5m')
  .transform((text) => parseSpan(text)!);
export const timeoutParameter = spanParameter
  .refine((ms) => ms <= 30 * 60_000, 'must be at most 30m')
  .prefault('5m')
  .describe('Default: 5m. At most 30m.');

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
