import type { Logger } from 'pino';
import { KedgeError, messageOf } from '../../base/errors.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import type { Config } from '../../platform/config/config.js';
import { type Database, LockLost } from '../../platform/redis/database.js';
import type { Messenger } from '../../platform/slack-api/messenger.js';
import { describeFailure } from '../../platform/slack-api/refusals.js';
import { pauseAfter } from '../../platform/slack-api/retry.js';
import { abandonMessage } from './message-transitions.js';
import { Publication } from './publication.js';
import { isPlanCut } from './run-message.js';
import type { RunStore } from './run-store.js';

/** What became of a new plan. One that is delayed is taken up by a later sweep, and one that is refused is cancelled. */
export type Posting = 'posted' | 'delayed' | { refused: unknown };

/**
 * Brings each run's message up to date with the store. Nothing else writes those messages, and a
 * run never waits for it: what Slack misses while it is down is posted afterwards.
 */
export class Publisher {
  constructor(
    private readonly config: Config,
    private readonly runs: RunStore,
    private readonly database: Database,
    private readonly messenger: Messenger,
    private readonly leaseMs: number,
    private readonly log: Logger,
  ) {}

  /** Stores a new run and posts it. The lock is taken first, so that Slack's answer reaches the requester and no sweep. */
  async publishNew(run: StoredRun): Promise<Posting> {
    const posting = await this.withLock(run.id, async (lockLost) => {
      await this.runs.create(run);
      return this.catchUp(run.id, lockLost).catch((): Posting => 'delayed');
    });
    // Nobody else can know a new run's id, so its lock is free.
    return posting!.value;
  }

  async publishAll(): Promise<void> {
    const { values } = await this.runs.unpublished();
    await Promise.all(values.filter(isDueToPublish).map(({ id }) => this.tryPublish(id)));
  }

  async tryPublish(id: string): Promise<void> {
    try {
      await this.withLock(id, (lockLost) => this.catchUp(id, lockLost));
    } catch (error) {
      this.log.warn({ run: id, reason: messageOf(error) }, 'Could not update the message');
    }
  }

  private withLock<T>(id: string, work: (lockLost: AbortSignal) => Promise<T>): Promise<{ value: T } | undefined> {
    return this.database.withLock(`message:${id}`, this.leaseMs, work);
  }

  private async catchUp(id: string, lockLost: AbortSignal): Promise<Posting> {
    const { config, runs, messenger, log } = this;
    let posting: Posting = 'posted';
    for (let run = await runs.get(id); run && isDueToPublish(run); run = await runs.get(id)) {
      try {
        await new Publication({ config, runs, messenger, log, lockLost }, run).publish();
      } catch (error) {
        // These are not Slack's failures.
        if (error instanceof KedgeError || error instanceof LockLost) throw error;
        if (await this.retryLater(run, error)) return 'delayed';
        posting = { refused: error };
      }
    }
    return posting;
  }

  /** False if it has given this version up. */
  private async retryLater({ id, version, message }: StoredRun, error: unknown): Promise<boolean> {
    const failures = (message.retry?.failures ?? 0) + 1;
    const pauseMs = pauseAfter(error, failures, 'runMessage');
    const facts = { run: id, channel: message.channel, reason: describeFailure(error), failures, pauseMs };
    if (pauseMs === undefined) {
      this.log.error(facts, 'Gave up on the message of a run');
      await this.runs.change(id, (stored) => abandonMessage(stored, version, isPlanPosted(stored)));
      return false;
    }
    this.log.warn(facts, 'Could not update the message');
    const retry = { version, failures, at: Date.now() + pauseMs };
    await this.runs.change(id, (stored) => ({ run: { message: { ...stored.message, retry } } }));
    return true;
  }
}

/** A new version does not wait out the pause after an old one, since it may be an ending. */
function isDueToPublish({ version, message }: StoredRun): boolean {
  return message.version < version && (message.retry?.version !== version || message.retry.at <= Date.now());
}

/** Whether the channel has been shown the whole plan, with its buttons. */
function isPlanPosted(run: StoredRun): boolean {
  const { ts, version, attached } = run.message;
  return Boolean(ts && (!isPlanCut(run) || (attached && version > 0)));
}
