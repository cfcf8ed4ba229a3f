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

export function goalsOf({ rendered, wanted }: WantedObject): Goal[] {
  const [object, before, after] = [rendered ?? wanted, rendered?.body, wanted?.body];
  if (!object) return [];
  return changesOfObject(before, after).map((change) => ({ ...change, object, wanted: after }));
}

/** The latest of the `earlier` renderings that had what the goal asks for. */
export function precedentFor({ object, path, after }: Goal, earlier: readonly Rendering[]): Rendering | undefined {
  return earlier.findLast(({ objects, revision }) => {
    const body = objectIn(objects, object.ref, revision?.claimedNamespace ?? '')?.body;
    return path.length === 0 ? !body === !after : !!body && same(getField(body, path), after);
  });
}
