import { hasCode } from '../../../base/errors.js';
import { truncate } from '../../../base/words.js';
import type { RunState } from '../../../model/run/run.js';
import { recordObjectRef } from '../../../sources/helm/record-ref.js';
import { type Journal, journalRef } from '../journal/journal.js';
import { describeRun } from './revision-transaction.js';

const REASONS: Partial<Record<RunState, string>> = { succeeded: 'KedgeApplied', reverted: 'KedgeReverted' };

/** Leaves one Event per run, on the first object that it wrote. */
export async function leaveEvent({ cluster, run, plan }: Journal, state: RunState): Promise<void> {
  const { namespace } = run.target;
  const written = plan.writes.flatMap((write) =>
    'ref' in write && write.ref.namespace === namespace ? [write] : [],
  )[0];
  const subject =
    written?.ref ??
    (plan.newest?.namespace === namespace ? recordObjectRef(plan.newest) : journalRef(namespace, run.id));
  const ref = { apiVersion: 'v1', kind: 'Event', namespace, name: `kedge.${run.id}` };
  const now = new Date().toISOString();
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: ref.name },
    involvedObject: { ...subject, uid: written && 'uid' in written ? written.uid : undefined },
    type: state === 'succeeded' ? 'Normal' : 'Warning',
    reason: REASONS[state] ?? 'KedgeNeedsAttention',
    message: truncate(`${describeRun(run)}: ${state}`, 1000),
    source: { component: 'kedge' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await cluster.create(ref, event).catch((error: unknown) => {
    if (!hasCode(error, 'conflict')) throw error;
  });
}
