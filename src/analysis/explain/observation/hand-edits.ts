import type { Conclusion } from '../../../model/finding/finding.js';
import { nameDrift, toDriftEntry } from '../../drift/drift-report.js';
import type { Drift } from '../../drift/judge.js';
import type { AnyObservation } from './observation.js';

/**
 * For the `explains` of a finding that these hand edits caused. On a server-side release an edit also takes its field
 * from Helm, and undoing it gives the field back.
 */
export function findingsOfEdits(edits: readonly Drift[], seen: AnyObservation): NonNullable<Conclusion['explains']> {
  return edits.flatMap((edit) => {
    const { object, path } = toDriftEntry(edit, seen);
    const isWholeStory =
      seen.release.newest.status === 'deployed' &&
      seen.drift.every((other) => other.object !== edit.object || edits.includes(other));
    return [
      { code: 'live-drift', subject: nameDrift({ object, path }) },
      ...(isWholeStory ? [{ code: 'ownership-conflict', subject: object }] : []),
    ];
  });
}
