import type { Bot } from '../../app/server/wiring.js';
import { attempt, describeError, hasCode, KedgeError } from '../../base/errors.js';
import { resultOf, type Run } from '../../model/run/run.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { checks } from '../../remediation/checks/index.js';
import { resumeRun, type RunEnding, startRun } from '../../remediation/engine/execute/execute.js';
import { type ExecuteOptions, StoppedForShutdown } from '../../remediation/engine/execute/execution.js';
import { recoveryCommands } from '../../remediation/engine/execute/unfinished.js';
import { Journal, JournalLost } from '../../remediation/engine/journal/journal.js';
import { unfinishedRuns } from '../../sources/journals/unfinished-runs.js';
import { entryFor } from '../audit/audit-entry.js';
import { planAgain } from './plan-run.js';
import type { RunChange, StoredRun } from './run-store.js';
import { ending, expiry, hasExpired, recordProgress } from './transitions.js';

/** `wait`: something else must happen first. `retry`: the cluster failed, which is tried only a few times. */
export type Next = 'done' | 'wait' | 'retry';

export interface WorkerContext {
  bot: Bot;
  shutdown: AbortSignal;
  /** Whether a failing cluster now ends the run. */
  isLastTry: boolean;
}

/** Takes an approved run as far as it can go. Calling it again, from any process, is always safe. */
export async function workOnRun(id: string, context: WorkerContext): Promise<Next> {
  const { store, policy, leaseMs, log } = context.bot;
  const seen = await store.runs.get(id);
  if (!seen || !isDue(seen)) return 'done';
  try {
    const cluster = await policy.limitedFleet().member(seen.target.cluster).open();
    // By server, since two names in the config may mean one cluster.
    const lock = `target:${cluster.context.cluster.server}/${seen.target.namespace}/${seen.target.name}`;
    const locked = await store.database.withLock(lock, leaseMs, async () => {
      const run = await store.runs.get(id);
      return run && isDue(run) ? advance(run, cluster, context) : 'done';
    });
    return locked?.value ?? 'wait';
  } catch (error) {
    if (error instanceof StoppedForShutdown || error instanceof JournalLost) return 'wait';
    // This throws if the failure was Redis's, and the job comes back once Redis does.
    await store.database.call((redis) => redis.ping());
    if (!(error instanceof KedgeError)) log.error({ run: id, stack: (error as Error).stack }, 'A run failed');
    if (hasCode(error, 'unreachable', 'conflict') && !context.isLastTry) return 'retry';
    const reason = error instanceof KedgeError ? describeError(error) : 'Kedge failed; its log says why.';
    await store.runs.change(id, (run) =>
      isDue(run) ? giveUp(run, reason, hasCode(error, 'corrupt-record', 'not-found')) : undefined,
    );
    return 'done';
  }
}

function isDue({ state }: Run): boolean {
  return state === 'queued' || state === 'running';
}

function giveUp(run: StoredRun, reason: string, lacksJournal: boolean): RunChange {
  if (run.state === 'queued') return ending(run, 'stale', resultOf(`${reason} Nothing was written.`));
  const { newRevision } = run.plan;
  return ending(run, 'needs-attention', {
    message: `Kedge cannot tell how far the run got: ${reason}`,
    details: [
      ...(run.log.length > 0 ? run.log.map(({ text }) => text) : ['If it has no journal, nothing was written.']),
      ...(newRevision ? [`Revision ${newRevision} may be pending, which blocks helm upgrade.`] : []),
    ],
    commands: recoveryCommands(run).filter((command) => !lacksJournal || !command.startsWith('kedge')),
  });
}

function markStarted({ store }: Bot, id: string): Promise<StoredRun> {
  return store.runs.change(id, (run) =>
    run.state === 'queued' ? { run: { state: 'running' }, audit: [entryFor(run, 'started')] } : undefined,
  );
}

async function advance(run: StoredRun, cluster: Cluster, context: WorkerContext): Promise<Next> {
  const { config, store, log } = context.bot;
  const options: ExecuteOptions = {
    config,
    checks,
    shutdown: context.shutdown,
    async onStep(text, lines) {
      log.info({ run: run.id }, text);
      await recordProgress(store, run.id, lines);
    },
  };
  const journal = await Journal.read(cluster, run.target.namespace, run.id);
  if (journal && journal.run.plan.digest !== run.plan.digest) {
    throw new KedgeError('corrupt-record', 'The journal under this run’s name is not of the approved plan.', {
      hint: 'Find out who wrote that Secret.',
    });
  }
  // After a crash or a failover, Redis may have lost the start that the journal proves.
  if (journal && (await markStarted(context.bot, run.id)).state !== 'running') return 'done';
  if (!journal && run.log.length > 0) throw new KedgeError('not-found', 'Its journal was deleted midway.');
  const outcome = journal ? await resumeRun(journal, options) : await begin(run, cluster, options, context);
  if (typeof outcome === 'string') return outcome;
  if (outcome.resumable && !context.isLastTry) return 'retry';
  await recordProgress(store, run.id, outcome.run.log, outcome.run);
  return 'done';
}

/** Before the first write: is it still in time, still approved, and still the same plan? */
async function begin(
  run: StoredRun,
  cluster: Cluster,
  options: ExecuteOptions,
  { bot, isLastTry }: WorkerContext,
): Promise<RunEnding | Next> {
  const { config, store, policy } = bot;
  const end = (change: (current: StoredRun) => RunChange): Promise<Next> =>
    store.runs.change(run.id, (current) => (isDue(current) ? change(current) : undefined)).then(() => 'done');
  const stale = (reason: string): Promise<Next> =>
    end((current) => ending(current, 'stale', resultOf(`${reason} Nothing was written.`)));
  if (hasExpired(run)) return end(expiry);
  if ((await unfinishedRuns(cluster, run.target)).length > 0) return 'wait';
  const denied = await attempt(policy.recheck(run));
  if (denied) return denied.code === 'unreachable' ? 'wait' : stale(denied.message);

  const fresh = await attempt(
    planAgain(run, run.inputs, { fleet: policy.limitedFleet(), config, door: 'slack', requester: run.requester }),
  );
  if (hasCode(fresh, 'unreachable', 'conflict')) throw fresh;
  if (fresh instanceof KedgeError) return stale(`The plan no longer holds: ${fresh.message}`);
  if (fresh.run.plan.digest !== run.plan.digest) return stale(`${whatMoved(run, fresh.run)} after the plan was made.`);

  if ((await markStarted(bot, run.id)).state !== 'running') return 'done';
  try {
    return await startRun(cluster, { ...fresh.run, id: run.id, approvers: run.approvers }, fresh.plan, options);
  } catch (error) {
    const isRetried = error instanceof JournalLost || (hasCode(error, 'unreachable', 'conflict') && !isLastTry);
    if (isRetried || !(error instanceof KedgeError) || (await Journal.read(cluster, run.target.namespace, run.id)))
      throw error;
    return stale(`Its journal could not be stored: ${describeError(error)}`);
  }
}

function whatMoved(approved: Run, fresh: Run): string {
  if (approved.runbook.digest !== fresh.runbook.digest) return 'The runbook changed';
  return approved.plan.revision === fresh.plan.revision
    ? 'What the plan touches changed'
    : `Revision ${fresh.plan.revision} was written`;
}
