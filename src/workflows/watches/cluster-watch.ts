import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { describeError, KedgeError } from '../../base/errors.js';
import { Tasks } from '../../base/tasks.js';
import type { ReleaseName } from '../../model/release/marks.js';
import type { Config } from '../../platform/config/config.js';
import type { WatchSettings } from '../../platform/config/schema.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Database } from '../../platform/redis/database.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import type { Policy } from '../access/policy.js';
import type { AnnouncementStore } from '../announcements/announcement-store.js';
import type { DeployMessage } from './deploy-check.js';
import { RecordStreams } from './record-streams.js';
import { ReleaseFollower } from './release-follower.js';
import { isNews, noProgress, type RecordChange, type ReleaseProgress } from './release-progress.js';
import type { WatchLabels, WatchMetrics } from './watch-metrics.js';
import { mayBeInScope, watchedSince } from './watch-scope.js';
import { NEWS_MS, type StoredWatch, type WatchStore } from './watch-store.js';

export interface ClusterWatchParts {
  config: Config;
  policy: Pick<Policy, 'readableFleet'>;
  database: Database;
  announcements: AnnouncementStore;
  metrics: WatchMetrics;
  log: Logger;
  watch: WatchSettings;
  cluster: string;
  store: WatchStore;
}

const CHECKS_AT_ONCE = 4;
const CHECKPOINT_MS = 2000;
/** A failure that lasts is logged again after this long. */
const LOG_AGAIN_MS = 600_000;

/** One watch on one cluster, in the process that holds its lock. */
export class ClusterWatch {
  private readonly labels: WatchLabels;
  private readonly log: Logger;
  private readonly tasks: Tasks;
  private readonly streams: RecordStreams;
  private readonly followers = new Map<string, ReleaseFollower>();
  private readonly inTurn = pLimit(CHECKS_AT_ONCE);
  private readonly logged = new LRUCache<string, true>({ max: 1000, ttl: LOG_AGAIN_MS });

  constructor(
    private readonly parts: ClusterWatchParts,
    private readonly stored: StoredWatch,
  ) {
    const { watch, cluster, metrics } = parts;
    this.labels = { watch: watch.name, cluster };
    this.log = parts.log.child(this.labels);
    this.tasks = new Tasks(this.log);
    setMaxListeners(0, this.tasks.stopSignal);
    this.streams = new RecordStreams(
      {
        scope: watch.scope,
        signal: this.tasks.stopSignal,
        openCluster: () => this.openCluster(),
        onListed: (ref) => this.onRecord(ref),
        onChange: (change) => this.onRecord(change.ref, change),
        onConnected: (stream) => this.log.info({ stream }, 'Watching'),
        onExpired: () => metrics.expiries.inc(this.labels),
        onFailure: (error, stream) => this.report('Could not watch', error, { stream }),
      },
      stored.versions,
    );
  }

  /** Until `ended` resolves. */
  async run(ended: Promise<unknown>): Promise<void> {
    const { metrics } = this.parts;
    for (const reason of this.stored.problems) this.log.warn({ reason }, 'A watch skipped what it had stored');
    metrics.held.set(this.labels, { isUp: () => this.streams.isUp(), followed: () => this.followers.size });
    for (const [label, { isFollowed }] of this.stored.releases) {
      const [namespace = '', name = ''] = label.split('/');
      if (isFollowed) this.follow({ namespace, name });
    }
    void this.tasks.track(this.streams.run());
    this.tasks.repeat('store where a watch has got to', CHECKPOINT_MS, () => this.checkpoint());
    await ended;
    metrics.held.delete(this.labels);
    const finished = this.tasks.finish();
    for (const follower of this.followers.values()) follower.notify();
    await finished;
  }

  private async openCluster(): Promise<Cluster> {
    const { policy, watch, cluster } = this.parts;
    const fleet = await policy.readableFleet(watch.channel);
    return (await fleet.member(cluster).open()).with({ readOnly: true, signal: this.tasks.stopSignal });
  }

  private onRecord(ref: RecordRef, change?: RecordChange): void {
    if (!mayBeInScope(this.parts.watch.scope, ref)) return;
    const progress = this.stored.releases.get(`${ref.namespace}/${ref.release}`) ?? noProgress;
    if (change || isNews(progress, ref, watchedSince(this.stored.starts, undefined, Date.now())))
      this.follow({ namespace: ref.namespace, name: ref.release }, change);
  }

  private follow(name: ReleaseName, change?: RecordChange): void {
    const { config, watch } = this.parts;
    const label = `${name.namespace}/${name.name}`;
    const signal = this.tasks.stopSignal;
    if (signal.aborted) return;
    if (this.followers.has(label)) return this.followers.get(label)!.notify(change);
    const follower = new ReleaseFollower(name, this.stored.releases.get(label) ?? noProgress, {
      config,
      watch,
      signal,
      starts: this.stored.starts,
      inTurn: this.inTurn,
      openCluster: () => this.openCluster(),
      commit: (progress, messages) => this.commit(label, progress, messages),
      report: (error) => this.report('Could not check a deploy', error, { release: label }),
    });
    this.followers.set(label, follower);
    follower.notify(change);
    void this.tasks.track(follower.run(() => this.followers.delete(label)));
  }

  private async commit(label: string, progress: ReleaseProgress, messages: readonly DeployMessage[]): Promise<void> {
    const { database, announcements, store, metrics, watch } = this.parts;
    const areNew = await database.transact((writes) => {
      for (const { kind, ...message } of messages)
        announcements.put(writes, { ...message, channel: watch.channel }, 'once');
      store.put(writes, label, progress);
    });
    this.stored.releases.set(label, progress);
    for (const { kind } of messages.filter((_, index) => areNew[index] === 1)) {
      metrics.announcements.inc({ ...this.labels, kind });
      this.log.info({ release: label, kind }, 'Announcing a deploy');
    }
  }

  private async checkpoint(): Promise<void> {
    const { store } = this.parts;
    const { starts, releases } = this.stored;
    // The next process must get again every change that this one has not stored.
    const isBehind = [...this.followers.values()].some(({ changes }) => changes.length > 0);
    await store.checkpoint(starts, isBehind ? {} : { ...this.streams.versions });
    const old = [...releases].flatMap(([label, { checkedAt }]) =>
      Date.now() - checkedAt > 2 * NEWS_MS && !this.followers.has(label) ? label : [],
    );
    for (const label of old) releases.delete(label);
    await store.forget(old);
  }

  private report(what: string, error: unknown, facts: object): void {
    const isKnown = error instanceof KedgeError;
    this.parts.metrics.errors.inc({ ...this.labels, code: isKnown ? error.code : 'internal' });
    const entry = { ...facts, channel: this.parts.watch.channel, reason: describeError(error) };
    const key = JSON.stringify(entry);
    if (this.logged.has(key)) return;
    this.logged.set(key, true);
    if (isKnown) this.log.warn(entry, what);
    else this.log.error({ ...entry, err: error }, what);
  }
}
