import { fieldsOf } from '../../../model/manifest/field-diff.js';
import { getField } from '../../../model/manifest/fields.js';
import { isObject } from '../../../model/manifest/json.js';
import { type Cause, findCauseAt } from '../../../sources/values/cause.js';
import type { Origin } from './origin.js';
import type { Suspect } from './suspects.js';

/** The fields of a list item or an object that was added whole. */
export function partsOf({ ref, path, change, after }: Suspect): Suspect[] {
  if (change !== 'added' || !isObject(after)) return [];
  return fieldsOf(after).map((part) => ({ ref, path: [...path, ...part], change, after: getField(after, part) }));
}

/** The input behind the change that began a failure, or else behind a part of what it added. */
export function causeOfOrigin({ before, revision, changes }: Extract<Origin, { kind: 'revision' }>): Cause {
  const change = changes[0]!;
  const causes = [change, ...partsOf(change)].map(({ ref, path }) => findCauseAt(before, revision, ref, path));
  return causes.find(({ kind }) => kind === 'value') ?? causes[0]!;
}
