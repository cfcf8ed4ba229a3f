import { z } from 'zod';
import { isEditor, isKedgeManager } from '../../analysis/timeline/edit-events.js';
import {
  overlapsWindow,
  type TimelineEvent,
  type TimeWindow,
  toTimelineEvent,
  type EventPlace,
} from '../../analysis/timeline/event.js';
import { KedgeError } from '../../base/errors.js';
import { formatObject } from '../../model/manifest/object-ref.js';
import { Masker } from '../../model/masking/masker.js';
import { isApplied } from '../../model/run/run.js';
import type { Journal } from '../../remediation/engine/journal/journal.js';

const text = z.string();
const entry = z.object({
  manager: text,
  operation: z.enum(['Apply', 'Update']),
  time: text.optional(),
  subresource: text.optional(),
});

// Anyone who can write a Secret can write a journal, so nothing in it is taken on trust.
const formerOwners = z.object({
  ref: z.object({ apiVersion: text, kind: text, name: text, namespace: text.optional() }),
  claims: z.object({ before: z.array(z.object({ entry })) }),
});

/** A run that takes a field from its editor erases that edit from the object. Only the run's journal still has it. */
export function replacedEdits(place: EventPlace, journal: Journal, window: TimeWindow): TimelineEvent[] {
  const { run } = journal;
  if (!isApplied(run) || Date.parse(run.finishedAt ?? '') < window.since) return [];
  return writesOf(journal).flatMap(({ ref, claims }) =>
    claims.before.flatMap(({ entry: owner }) => {
      const at = Date.parse(owner.time ?? '');
      if (!overlapsWindow(window, at) || !isEditor(owner, {}) || isKedgeManager(owner.manager)) return [];
      const object = formatObject(ref, run.target.namespace);
      const tool = new Masker().typed(owner.manager);
      const details = [`Known from the journal of run ${run.id}, which later took over or changed these fields`];
      return toTimelineEvent(place, {
        at,
        type: 'edit',
        title: `${object} edited with ${tool}`,
        details,
        object,
        tool,
      });
    }),
  );
}

/** A plan that cannot be opened tells nothing. */
function writesOf(journal: Journal): z.output<typeof formerOwners>[] {
  try {
    const { writes } = z.object({ writes: z.array(z.unknown()) }).parse(journal.plan);
    return writes.flatMap((write) => formerOwners.safeParse(write).data ?? []);
  } catch (error) {
    if (error instanceof KedgeError || error instanceof z.ZodError) return [];
    throw error;
  }
}
