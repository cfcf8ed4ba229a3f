import { retryWrite } from '../../../platform/kube/retry-write.js';
import { Journal } from '../journal/journal.js';
import { hasLaterRun } from '../journal/journals.js';
import type { Execution } from './execution.js';
import { revertWrite } from './revert-plan.js';

/**
 * For a process that has lost its journal. Its last write may have landed after the new holder had
 * reverted the run, and then nobody else would take it back.
 */
export async function takeBackLateWrite(execution: Execution): Promise<void> {
  const { journal, transaction } = execution;
  const { cluster, run, plan, progress } = journal;
  const stored = await retryWrite(() => Journal.read(cluster, run.target.namespace, run.id));
  // A holder that turns back after this moment sees the write for itself.
  if (stored?.progress.revertReason === undefined || stored.progress.committing) return;
  if (stored.progress.executor === progress.executor) return;
  // This is the one write that a process makes without its lock, and it goes the same way as the new holder's.
  journal.lockLost = undefined;
  const index = progress.started - 1;
  if (index < 0) return plan.revision && stored.progress.started === 0 ? transaction!.abort() : undefined;
  // A later run may have written the same values on purpose.
  if (!(await retryWrite(() => hasLaterRun(cluster, run)))) await revertWrite(execution, plan.writes[index]!, index);
}
