import { matchesGlob } from '../../base/collections.js';
import { getField } from '../../model/manifest/fields.js';
import { child, isObject, type JsonObject, keysOfEither, textAt, type Value } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { Output } from './renderer.js';
import type { ObjectField } from './rendering.js';
import { UNKNOWN } from './templates/go-values.js';

/** Whether what Kedge rendered can be what Helm did. Helm's versions differ on whether they keep a null. */
export function agrees(own: Value, real: Value): boolean {
  if (own === UNKNOWN) return real !== undefined;
  if (typeof own === 'string' && typeof real === 'string') return matchesGlob(own, real, UNKNOWN);
  if (Array.isArray(own) && Array.isArray(real))
    return own.length === real.length && own.every((item, index) => agrees(item, real[index]));
  if (isObject(own) && isObject(real))
    return keysOfEither(own, real).every((key) => agrees(child(own, key), child(real, key)));
  return (own ?? null) === (real ?? null);
}

export function countUnknowns(value: Value): number {
  return JSON.stringify(value ?? null).split(UNKNOWN).length - 1;
}

/** Kedge's own rendering of an object of the record. */
export function counterpartIn(
  output: Output | undefined,
  { kind, name, namespace }: ObjectRef,
): JsonObject | undefined {
  const named = output
    ?.bodies()
    ?.filter((body) => body.kind === kind && agrees(textAt(body, 'metadata', 'name'), name));
  return named?.findLast((body) => textAt(body, 'metadata', 'namespace') === namespace) ?? named?.at(-1);
}

/** The field in Kedge's own rendering. Undefined if the template failed, which is not the same as an absent field. */
export function fieldIn(
  output: Output | undefined,
  { object, path }: Pick<ObjectField, 'object' | 'path'>,
): { value: Value } | undefined {
  return output?.bodies() && { value: getField(counterpartIn(output, object.ref), path) };
}
