import type { ManifestObject } from '../../model/manifest/documents.js';
import type { Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { type JsonObject, same } from '../../model/manifest/json.js';
import { objectIn } from '../../model/manifest/object-ref.js';
import { changesOfObject } from './object-changes.js';
import type { Confidence, ObjectField, Rendering, WantedObject } from './rendering.js';

/** One field that the values should render differently, or one object that should come or go. */
export interface Goal extends ObjectField {
  object: ManifestObject;
  /** The whole object, as it should be. */
  wanted: JsonObject | undefined;
}

/** Other supplied values, which may meet a goal. */
export interface ValuesChoice {
  values: JsonObject;
  /** The values that it changes. */
  paths: Path[];
  basis: string;
}

export interface Solution extends ValuesChoice {
  confidence: Confidence;
}

export const EARLIER_BASIS = 'an earlier revision rendered the field with it';

export function goalsOf({ rendered, wanted }: WantedObject, earlier: readonly Rendering[]): Goal[] {
  // Of an object that comes back, only an earlier revision may know the template.
  const past = wanted && earlier.flatMap((each) => objectLike(wanted, each) ?? []).at(-1);
  const object = rendered ?? (wanted && { ...wanted, template: wanted.template ?? past?.template });
  const [before, after] = [rendered?.body, wanted?.body];
  if (!object) return [];
  return changesOfObject(before, after).map((change) => ({ ...change, object, wanted: after }));
}

/** The latest of the `earlier` renderings that had what the goal asks for. */
export function precedentFor({ object, path, after }: Goal, earlier: readonly Rendering[]): Rendering | undefined {
  return earlier.findLast((rendering) => {
    const body = objectLike(object, rendering)?.body;
    return path.length === 0 ? !body === !after : !!body && same(getField(body, path), after);
  });
}

function objectLike({ ref }: ManifestObject, { objects, revision }: Rendering): ManifestObject | undefined {
  return objectIn(objects, ref, revision?.claimedNamespace ?? revision?.ref.namespace ?? '');
}
