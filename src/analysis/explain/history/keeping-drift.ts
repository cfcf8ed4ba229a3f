import { yieldToEventLoop } from '../../../base/event-loop.js';
import type { SourceChange } from '../../../model/finding/source-change.js';
import type { Drift } from '../../drift/judge.js';
import { fieldsOfDrift } from '../../repairs/outstanding-repairs.js';
import { sourceChangeFor } from '../../repairs/source-change.js';
import type { AnyObservation, ScopeObservation } from '../observation/observation.js';

// Tracing a field of a large chart can take a second.
const MOST = { releases: 10, together: 20, alone: 4 };

/** What to commit so that hand edits stay. */
export interface KeepingDrift {
  /** Each edit that could be meant to stay. With many, none has a change of its own. */
  each: Map<Drift, SourceChange | undefined>;
  /** For all of them. One list in the values can serve several. */
  all: SourceChange | undefined;
}

export async function traceDrift(
  drifts: readonly Drift[],
  seen: AnyObservation,
  { recordedReleases }: Pick<ScopeObservation, 'recordedReleases'>,
): Promise<KeepingDrift> {
  const edits = drifts.filter((drift) => fieldsOfDrift([drift]).length > 0);
  const trace = async (some: readonly Drift[]): Promise<SourceChange | undefined> => {
    if (seen.baseline && recordedReleases > MOST.releases)
      return { values: null, place: '', notes: ['Explain this release alone, to see which values would do that.'] };
    await yieldToEventLoop();
    return sourceChangeFor({ fields: fieldsOfDrift(some) }, seen);
  };
  const each: KeepingDrift['each'] = new Map();
  for (const edit of edits) each.set(edit, edits.length <= MOST.alone ? await trace([edit]) : undefined);
  return { each, all: edits.length > 1 && edits.length <= MOST.together ? await trace(edits) : undefined };
}
