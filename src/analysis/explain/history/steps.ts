import { listOf } from '../../../base/words.js';
import type { Path } from '../../../model/manifest/field-path.js';
import type { ObjectRef } from '../../../model/manifest/object-ref.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import type { ParsedRevision, Revision } from '../../../sources/helm/revision.js';
import { type Cause, describeCause, findCauseAt } from '../../../sources/values/cause.js';

/** From one revision that took effect to the next. */
export interface Step {
  /** Undefined for the oldest. */
  before: ParsedRevision | undefined;
  after: ParsedRevision;
  /** The revisions between the two that failed or never finished. */
  attempts: ParsedRevision[];
  /** False when a revision between the two is pruned or unreadable, and so may be the one that made a change. */
  certain: boolean;
}

/** The steps that led to `current`, oldest first. */
export function stepsTo(current: number, history: readonly ParsedRevision[]): Step[] {
  const steps: Step[] = [];
  let attempts: ParsedRevision[] = [];
  for (const after of history.filter(({ revision }) => revision.number <= current)) {
    const { number, status } = after.revision;
    if (number < current && (status === 'failed' || isPending(status))) {
      attempts.push(after);
      continue;
    }
    const before = steps.at(-1)?.after;
    steps.push({ before, after, attempts, certain: number - (before?.revision.number ?? 0) === attempts.length + 1 });
    attempts = [];
  }
  return steps;
}

/** "in revision 7", or no more than the retained records show. */
export function describeWhen({ before, after, certain }: Step): string {
  const { number } = after.revision;
  if (certain) return `in revision ${number}`;
  return `${before ? `after revision ${before.revision.number}, ` : ''}at or before revision ${number}`;
}

export function describeAttempts(attempts: readonly ParsedRevision[]): string {
  return listOf(attempts.map(({ revision }) => `revision ${revision.number} (${revision.status})`));
}

/** Which input made a field change from `before` to `after`. */
export function describeInput(before: ParsedRevision, after: ParsedRevision, ref: ObjectRef, path: Path): string {
  return describeCauseIn(after.revision, findCauseAt(before, after, ref, path));
}

export function describeCauseIn({ runbook, restores: rollback }: Revision, cause: Cause): string {
  const copied = runbook ? `Kedge wrote the revision (${runbook})` : rollback && `a rollback to revision ${rollback}`;
  // Neither renders the chart, so their inputs explain nothing unless one matches the field.
  if (copied) return cause.kind === 'value' ? `${copied}, in which ${describeCause(cause)}` : copied;
  return describeCause(cause);
}
