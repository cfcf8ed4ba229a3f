import { fieldsOf } from '../../../model/manifest/field-diff.js';
import { getField } from '../../../model/manifest/fields.js';
import { isObject } from '../../../model/manifest/json.js';
import { findCause } from '../../../sources/values/cause.js';
import type { Origin } from './origin.js';
import type { Suspect } from './suspects.js';

/** The fields of a list item or an object that was added whole. */
export function partsOf({ ref, path, change, after }: Suspect): Suspect[] {
  if (change !== 'added' || !isObject(after)) return [];
  return fieldsOf(after).map((part) => ({ ref, path: [...path, ...part], change, after: getField(after, part) }));
}

/** The change that began a failure, or the part of it that a supplied value accounts for. */
export function suppliedPart({ before, revision, changes }: Extract<Origin, { kind: 'revision' }>): Suspect {
  const change = changes[0]!;
  const parts = partsOf(change);
  // As a change from nothing, a field also matches a value that is only part of it, as a tag is of an image.
  const candidates = [change, ...parts, ...parts.map((part): Suspect => ({ ...part, change: 'changed', before: '' }))];
  return candidates.find((each) => findCause(before.revision, revision.revision, each).kind === 'value') ?? change;
}
