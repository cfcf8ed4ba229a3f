import { allInOrder, KedgeError } from '../../../base/errors.js';
import { formatPath, startsWith } from '../../../model/manifest/field-path.js';
import { formatObject } from '../../../model/manifest/object-ref.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import { findProblem } from '../check.js';
import { holds } from '../field-writes.js';
import type { RunCoverage } from '../journal/journal.js';
import type { CheckCall, Update } from '../plan.js';
import type { Execution } from './execution.js';
import { ClusterChanged, uidOf } from './live-writes.js';

/** Reads back every written field, and runs the runbook's own checks. */
export async function verify(execution: Execution): Promise<void> {
  const { cluster, plan } = execution.journal;
  const updates = plan.writes.filter((write): write is Update => write.verb === 'update');
  const [, , coverages] = await allInOrder([
    // If Helm has been at work, that is the thing to report.
    execution.transaction && retryWrite(execution.transaction.guard),
    allInOrder(updates.map((update, index) => readBack(cluster, update, updates.slice(index + 1)))),
    allInOrder(plan.checks.map((call) => runCheck(execution, call))),
  ]);
  for (const coverage of coverages) await execution.cover(coverage);
  if (plan.checks.length > 0) await execution.report('The checks passed');
}

async function readBack(cluster: Cluster, { ref, uid, fields }: Update, following: readonly Update[]): Promise<void> {
  const later = following.flatMap((update) => (update.uid === uid ? update.fields : []));
  const final = fields.filter(
    ({ path }) => !later.some((field) => startsWith(path, field.path) || startsWith(field.path, path)),
  );
  const live = await retryWrite(() => cluster.get(ref));
  // Its controller replaces a pod at any time.
  if (ref.kind === 'Pod' && uidOf(live) !== uid) return;
  if (!live || uidOf(live) !== uid)
    throw new ClusterChanged(`${formatObject(ref)} was deleted right after it was written.`);
  const lost = final.find(({ path, after }) => !holds(live, path, after));
  if (lost)
    throw new ClusterChanged(`${formatObject(ref)} ${formatPath(lost.path)} did not keep the value that was written.`);
}

async function runCheck(execution: Execution, call: CheckCall): Promise<RunCoverage> {
  const [problem, { coverage }] = await retryWrite(async () => {
    const reader = await execution.targetReader();
    return [await findProblem(execution.checks, call, reader), reader] as const;
  });
  if (problem) throw new KedgeError('refused', `A check failed: ${problem}.`);
  return coverage;
}
