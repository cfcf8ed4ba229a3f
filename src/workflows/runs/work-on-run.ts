import type { Logger } from 'pino';
import { attempt, describeError, hasCode, KedgeError } from '../../base/errors.js';
import { whatMoved } from '../../model/run/plan-changes.js';
import { isFinished, type Run } from '../../model/run/run.js';
import { currentStage, journalIdOf, journalLines, needsJournal } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import type { Config } from '../../platform/config/config.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { type Database, LockLost } from '../../platform/redis/database.js';
import { kindOfFailure } from '../../platform/slack-api/retry.js';
import { checks } from '../../remediation/checks/index.js';
import { resumeRun, type RunEnding, startRun } from '../../remediation/engine/execute/execute.js';
import { type ExecuteOptions, StoppedForShutdown } from '../../remediation/engine/execute/execution.js';
import { Journal, JournalLost } from '../../remediation/engine/journal/journal.js';
import { unfinishedRuns } from '../../sources/journals/unfinished-runs.js';
import type { Policy } from '../access/policy.js';
import { consultJournal, withoutJournal } from './journal-evidence.js';
import { toJournalRun } from './journal-runs.js';
import { adoptJournal } from './journal-transitions.js';
import { type Planning, replan } from './plan-run.js';
import { hasExpired, isDue, markStarted, type RunChange } from './run-change.js';
import type { RunStore } from './run-store.js';
import { RunWatch } from './run-watch.js';
import { startStage } from './stage-transitions.js';
import { backToManualStep, closeStage, openStage, withoutWrites } from './stage-work.js';
import {
  askApproversAgain,
  cancelUnstarted,
  expireRun,
  giveUp,
  markStale,
  recordProgress,
  recordWaiting,
} from './transitions.js';

const JOURNAL_DEADLINE_MS = 5000;
/** Slack allows about 50 edits a minute, and a worker has up to eight runs at once. */
const PROGRESS_MS = 10_000;

/** `wait`: something else must happen first. `retry`: the cluster failed, which is tried only a few times. */
export type Next = 'done' | 'wait' | 'retry' | { slackFailed: KedgeError };

export interface RunWorkerParts {
  config: Config;
  runs: RunStore;
  database: Database;
  policy: Pick<Policy, 'limitedFleet' | 'recheck' | 'approversFor'>;
  /** How long a dead process keeps its jobs and locks. */
  leaseMs: number;
  log: Logger;
}

export interface WorkerContext extends RunWorkerParts {
  shutdown: AbortSignal;
  /** Whether a failing cluster now ends the run. */
  isLastTry: boolean;
}

interface LockedContext extends WorkerContext {
  lockLost: AbortSignal;
}

/** Takes an approved run as far as it can go. Calling it again, from any process, is always safe. */
export async function workOnRun(id: string, context: WorkerContext): Promise<Next> {
  const { runs, database, policy, leaseMs, log } = context;
  let seen = await runs.get(id);
  if (!seen || !isDue(seen)) return 'done';
  try {
    const cluster = await policy.limitedFleet().member(seen.target.cluster).open();
    // By server, since two names in the config may mean one cluster.
    const lock = `target:${cluster.context.cluster.server}/${seen.target.namespace}/${seen.target.name}`;
    const locked = await database.withLock(lock, leaseMs, async (lockLost) => {
      lockLost.addEventListener('abort', () => log.warn({ run: id }, 'Lost the lock of a run'));
      for (;;) {
        seen = await runs.get(id);
        if (!seen || !isDue(seen)) return 'done';
        // Whatever fails after the lock is lost, the run is not this worker's to end.
        const next = await advance(seen, cluster, { ...context, lockLost }).catch((error: unknown) => {
          lockLost.throwIfAborted();
          throw error;
        });
        if (next !== 'again') return next;
      }
    });
    return locked?.value ?? 'wait';
  } catch (error) {
    if (error instanceof StoppedForShutdown) return 'wait';
    if (error instanceof JournalLost || error instanceof LockLost) {
      log.warn({ run: id }, 'Stopped work on a run, since another process holds it');
      return 'wait';
    }
    // This throws if the failure was Redis's, and the job comes back once Redis does.
    await runs.assertAvailable();
    if (!(error instanceof KedgeError)) log.error({ run: id, stack: (error as Error).stack }, 'A run failed');
    if (hasCode(error, 'unreachable', 'conflict') && !context.isLastTry) return 'retry';
    const reason = error instanceof KedgeError ? describeError(error) : 'Kedge failed; its log says why.';
    const evidence = await consultJournal(() => policy.limitedFleet(), seen!, JOURNAL_DEADLINE_MS);
    const lacksJournal = hasCode(error, 'corrupt-record', 'not-found');
    await runs.change(id, (run) => (isAsSeen(run, seen!) ? giveUp(run, reason, lacksJournal, evidence) : undefined));
    return 'done';
  }
}

/** `again`: the stored run has changed, and may have more to do. */
type Advance = Next | 'again';

async function advance(run: StoredRun, cluster: Cluster, context: LockedContext): Promise<Advance> {
  // Before the journal, so that a forged one cannot stand in for a manual step.
  const opening = await openStage(run, run.inputs, planningOf(context));
  if (opening) return change(run, context, opening);
  const journal = await readJournal(run, cluster);
  if (!journal && journalLines(run).length > 0) throw new KedgeError('not-found', 'Its journal was deleted midway.');
  if (!journal) return begin(run, cluster, context);
  if (journal.run.plan.digest !== run.plan.digest) {
    throw new KedgeError('corrupt-record', 'The journal under this run’s name is not of the approved plan.', {
      hint: 'Find out who wrote that Secret.',
    });
  }
  // After a restore or a failover, Redis may have lost the start, or the whole run, that the journal proves.
  if (run.state === 'queued' && isFinished(journal.run.state))
    return change(run, context, (current) => adoptJournal(current, journal.run));
  return execute(run, context, markStarted, (_started, options) => resumeRun(journal, options));
}

/** Before the first write: is it still in time, still approved, and still the same plan? */
async function begin(run: StoredRun, cluster: Cluster, context: LockedContext): Promise<Advance> {
  const { policy, isLastTry } = context;
  const evidence = withoutJournal(run);
  // The journal is read again: while this worker was planning, one that had stalled may have begun the run.
  const instead = async (decide: (current: StoredRun) => RunChange): Promise<Advance> =>
    (await readJournal(run, cluster)) ? 'wait' : change(run, context, decide);
  const stale = (reason: string, details?: string[]): Promise<Advance> =>
    instead((current) => markStale(current, reason, evidence, details));

  const { cancelRequest } = run;
  if (cancelRequest) return change(run, context, (current) => cancelUnstarted(current, cancelRequest, evidence));
  if (hasExpired(run)) return change(run, context, (current) => expireRun(current, evidence));
  if ((await unfinishedRuns(cluster, run.target)).length > 0) return 'wait';
  const denied = await attempt(policy.recheck(run));
  if (denied)
    return denied.code === 'unreachable' && kindOfFailure(denied) !== 'refused'
      ? { slackFailed: denied }
      : stale(denied.message);

  const now = await replan(run, run.inputs, planningOf(context));
  const followsManualStep = !!currentStage(run)?.manual;
  if (now.state === 'changed') {
    if (followsManualStep) {
      const terms = policy.approversFor(now.fresh);
      return instead((current) => askApproversAgain(current, now.fresh, terms));
    }
    const { reason, details } = whatMoved(run, now.fresh);
    return stale(reason, details);
  }
  if (now.state === 'refused') {
    const { message } = now.error;
    if (hasCode(now.error, 'unreachable', 'conflict')) throw now.error;
    return followsManualStep ? instead(backToManualStep(now.error)) : stale(`The plan no longer holds: ${message}`);
  }

  const fresh = now.planned;
  const drive: Drive = async ({ id, approvers, stages, expiresInMs, log }, options) => {
    const stage = toJournalRun({ ...fresh.run, id, approvers, stages, expiresInMs, log });
    if (needsJournal(stage.plan)) return startRun(cluster, stage, fresh.plan, options);
    return { run: withoutWrites(stage), resumable: false };
  };
  try {
    return await execute(run, context, (current) => startStage(current, fresh.run), drive);
  } catch (error) {
    const isRetried = error instanceof JournalLost || (hasCode(error, 'unreachable', 'conflict') && !isLastTry);
    if (isRetried || !(error instanceof KedgeError) || (await readJournal(run, cluster))) throw error;
    return stale(`Its journal could not be stored: ${describeError(error)}`);
  }
}

type Drive = (started: StoredRun, options: ExecuteOptions) => Promise<RunEnding>;

async function execute(
  seen: StoredRun,
  context: LockedContext,
  start: (current: StoredRun) => RunChange | undefined,
  drive: Drive,
): Promise<Advance> {
  const { config, runs, log, shutdown, lockLost, isLastTry } = context;
  lockLost.throwIfAborted();
  const started = await runs.change(seen.id, (current) => (isAsSeen(current, seen) ? start(current) : undefined));
  if (started.state !== 'running' || !isAsSeen(started, seen)) return 'again';
  const watch = new RunWatch(runs, started);
  const { run, resumable } = await drive(started, {
    config,
    checks,
    shutdown,
    lockLost,
    cancel: watch.cancel,
    progress: { everyMs: PROGRESS_MS, show: (text) => watch.change((current) => recordWaiting(current, text)) },
    async onStep(text, lines) {
      log.info({ run: seen.id }, text);
      await watch.change((current) => recordProgress(current, lines));
    },
  }).finally(() => watch.stop());
  if (resumable) lockLost.throwIfAborted();
  if (resumable && !isLastTry) return 'retry';
  const ended = await closeStage(run, seen.inputs, planningOf(context));
  await watch.change((current) => recordProgress(current, ended.log, ended));
  return 'again';
}

/** Moves on, or ends, a run whose stage this worker has not begun. */
async function change(
  seen: StoredRun,
  { runs, lockLost }: LockedContext,
  decide: (current: StoredRun) => RunChange,
): Promise<Advance> {
  lockLost.throwIfAborted();
  await runs.change(seen.id, (current) => (isAsSeen(current, seen) ? decide(current) : undefined));
  return 'again';
}

/** Whether what was decided for `seen` still applies. */
function isAsSeen(current: StoredRun, seen: StoredRun): boolean {
  return isDue(current) && current.stage === seen.stage && current.question === seen.question;
}

function readJournal(run: Run, cluster: Cluster): Promise<Journal | undefined> {
  return Journal.read(cluster, run.target.namespace, journalIdOf(run));
}

function planningOf({ policy, config }: RunWorkerParts): Planning {
  return { fleet: policy.limitedFleet(), config };
}
