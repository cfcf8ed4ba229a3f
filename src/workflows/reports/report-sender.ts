import { setTimeout as sleep } from 'node:timers/promises';
import { webApi } from '@slack/bolt';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { fitView } from '../../model/view/fit.js';
import { isOutsideChannel, slackRefusal } from '../../platform/slack-api/api.js';
import type { Messenger } from '../../platform/slack-api/messenger.js';
import type { OutgoingReport } from './compose.js';
import type { ReportStore } from './report-store.js';
import { afterTelling, type Seen } from './seen.js';

/** Slack takes one message a second in a channel. */
const PACE_MS = 1100;

/** A client's own retries would resend a message that Slack has already posted. */
export const sendOnce: webApi.WebClientOptions = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true };

/**
 * Posts each part of a report at most once, however often its job runs: a part is claimed in Redis before it is sent,
 * and given up again only when Slack has plainly not taken it. What may have been lost is not marked as seen, so the
 * next report tells it.
 */
export class ReportSender {
  constructor(
    /** Its client must be made with `sendOnce`. */
    private readonly messenger: Messenger,
    private readonly reports: ReportStore,
    private readonly log: Logger,
    private readonly stopping: AbortSignal,
  ) {}

  /** It throws when the job should be tried again. */
  async deliver(delivery: OutgoingReport): Promise<void> {
    const { tick, parts } = delivery;
    const { outbox } = this.reports;
    for (const index of parts.keys()) {
      const claims = await outbox.claims(tick);
      if (index in claims) continue;
      if (index > 0 && !claims[0]) break;
      if (index > 0) await sleep(PACE_MS, undefined, { signal: this.stopping });
      await this.deliverPart(delivery, index, claims[0]);
    }
    await outbox.close(tick);
  }

  private async deliverPart(delivery: OutgoingReport, index: number, thread: string | undefined): Promise<void> {
    const { report, tick, channel, parts } = delivery;
    const { messenger } = this;
    const { outbox } = this.reports;
    const part = parts[index]!;
    const content = 'view' in part ? await messenger.render(fitView(part.view).shown) : undefined;
    // An outage is found out here, where trying again is safe.
    await messenger.client.auth.test();
    if (!(await outbox.claim(tick, index))) return;
    let ts: string | void;
    try {
      ts = await ('file' in part
        ? messenger.upload({ channel, thread: thread! }, part.file)
        : messenger.send({ channel, thread }, content!));
    } catch (error) {
      if (wasTurnedAway(error)) {
        await outbox.release(tick, index);
        if (!(error instanceof webApi.WebAPIRateLimitedError)) throw error;
        await sleep(error.retryAfter * 1000, undefined, { signal: this.stopping });
        return this.deliverPart(delivery, index, thread);
      }
      this.log.warn({ report, channel, part: index, reason: messageOf(error) }, 'Could not post a report');
      return this.record(
        delivery,
        `${index > 0 ? 'posted, but not all of its thread' : 'not posted'}: ${explainFailure(error)}`,
      );
    }
    if (ts) await outbox.confirm(tick, index, ts);
    await this.record(delivery, index === 0 ? 'posted' : undefined, (seen) => afterTelling(seen, part.told));
  }

  private async record(
    { report, tick }: OutgoingReport,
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

/** After any other failure that may pass, such as a timeout or a 500, the message may be in the channel. */
function wasTurnedAway(error: unknown): boolean {
  return (
    error instanceof webApi.WebAPIRateLimitedError ||
    (error instanceof webApi.WebAPIHTTPError && error.statusCode === 503) ||
    (error instanceof webApi.WebAPIPlatformError && /^(ratelimited|service_unavailable)$/.test(error.data.error))
  );
}

function explainFailure(error: unknown): string {
  if (isOutsideChannel(error)) return 'Kedge is not in the channel, or it is archived';
  const refusal = slackRefusal(error);
  return refusal ? `Slack refused it with ${refusal}` : 'Slack did not confirm it, so the next report repeats it';
}
