import { isTerminating } from '../../../analysis/health/workload.js';
import { attempt, KedgeError } from '../../../base/errors.js';
import { INTERIM_MANAGER } from '../../../model/field-ownership/ownership-change.js';
import { recoveryCommands } from '../../../model/run/recovery-commands.js';
import type { RunResult } from '../../../model/run/run.js';
import { holds } from '../field-writes.js';
import type { Write } from '../plan.js';
import type { Execution } from './execution.js';
import { isInterim, uidOf } from './live-writes.js';

/** The state of a run whose journal is still open: as the cluster shows it, or where that cannot be read, as the journal does. */
export async function describeUnfinished(execution: Execution, reason: string): Promise<RunResult> {
  const { run, plan, progress } = execution.journal;
  const [revision, writes] = await Promise.all([
    describeRevision(execution),
    Promise.all(plan.writes.map((write, index) => describeWrite(execution, write, index))),
  ]);
  return {
    message: `The run could not be finished or taken back: ${reason}`,
    details: [
      ...(progress.revertReason ? [`It was reverting: ${progress.revertReason}`] : []),
      ...revision,
      ...writes.flat(),
    ],
    commands: recoveryCommands(run),
  };
}

async function describeRevision({ journal, transaction }: Execution): Promise<string[]> {
  const number = journal.plan.revision?.number;
  if (!number) return [];
  const standing = await attempt(transaction!.look());
  if (standing instanceof KedgeError) return [`Revision ${number} may be pending, which blocks helm upgrade.`];
  const { ours, release } = standing;
  if (!ours) return [`Revision ${number} does not exist, or was not written by this run.`];
  const stale = release!.history.find((ref) => ref.status === 'deployed' && ref.number < number);
  const consequence =
    ours.status === 'pending-upgrade'
      ? ', which blocks helm upgrade'
      : ours.status === 'deployed' && stale
        ? `, and revision ${stale.number} is not marked superseded yet`
        : '';
  return [`Revision ${number} is ${ours.status}${consequence}.`];
}

async function describeWrite(execution: Execution, write: Write, index: number): Promise<string[]> {
  const { cluster, progress } = execution.journal;
  const title = execution.titleOf(index);
  const line = (inEffect: boolean): string => `${inEffect ? 'In effect' : 'Not in effect'}: ${title}`;
  if (write.verb === 'wait') return [];
  if (index >= progress.started) return [line(false)];
  const live = write.verb === 'status' ? undefined : await attempt(cluster.get(write.ref));
  if (write.verb === 'status' || live instanceof KedgeError)
    return [index < progress.started - 1 ? line(true) : `Unknown whether this is in effect: ${title}`];
  if (write.verb === 'delete') return [line(uidOf(live) !== write.uid || isTerminating(live!))];
  if (write.verb === 'recreate' && (!live || uidOf(live) === write.uid))
    return [live && !isTerminating(live) ? line(false) : `Deleted, and not yet created again: ${title}`];
  if (!live) return [line(false)];
  const inEffect = write.verb !== 'update' || write.fields.every(({ path, after }) => holds(live, path, after));
  const claim = ` (${INTERIM_MANAGER} still manages its fields, so Helm 4 needs --force-conflicts to change them)`;
  return [line(inEffect) + (isInterim(live) ? claim : '')];
}
