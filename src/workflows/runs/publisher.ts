import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { nextView, resultView, runHeading, runView } from '../../model/run/run-view.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { list } from '../../model/view/view.js';
import type { Database } from '../../platform/redis/database.js';
import { isOutsideChannel, slackRefusal } from '../../platform/slack-api/api.js';
import { fileOf, type Messenger } from '../../platform/slack-api/messenger.js';
import { isPlanCut, runMessage } from './run-message.js';
import type { RunStore } from './run-store.js';
import { abandonMessage } from './transitions.js';

/** What became of a new plan. One that is delayed is posted by a later sweep. */
export type Posting = 'posted' | 'delayed' | 'outside-channel';

/**
 * Brings each run's message up to date with the store. Nothing else writes those messages, and a
 * run never waits for it: what Slack misses while it is down is posted afterwards.
 */
export class Publisher {
  constructor(
    private readonly runs: RunStore,
    private readonly database: Database,
    private readonly messenger: Messenger,
    private readonly leaseMs: number,
    private readonly log: Logger,
  ) {}

  /** Stores a new run and posts it. The lock is taken first, so that Slack's answer reaches the requester and no sweep. */
  async publishNew(run: StoredRun): Promise<Posting> {
    const posting = await this.withLock(run.id, async () => {
      await this.runs.create(run);
      return this.catchUp(run.id).then(
        (): Posting => 'posted',
        (error: unknown): Posting => (isOutsideChannel(error) ? 'outside-channel' : 'delayed'),
      );
    });
    // Nobody else can know a new run's id, so its lock is free.
    return posting!.value;
  }

  async publishAll(): Promise<void> {
    await Promise.all((await this.runs.unpublished()).map((id) => this.tryPublish(id)));
  }

  async tryPublish(id: string): Promise<void> {
    try {
      await this.withLock(id, () => this.catchUp(id));
    } catch (error) {
      this.log.warn({ run: id, reason: messageOf(error) }, 'Could not update the message');
    }
  }

  private withLock<T>(id: string, work: () => Promise<T>): Promise<{ value: T } | undefined> {
    return this.database.withLock(`message:${id}`, this.leaseMs, work);
  }

  private async catchUp(id: string): Promise<void> {
    for (let run = await this.runs.get(id); run && run.message.version < run.version;) {
      const { version } = run;
      run = await this.bringUpToDate(run).catch(async (error: unknown) => {
        // No retry will bring back a channel or a message that is gone.
        if (isOutsideChannel(error) || slackRefusal(error) === 'message_not_found')
          await this.runs.change(id, (stored) => abandonMessage(stored, version, isPlanPosted(stored)));
        throw error;
      });
    }
  }

  private async bringUpToDate(run: StoredRun): Promise<StoredRun> {
    const { id, version, log, state } = run;
    const { channel, ts, attached, logged } = run.message;
    const needsFile = !attached && isPlanCut(run);
    if (!ts)
      return this.remember(id, {
        ts: await this.messenger.send({ channel }, runMessage(run)),
        version: needsFile || log.length > 0 ? 0 : version,
      });
    if (needsFile && state === 'awaiting-approval') {
      await this.messenger.upload({ channel, thread: ts }, fileOf(runView(run), `plan-${id}`));
      return this.remember(id, { attached: true });
    }
    const next = nextView(run);
    const content = runMessage(run, next, await this.messenger.keepButtons(next));
    await this.messenger.client.chat.update({ channel, ts, ...content });
    const fresh = log.slice(logged).map(({ text }) => text);
    // An edit notifies nobody, so an ending that needs a person is also said in the thread.
    const alarm = state === 'reverted' || state === 'needs-attention' ? [runHeading(run), ...resultView(run)] : [];
    if (fresh.length + alarm.length > 0) await this.messenger.post({ channel, thread: ts }, [list(fresh), ...alarm]);
    return this.remember(id, { version, logged: log.length });
  }

  private remember(id: string, progress: Partial<StoredRun['message']>): Promise<StoredRun> {
    return this.runs.change(id, ({ message }) => ({ run: { message: { ...message, ...progress } } }));
  }
}

function isPlanPosted(run: StoredRun): boolean {
  return Boolean(run.message.ts && (run.message.attached || !isPlanCut(run)));
}
