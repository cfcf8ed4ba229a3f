import type { Logger } from 'pino';
import { attempt, describeError, hasCode, KedgeError } from '../../base/errors.js';
import type { Run } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import type { Config } from '../../platform/config/config.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Database } from '../../platform/redis/database.js';
import { checks } from '../../remediation/checks/index.js';
import { resumeRun, type RunEnding, startRun } from '../../remediation/engine/execute/execute.js';
import { type ExecuteOptions, StoppedForShutdown } from '../../remediation/engine/execute/execution.js';
import { Journal, JournalLost } from '../../remediation/engine/journal/journal.js';
import { unfinishedRuns } from '../../sources/journals/unfinished-runs.js';
import type { Policy } from '../access/policy.js';
import { replan } from './plan-run.js';
import type { RunStore } from './run-store.js';
import {
  expireRun,
  giveUp,
  hasExpired,
  isDue,
  markStale,
  markStarted,
  recordProgress,
  recordWaiting,
  type RunChange,
} from './transitions.js';

/** Slack allows about 50 edits a minute, and a worker has up to eight runs at once. */
const PROGRESS_MS = 10_000;

/** `wait`: something else must happen first. `retry`: the cluster failed, which is tried only a few times. */
export type Next = 'done' | 'wait' | 'retry';

export interface RunWorkerParts {
  config: Config;
  runs: RunStore;
  database: Database;
  policy: Pick<Policy, 'limitedFleet' | 'recheck'>;
  /** How long a dead process keeps its jobs and locks. */
  leaseMs: number;
  log: Logger;
}

export interface WorkerContext extends RunWorkerParts {
  shutdown: AbortSignal;
  /** Whether a failing cluster now ends the run. */
  isLastTry: boolean;
}

/** Takes an approved run as far as it can go. Calling it again, from any process, is always safe. */
export async function workOnRun(id: string, context: WorkerContext): Promise<Next> {
  const { runs, database, policy, leaseMs, log } = context;
  const seen = await runs.get(id);
  if (!seen || !isDue(seen)) return 'done';
  try {
    const cluster = await policy.limitedFleet().member(seen.target.cluster).open();
    // By server, since two names in the config may mean one cluster.
    const lock = `target:${cluster.context.cluster.server}/${seen.target.namespace}/${seen.target.name}`;
    const locked = await database.withLock(lock, leaseMs, async () => {
      const run = await runs.get(id);
      return run && isDue(run) ? advance(run, cluster, context) : 'done';
    });
    return locked?.value ?? 'wait';
  } catch (error) {
    if (error instanceof StoppedForShutdown || error instanceof JournalLost) return 'wait';
    // This throws if the failure was Redis's, and the job comes back once Redis does.
    await runs.assertAvailable();
    if (!(error instanceof KedgeError)) log.error({ run: id, stack: (error as Error).stack }, 'A run failed');
    if (hasCode(error, 'unreachable', 'conflict') && !context.isLastTry) return 'retry';
    const reason = error instanceof KedgeError ? describeError(error) : 'Kedge failed; its log says why.';
    await runs.change(id, (run) => giveUp(run, reason, hasCode(error, 'corrupt-record', 'not-found')));
    return 'done';
  }
}

async function advance(run: StoredRun, cluster: Cluster, context: WorkerContext): Promise<Next> {
  const { config, runs, log } = context;
  const options: ExecuteOptions = {
    config,
    checks,
    shutdown: context.shutdown,
    progress: {
      everyMs: PROGRESS_MS,
      show: async (text) => void (await runs.change(run.id, (current) => recordWaiting(current, text))),
    },
    async onStep(text, lines) {
      log.info({ run: run.id }, text);
      await runs.change(run.id, (current) => recordProgress(current, lines));
    },
  };
  const journal = await Journal.read(cluster, run.target.namespace, run.id);
  if (journal && journal.run.plan.digest !== run.plan.digest) {
    throw new KedgeError('corrupt-record', 'The journal under this run’s name is not of the approved plan.', {
      hint: 'Find out who wrote that Secret.',
    });
  }
  // After a crash or a failover, Redis may have lost the start that the journal proves.
  if (journal && (await runs.change(run.id, markStarted)).state !== 'running') return 'done';
  if (!journal && run.log.length > 0) throw new KedgeError('not-found', 'Its journal was deleted midway.');
  const outcome = journal ? await resumeRun(journal, options) : await begin(run, cluster, options, context);
  if (typeof outcome === 'string') return outcome;
  if (outcome.resumable && !context.isLastTry) return 'retry';
  await runs.change(run.id, (current) => recordProgress(current, outcome.run.log, outcome.run));
  return 'done';
}

/** Before the first write: is it still in time, still approved, and still the same plan? */
async function begin(
  run: StoredRun,
  cluster: Cluster,
  options: ExecuteOptions,
  { config, runs, policy, isLastTry }: WorkerContext,
): Promise<RunEnding | Next> {
  const end = (change: (current: StoredRun) => RunChange): Promise<Next> =>
    runs.change(run.id, (current) => (isDue(current) ? change(current) : undefined)).then(() => 'done');
  const stale = (reason: string): Promise<Next> => end((current) => markStale(current, reason));

  if (hasExpired(run)) return end(expireRun);
  if ((await unfinishedRuns(cluster, run.target)).length > 0) return 'wait';
  const denied = await attempt(policy.recheck(run));
  if (denied) return denied.code === 'unreachable' ? 'wait' : stale(denied.message);

  const now = await replan(run, run.inputs, { fleet: policy.limitedFleet(), config });
  if (now.state === 'changed') return stale(`${whatChanged(run, now.fresh)} after the plan was made.`);
  if (now.state === 'refused') {
    const { message } = now.error;
    if (hasCode(now.error, 'unreachable', 'conflict')) throw now.error;
    return stale(`The plan no longer holds: ${message}`);
  }

  if ((await runs.change(run.id, markStarted)).state !== 'running') return 'done';
  const fresh = now.planned;
  try {
    return await startRun(cluster, { ...fresh.run, id: run.id, approvers: run.approvers }, fresh.plan, options);
  } catch (error) {
    const isRetried = error instanceof JournalLost || (hasCode(error, 'unreachable', 'conflict') && !isLastTry);
    if (isRetried || !(error instanceof KedgeError) || (await Journal.read(cluster, run.target.namespace, run.id)))
      throw error;
    return stale(`Its journal could not be stored: ${describeError(error)}`);
  }
}

function whatChanged(approved: Run, fresh: Run): string {
  if (approved.runbook.digest !== fresh.runbook.digest) return 'The runbook changed';
  return approved.plan.revision === fresh.plan.revision
    ? 'What the plan touches changed'
    : `Revision ${fresh.plan.revision} was written`;
}
