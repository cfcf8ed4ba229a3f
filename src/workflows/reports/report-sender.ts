import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { fileOf, type Messenger } from '../../platform/slack-api/messenger.js';
import { isOutsideChannel, slackRefusal } from '../../platform/slack-api/refusals.js';
import { kindOfFailure } from '../../platform/slack-api/retry.js';
import type { OutgoingReport } from './compose.js';
import type { ReportStore } from './report-store.js';
import { afterTelling, type Seen } from './seen.js';

/** Slack takes one message a second in a channel. */
const PACE_MS = 1100;

/**
 * Posts each part of a report at most once, however often its job runs: a part is claimed in Redis before it is sent,
 * and given up again only when Slack has plainly not taken it. What may have been lost is not marked as seen, so the
 * next report tells it.
 */
export class ReportSender {
  constructor(
    private readonly messenger: Messenger,
    private readonly reports: ReportStore,
    private readonly log: Logger,
  ) {}

  /** It throws when the job should be tried again. */
  async deliver(delivery: OutgoingReport, signal: AbortSignal): Promise<void> {
    const { tick, parts } = delivery;
    const { outbox } = this.reports;
    for (const index of parts.keys()) {
      const claims = await outbox.claims(tick);
      if (index in claims) continue;
      if (index > 0 && !claims[0]) break;
      if (index > 0) await sleep(PACE_MS, undefined, { signal });
      signal.throwIfAborted();
      await this.deliverPart(delivery, index, claims[0]);
    }
    await outbox.close(tick);
  }

  async giveUp(report: string, tick: string, reason: string): Promise<void> {
    const hasBegun = !!(await this.reports.outbox.claims(tick))[0];
    await this.record({ report, tick }, `${shortfall(hasBegun)}: ${reason}`);
  }

  private async deliverPart(delivery: OutgoingReport, index: number, thread: string | undefined): Promise<void> {
    const { report, tick, channel, parts } = delivery;
    const { messenger } = this;
    const { outbox } = this.reports;
    const part = parts[index]!;
    // An outage is found out here, where trying again is safe.
    await messenger.client.auth.test();
    if (!(await outbox.claim(tick, index))) return;
    let ts: string | undefined;
    let isWhole = true;
    try {
      if ('file' in part) isWhole = await messenger.attach({ channel, thread: thread! }, part.file);
      else {
        const posted = await messenger.postStart({ channel, thread }, part.view);
        ts = posted.ts;
        if (posted.cut) {
          await outbox.confirm(tick, index, ts);
          isWhole = await messenger.attach({ channel, thread: thread ?? ts }, fileOf(part.view, `report-${report}`));
        }
      }
    } catch (error) {
      if (!ts && ['turned-away', 'unauthorised'].includes(kindOfFailure(error))) {
        await outbox.release(tick, index);
        throw error;
      }
      this.log.warn({ report, channel, part: index, reason: messageOf(error) }, 'Could not post a report');
      return this.record(delivery, `${shortfall(index > 0 || !!ts)}: ${explainFailure(error)}`);
    }
    if (ts) await outbox.confirm(tick, index, ts);
    if (!isWhole)
      return this.record(delivery, `${shortfall(true)}: Slack took no file, and it is too long for messages`);
    await this.record(delivery, index === 0 ? 'posted' : undefined, (seen) => afterTelling(seen, part.told));
  }

  private async record(
    { report, tick }: Pick<OutgoingReport, 'report' | 'tick'>,
    outcome: string | undefined,
    change: (seen: Seen) => Seen = (seen) => seen,
  ): Promise<void> {
    const { reports } = this;
    const seen = await reports.seen(report);
    // The late end of one report must not undo what a later one told.
    if (seen?.last?.tick === tick)
      await reports.saveSeen(report, {
        ...change(seen),
        last: { ...seen.last, outcome: outcome ?? seen.last.outcome },
      });
  }
}

function shortfall(hasBegun: boolean): string {
  return hasBegun ? 'posted, but not all of its thread' : 'not posted';
}

function explainFailure(error: unknown): string {
  if (isOutsideChannel(error)) return 'Kedge is not in the channel, or it is archived';
  const refusal = slackRefusal(error);
  return refusal ? `Slack refused it with ${refusal}` : 'Slack did not confirm it, so the next report repeats it';
}
