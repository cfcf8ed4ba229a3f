import { Counter, Gauge, type Registry } from 'prom-client';
import { AnnouncementStore } from '../announcements/announcement-store.js';
import { AlertInbox } from './inbox.js';

const HOOK_OUTCOMES = ['accepted', 'unauthorized', 'too_large', 'malformed', 'throttled', 'unavailable'] as const;
export type HookOutcome = (typeof HOOK_OUTCOMES)[number];

/** No label's value comes from a request. */
export class AlertMetrics {
  readonly requests: Counter<'outcome'>;
  readonly alerts: Counter<'status'>;

  constructor(
    registry: Registry,
    inbox: Pick<AlertInbox, 'waiting'>,
    announcements: Pick<AnnouncementStore, 'countDue'>,
  ) {
    const registers = [registry];
    this.requests = new Counter({
      name: 'kedge_hook_requests_total',
      help: "Requests to Alertmanager's hook, by outcome.",
      labelNames: ['outcome'],
      registers,
    });
    this.alerts = new Counter({
      name: 'kedge_alerts_received_total',
      help: 'Alerts in accepted requests, repeats included: firing, resolved, unrouted or truncated.',
      labelNames: ['status'],
      registers,
    });
    // A series that starts at 1 shows no increase.
    for (const outcome of HOOK_OUTCOMES) this.requests.inc({ outcome }, 0);
    for (const status of ['firing', 'resolved', 'unrouted', 'truncated']) this.alerts.inc({ status }, 0);
    new Gauge({
      name: 'kedge_alerts_waiting',
      help: 'Accepted alerts that no worker has dealt with yet.',
      labelNames: ['cluster'],
      registers,
      async collect() {
        const waiting = await inbox.waiting().catch(() => []);
        this.reset();
        for (const [cluster, size] of waiting) this.set({ cluster }, size);
      },
    });
    new Gauge({
      name: 'kedge_announcements_waiting',
      help: 'Messages of alerts and watches that Slack has not taken yet.',
      registers,
      async collect() {
        // With Redis down there is no figure, which is not the same as zero.
        await announcements.countDue().then(
          (due) => this.set(due),
          () => this.remove(),
        );
      },
    });
  }
}
