import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, KedgeError } from '../../../base/errors.js';
import { dig } from '../../../model/manifest/json.js';
import { withStepName } from '../../../model/run/step-title.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import { describeCheck, findProblem } from '../check.js';
import { Journal, JournalLost } from '../journal/journal.js';
import { isPodWait, type Creation, type PodWait, type Wait, type Write } from '../plan.js';
import { applyRequest } from './controller-request.js';
import { applyDeletion } from './deletion.js';
import type { Execution } from './execution.js';
import { applyCreation, applyUpdate, ClusterChanged } from './live-writes.js';
import { arePodsInOrder, awaitPods, noteServing, type PodReport } from './pod-wait.js';
import { applyRecreation } from './recreation.js';
import { coverageOf, describeNotReady, servedBefore } from './results.js';
import { verify } from './verify.js';

const POLL_MS = 500;

/** The run ends here, and what it has written stays. */
export class PodsNotReady extends Error {
  constructor(
    readonly report: PodReport,
    readonly index: number,
  ) {
    super(describeNotReady(report));
  }
}

/** A closing wait for a controller has failed. What the run has written stays. */
export class NotReconciled extends Error {}

/** Goes forward from wherever the journal says, up to the point of no return. */
export async function applyPlan(execution: Execution): Promise<void> {
  const { journal, transaction } = execution;
  const { revision } = journal.plan;
  const writes = journal.plan.writes.slice(0, execution.appliedAt);
  if (journal.progress.started === 0) await noteServing(execution);
  if (revision && !journal.progress.opened) {
    execution.checkSignals();
    await transaction!.open();
    await execution.report(
      withStepName(`Wrote revision ${revision.number} as pending-upgrade`, journal.run.plan.steps[0]?.name),
    );
    await journal.save({ opened: true });
  }
  const resumedAt = journal.progress.started - 1;
  const reversible = writes.filter(({ verb }) => verb !== 'delete').length;
  for (let index = Math.max(0, resumedAt); index <= writes.length; index++) {
    // After the last deletion a cancel has nothing left to stop, and reverting would leave the release broken.
    if (index < writes.length || execution.deleted.size === 0) execution.checkSignals();
    if (index === reversible) await verify(execution);
    const write = writes[index];
    if (!write) break;
    await journal.save({ started: index + 1 });
    await applyWrite(execution, write, index, index === resumedAt).catch(async (error: unknown) => {
      if (error instanceof ClusterChanged && error.untouched && index !== resumedAt)
        await journal.save({ started: index });
      throw error;
    });
    await execution.report(`Done: ${execution.titleOf(index)}`);
  }
  if (!revision) return transaction && retryWrite(transaction.guard);
  await journal.save({ committing: true });
  await transaction!.commit();
}

function applyWrite(execution: Execution, write: Write, index: number, isResumed: boolean): Promise<void> {
  const { journal, transaction } = execution;
  const { cluster, progress } = journal;
  const guard = async (): Promise<void> => void (await Promise.all([journal.assertHeld(), transaction?.guard()]));
  const known = {
    uid: progress.createdUids[index],
    created: (uid: string): Promise<void> => journal.save({ createdUids: { ...progress.createdUids, [index]: uid } }),
  };
  switch (write.verb) {
    case 'update':
      return applyUpdate(cluster, write, guard);
    case 'create':
      return applyCreation(cluster, write, { ...known, mayHaveGone: isResumed && mayHaveGone(write, journal) }, guard);
    case 'recreate':
      return applyRecreation(cluster, write, { ...known, isResumed }, guard);
    case 'delete':
      return applyDeletion(cluster, write, guard).then((deleted) => void execution.deleted.set(index, deleted));
    case 'request':
      return applyRequest(cluster, write, guard);
    case 'status':
      return transaction!.setStatus(write);
    case 'wait':
      return isPodWait(write) ? passPodWait(execution, write, index) : waitUntil(execution, write, index);
  }
}

/** Whether a Job that an interrupted run created can have ended and been cleared away since. */
function mayHaveGone({ oneWay, body }: Creation, { createdAt }: Journal): boolean {
  return !!oneWay && Date.now() - createdAt.getTime() >= Number(dig(body, 'spec', 'ttlSecondsAfterFinished')) * 1000;
}

/** The waits that end a run. Its revision is deployed by now, so Helm is free to work meanwhile. */
export async function awaitClosing(execution: Execution): Promise<void> {
  const { plan, progress } = execution.journal;
  for (const [index, write] of plan.writes.entries()) {
    if (index < Math.max(execution.appliedAt, progress.waiting?.index ?? 0) || write.verb !== 'wait') continue;
    if (isPodWait(write)) await passPodWait(execution, write, index);
    else {
      const problem = await attempt(waitUntil(execution, write, index));
      if (problem instanceof JournalLost) throw problem;
      if (problem) throw new NotReconciled(execution.masker.text(problem.message));
    }
    await execution.report(`Done: ${execution.titleOf(index)}`);
  }
}

async function passPodWait(execution: Execution, wait: PodWait, index: number): Promise<void> {
  const report = await awaitPods(execution, wait, index);
  if (arePodsInOrder(report)) return execution.cover(coverageOf(report));
  if (wait.ifNotReady === 'revert' && servedBefore(execution.journal, report))
    throw new KedgeError('refused', `${describeNotReady(report)} It was ready before the run.`);
  throw new PodsNotReady(report, index);
}

/** The deadline is in the journal, so a resumed run waits only for what is left of it. */
async function waitUntil(execution: Execution, wait: Wait, index: number): Promise<void> {
  const { journal } = execution;
  const since = journal.progress.waiting?.index === index ? journal.progress.waiting.since : Date.now();
  for (const deadline = since + wait.timeoutMs; ; await sleep(POLL_MS)) {
    execution.checkSignals();
    const cancelled = execution.cancelReason();
    if (cancelled) throw new KedgeError('refused', cancelled);
    const reader = await retryWrite(() => execution.targetReader());
    const problem = await attempt(findProblem(execution.checks, wait, reader));
    if (!problem) {
      const held = describeCheck({ checks: execution.checks, masker: execution.masker, target: reader.target }, wait);
      return execution.cover({ ...reader.coverage, checked: [held] });
    }
    if (problem instanceof KedgeError && problem.code !== 'unreachable') throw problem;
    if (Date.now() > deadline)
      throw new KedgeError(
        'refused',
        `After ${wait.timeoutMs / 1000} s, ${problem instanceof KedgeError ? problem.message : `${problem}.`}`,
      );
    const held = await attempt(
      journal.progress.waiting?.index === index ? journal.assertHeld() : journal.save({ waiting: { index, since } }),
    );
    if (held instanceof JournalLost) throw held;
    if (typeof problem === 'string') await execution.showProgress(`Waiting: ${problem}`);
  }
}
