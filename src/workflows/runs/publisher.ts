import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { resultView, runHeading, runView } from '../../model/run/run-view.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { list } from '../../model/view/view.js';
import type { Database } from '../../platform/redis/database.js';
import { isOutsideChannel, slackRefusal } from '../../platform/slack-api/api.js';
import { fileOf, type Messenger } from '../../platform/slack-api/messenger.js';
import { isPlanCut, runMessage } from './run-message.js';
import type { RunStore } from './run-store.js';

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

  async publishAll(): Promise<void> {
    await Promise.all((await this.runs.unpublished()).map((id) => this.tryPublish(id)));
  }

  async tryPublish(id: string): Promise<void> {
    try {
      await this.publish(id);
    } catch (error) {
      this.log.warn({ run: id, reason: messageOf(error) }, 'Could not update the message');
    }
  }

  async publish(id: string): Promise<void> {
    await this.database.withLock(`message:${id}`, this.leaseMs, async () => {
      for (let run = await this.runs.get(id); run && run.message.version < run.version;) {
        run = await this.bringUpToDate(run).catch(async (error: unknown) => {
          // No retry will bring back a channel or a message that is gone.
          if (isOutsideChannel(error) || slackRefusal(error) === 'message_not_found')
            await this.remember(id, { version: run!.version });
          throw error;
        });
      }
    });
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
    await this.messenger.client.chat.update({ channel, ts, ...runMessage(run) });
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
