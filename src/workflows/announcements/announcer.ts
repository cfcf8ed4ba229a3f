import type { Logger } from 'pino';
import { hasCode, messageOf } from '../../base/errors.js';
import { Tasks } from '../../base/tasks.js';
import { note, type Block } from '../../model/view/view.js';
import { Database } from '../../platform/redis/database.js';
import { fileOf, Messenger, type Destination } from '../../platform/slack-api/messenger.js';
import { describeFailure } from '../../platform/slack-api/refusals.js';
import { kindOfFailure, pauseAfter } from '../../platform/slack-api/retry.js';
import { AnnouncementStore, type AnnouncementProgress } from './announcement-store.js';

const SWEEP_MS = 500;
const MAY_REPEAT = 'Slack did not confirm an earlier try, so this message may be here twice.';

export interface AnnouncerParts {
  database: Database;
  messenger: Messenger;
  leaseMs: number;
  log: Logger;
}

/**
 * Posts what nobody asked for, once for each key across replicas and restarts. Callers put it in `store`, and every
 * worker delivers. Where Slack may or may not have taken a post, it is sent again and says so: a lost alert does more
 * harm than a repeated one.
 */
export class Announcer {
  readonly store: AnnouncementStore;

  constructor(private readonly parts: AnnouncerParts) {
    this.store = new AnnouncementStore(parts.database);
  }

  /** A channel that is slow holds up no other. */
  keepDelivering(tasks: Tasks): void {
    tasks.repeat('post announcements', SWEEP_MS, async () => {
      for (const channel of await this.store.channels()) void tasks.track(this.deliver(channel, tasks.stopSignal));
    });
  }

  /** Posts what is due in the channel, in order, unless another process is at it. It never rejects. */
  async deliver(channel: string, stop?: AbortSignal): Promise<void> {
    const { database, leaseMs, log } = this.parts;
    const pass = async (lockLost: AbortSignal): Promise<void> => {
      // A thread whose earlier message must wait.
      const held = new Set<string>();
      for (const key of await this.store.due(channel)) {
        if (lockLost.aborted || stop?.aborted) return;
        const progress = await this.store.progressOf(key);
        const thread = progress.replyTo ?? key;
        if (held.has(thread) || progress.retryAt > Date.now()) held.add(thread);
        else if (!(await this.tryToSend(channel, key, progress))) return;
      }
    };
    await database
      .withLock(`announcements:${channel}`, leaseMs, pass)
      .catch((error: unknown) => log.warn({ channel, reason: messageOf(error) }, 'Could not post announcements'));
  }

  /** False if it must be tried again. */
  private async tryToSend(channel: string, key: string, progress: AnnouncementProgress): Promise<boolean> {
    const { log } = this.parts;
    try {
      await this.send(channel, key, progress);
    } catch (error) {
      if (hasCode(error, 'unreachable')) throw error;
      const failures = progress.failures + 1;
      // Someone may yet invite the bot or let it post, and until then the metric shows it. Only an edit may be dropped.
      const mayPass = !progress.ts && kindOfFailure(error) === 'refused';
      const pauseMs = pauseAfter(mayPass ? undefined : error, failures, 'announcement');
      const facts = { key, channel, reason: describeFailure(error), failures, pauseMs };
      if (pauseMs !== undefined) {
        log.warn(facts, 'Could not post an announcement');
        await this.store.record(key, { failures, retryAt: Date.now() + pauseMs });
        return false;
      }
      log.error(facts, 'Gave up on an announcement');
    }
    await this.store.settle(channel, key, progress.version);
    return true;
  }

  private async send(
    channel: string,
    key: string,
    { ts, replyTo, isInDoubt, hasFile }: AnnouncementProgress,
  ): Promise<void> {
    const { messenger } = this.parts;
    const stored = await this.store.view(key);
    if (!stored) return;
    const view = isInDoubt ? [...stored, note(MAY_REPEAT)] : stored;
    // Without its parent, a reply goes to the channel.
    const thread = replyTo && (await this.store.progressOf(replyTo)).ts;
    const sent = ts
      ? await messenger.replaceStart(channel, ts, view)
      : await this.post({ channel, thread }, key, view, isInDoubt);
    if (!sent.cut || hasFile) return;
    await messenger.attach({ channel, thread: thread ?? sent.ts }, fileOf(view, 'kedge'));
    await this.store.record(key, { file: '1' });
  }

  private async post(
    place: Destination,
    key: string,
    view: Block[],
    wasInDoubt: boolean,
  ): Promise<{ ts: string; cut: boolean }> {
    const { messenger } = this.parts;
    // An outage is found out here, where it leaves no doubt.
    await messenger.client.auth.test();
    await this.store.record(key, { inDoubt: '1' });
    const before = wasInDoubt ? '1' : '';
    const sent = await messenger.postStart(place, view).catch(async (error: unknown) => {
      if (kindOfFailure(error) !== 'unanswered') await this.store.record(key, { inDoubt: before });
      throw error;
    });
    await this.store.record(key, { ts: sent.ts, inDoubt: before });
    return sent;
  }
}
