import { Counter, Gauge, type Registry } from 'prom-client';

export interface WatchLabels {
  watch: string;
  cluster: string;
}

/** What a watch that this process holds says of itself. */
export interface WatchStatus {
  /** By storage driver. */
  isUp(): Record<string, boolean>;
  followed(): number;
}

/** Only the process that holds a watch has its gauges. */
export class WatchMetrics {
  readonly held = new Map<WatchLabels, WatchStatus>();
  readonly errors: Counter<keyof WatchLabels | 'code'>;
  readonly expiries: Counter<keyof WatchLabels>;
  readonly announcements: Counter<keyof WatchLabels | 'kind'>;

  constructor(registry: Registry) {
    const { held } = this;
    const registers = [registry];
    new Gauge({
      name: 'kedge_watch_up',
      help: "1 while a watch receives the changes of Helm's records, by storage driver.",
      labelNames: ['watch', 'cluster', 'driver'],
      registers,
      collect() {
        this.reset();
        for (const [labels, status] of held)
          for (const [driver, isUp] of Object.entries(status.isUp())) this.set({ ...labels, driver }, Number(isUp));
      },
    });
    new Gauge({
      name: 'kedge_watch_followed_releases',
      help: 'Releases whose deploy a watch is checking now.',
      labelNames: ['watch', 'cluster'],
      registers,
      collect() {
        this.reset();
        for (const [labels, status] of held) this.set(labels, status.followed());
      },
    });
    this.errors = new Counter({
      name: 'kedge_watch_errors_total',
      help: 'Failures of a watch to connect, or to check a deploy, by error code.',
      labelNames: ['watch', 'cluster', 'code'],
      registers,
    });
    this.expiries = new Counter({
      name: 'kedge_watch_expiries_total',
      help: 'Times that the API server no longer had the changes that a watch asked for, so that it listed the records.',
      labelNames: ['watch', 'cluster'],
      registers,
    });
    this.announcements = new Counter({
      name: 'kedge_watch_announcements_total',
      help: 'Messages that a watch has stored for posting, by kind.',
      labelNames: ['watch', 'cluster', 'kind'],
      registers,
    });
  }
}
