import { setTimeout as sleep } from 'node:timers/promises';
import { readHealth } from '../../../analysis/health/read-health.js';
import { SnapshotReader } from '../../../analysis/health/read-snapshot.js';
import { judgeStatus, type StatusJudgement } from '../../../analysis/health/status.js';
import { objectName } from '../../../analysis/health/workload.js';
import { attempt, hasCode, KedgeError } from '../../../base/errors.js';
import { listOf } from '../../../base/words.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatObject, identityOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { OptionalReads } from '../../../platform/kube/optional-reads.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import { holds } from '../field-writes.js';
import { JournalLost } from '../journal/journal.js';
import { isPodWait, startsJob, type PodWait } from '../plan.js';
import { changesPodsOf, changesSurroundings, isInTemplate } from '../pod-changes.js';
import type { Execution } from './execution.js';
import { uidOf } from './live-writes.js';
import { judgeClearedJob, judgePods, type PodVerdict } from './pod-verdict.js';

const [FIRST_POLL_MS, LAST_POLL_MS] = [250, 3000];

/** A container without a readiness probe is ready for a moment before it crashes. */
const STEADY_MS = 4000;

export interface WorkloadVerdict extends PodVerdict {
  ref: ObjectRef;
  name: string;
  isChanged: boolean;
}

/** How a wait for pods ended. */
export interface PodReport {
  workloads: WorkloadVerdict[];
  /** Why Kedge gave up, if it did so before every workload had an answer. */
  gaveUp?: string;
  /** What a further permission would add. */
  notes: string[];
}

export function arePodsInOrder({ workloads, gaveUp }: PodReport): boolean {
  return !gaveUp && workloads.every(({ state }) => state === 'ready' || state === 'unchecked');
}

/** Before the first write, notes which workloads serve. Only to such a state may a failed wait go back. */
export async function noteServing({ journal }: Execution): Promise<void> {
  const { cluster, plan, run } = journal;
  const refs = plan.writes.filter(isPodWait).flatMap(({ workloads }) => workloads);
  if (refs.length === 0) return;
  const lives = await Promise.all(refs.map((ref) => attempt(cluster.get(ref))));
  const having = (test: (status: StatusJudgement) => boolean): string[] =>
    refs
      .filter((_, index) => {
        const live = lives[index];
        return live && !(live instanceof KedgeError) && test(judgeStatus(live, new Date()));
      })
      .map((ref) => formatObject(ref, run.target.namespace));
  await journal.save({
    servedBefore: having(({ settled, wanted }) => settled && wanted > 0),
    unreadyBefore: having(({ verdict, settled }) => verdict === 'needs-look' && !settled),
  });
}

/** The deadline is in the journal, so a resumed run waits only for what is left of it. */
export async function awaitPods(execution: Execution, wait: PodWait, index: number): Promise<PodReport> {
  const { journal } = execution;
  if (journal.progress.waiting?.index !== index) await journal.save({ waiting: { index, since: Date.now() } });
  const began = journal.progress.waiting!.since;
  const optional = new OptionalReads();
  let readyAt: number | undefined;
  for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(pauseMs * 1.25, LAST_POLL_MS)) {
    const waitedMs = Date.now() - began;
    const workloads = await lookAtAll(execution, wait, waitedMs, optional);
    const report = { workloads, notes: optional.notes() };
    const waiting = workloads.filter(({ state }) => state === 'waiting');
    const isOver = waitedMs >= wait.timeoutMs;
    readyAt = arePodsInOrder(report) ? (readyAt ?? waitedMs) : undefined;
    const steadyMs = workloads.some(({ isFresh }) => isFresh) && !isOver ? STEADY_MS : 0;
    if (readyAt === undefined ? isDecided(workloads) : waitedMs - readyAt >= steadyMs) return report;
    if (isOver) return { ...report, gaveUp: `Kedge stopped waiting after ${wait.timeoutMs / 1000} s.` };
    const cancelled = execution.cancelReason();
    if (cancelled && index >= execution.appliedAt)
      return readyAt === undefined ? { ...report, gaveUp: cancelled } : report;
    execution.checkSignals();
    await execution.showProgress(
      waiting.length > 0
        ? `Waiting for ${listOf(
            waiting.map(({ name, text }) => `${name} (${text})`),
            3,
          )}`
        : 'The pods are ready. Watching that they stay so.',
    );
    await sleep(pauseMs);
  }
}

/** A program may crash until another workload, such as its database, has come up. */
function isDecided(workloads: readonly WorkloadVerdict[]): boolean {
  const waiting = workloads.filter(({ state }) => state === 'waiting');
  const isFinal = ({ state, isChanged, problem, stuckPods }: WorkloadVerdict): boolean =>
    state === 'failed' &&
    isChanged &&
    (stuckPods !== undefined || !/crash|probe/.test(problem?.reason ?? '') || !waiting.some((each) => each.isChanged));
  return waiting.length === 0 || workloads.some(isFinal);
}

async function lookAtAll(
  execution: Execution,
  { workloads: planned, ofRelease }: PodWait,
  waitedMs: number,
  optional: OptionalReads,
): Promise<WorkloadVerdict[]> {
  const { journal, masker } = execution;
  const { cluster, plan, run, createdAt } = journal;
  const [held, overtaken] = await Promise.all([attempt(journal.assertHeld()), attempt(laterDeploy(execution))]);
  if (held instanceof JournalLost) throw held;
  const workloads = ofRelease ? await retryWrite(async () => (await execution.targetReader()).servers()) : planned;
  const isCountedOn = plan.writes.slice(journal.progress.waiting!.index).some(({ verb }) => verb !== 'wait');
  const look = async (ref: ObjectRef, isChanged: boolean): Promise<PodVerdict> => {
    if (typeof overtaken === 'string') return { state: 'unchecked', text: overtaken };
    const live = await cluster.get(ref);
    const isStarted = plan.writes.some((write) => startsJob(write) && identityOf(write.ref) === identityOf(ref));
    if (!live && isStarted)
      return judgeClearedJob(await new SnapshotReader(cluster, optional, ref.namespace!).events('Job', ref.name));
    if (!live)
      return ref.kind === 'Job'
        ? { state: 'unchecked', text: 'it is gone' }
        : { state: 'failed', text: 'it has been deleted' };
    if (!hasWrittenTemplate(execution, ref, live))
      return { state: 'failed', text: 'someone else has changed what this run wrote to its pod template' };
    const health = await readHealth(cluster, live, { masker, optional, now: new Date(), since: createdAt });
    const verdict = judgePods(live, health, {
      since: createdAt.getTime(),
      waitedMs,
      isChanged,
      isCountedOn: isCountedOn || isStarted,
      isNew: !!ofRelease || plan.writes.some((write) => 'body' in write && identityOf(write.ref) === identityOf(ref)),
      hasNewSurroundings: changesSurroundings(plan.writes, ref),
    });
    // A Deployment is ready without it, and it may be the very pod that does harm.
    const lingering = health.pods?.terminating.find((pod) =>
      plan.writes.some((write) => write.verb === 'delete' && write.replacedBy && write.uid === uidOf(pod)),
    );
    return lingering
      ? { ...verdict, text: `${verdict.text}; Pod/${objectName(lingering)} is still terminating` }
      : verdict;
  };
  return Promise.all(
    workloads.map(async (ref) => {
      const isChanged = !!ofRelease || changesPodsOf(plan.writes, ref);
      const seen = await attempt(look(ref, isChanged));
      const verdict = seen instanceof KedgeError ? unreadable(seen, masker.text(seen.message), isCountedOn) : seen;
      return { ...verdict, ref, name: formatObject(ref, run.target.namespace), isChanged };
    }),
  );
}

function unreadable(error: KedgeError, message: string, isCountedOn: boolean): PodVerdict {
  const ifForbidden = isCountedOn ? 'failed' : 'unchecked';
  return { state: hasCode(error, 'forbidden') ? ifForbidden : 'waiting', text: message.replace(/\.$/, '') };
}

/** Once Helm has deployed again, the pods say nothing of this run. */
async function laterDeploy({ journal: { plan }, transaction }: Execution): Promise<string | undefined> {
  if (!transaction) return undefined;
  const newest = (await transaction.look()).release?.newest;
  if (!newest) return 'Helm has since uninstalled the release';
  const own = plan.revision ?? plan.newest!;
  return newest.number > own.number ? `Helm has since written revision ${newest.number}` : undefined;
}

function hasWrittenTemplate({ journal: { plan, progress } }: Execution, ref: ObjectRef, live: JsonObject): boolean {
  const last = plan.writes
    .slice(0, progress.waiting!.index)
    .findLast((write) => write.verb === 'update' && identityOf(write.ref) === identityOf(ref));
  return (
    last?.verb !== 'update' || last.fields.every(({ path, after }) => !isInTemplate(path) || holds(live, path, after))
  );
}
