import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { groupBy, unique } from '../../base/collections.js';
import { allInOrder, attempt, KedgeError, messageOf } from '../../base/errors.js';
import { parseScope } from '../../model/finding/report-scope.js';
import type { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/redis/database.js';
import { Announcer } from '../announcements/announcer.js';
import { briefRelease } from '../announcements/brief-release.js';
import { RunStore } from '../runs/run-store.js';
import { AlertStore } from './alert-store.js';
import { threadView, type Aftermath } from './alert-view.js';
import { examineRelease, inTime, summariseBriefing, unexamined, type Examination } from './examine.js';
import { AlertInbox } from './inbox.js';
import { noReleaseView } from './no-release-view.js';
import { matchToFiring } from './same-alert.js';
import { ThreadStore } from './thread-store.js';
import { stillFiring, type AlertThread } from './thread.js';
import { hasFired, TopicUpdate } from './topic-update.js';
import { sortIntoTopics, type HeardAlert, type TopicPolicy } from './topics.js';

const RELEASES_AT_ONCE = 4;

export interface AlertWorkerParts {
  config: Config;
  policy: TopicPolicy;
  database: Database;
  alerts: AlertStore;
  runs: Pick<RunStore, 'get'>;
  announcer: Announcer;
  leaseMs: number;
  log: Logger;
}

/**
 * Turns the inbox into messages. One process at a time works on a cluster. A topic's alerts leave the inbox in the
 * same transaction that stores their messages, so a kill at any point neither loses nor repeats one.
 */
export class AlertWorker {
  private readonly inbox: AlertInbox;
  private readonly threads: ThreadStore;

  constructor(private readonly parts: AlertWorkerParts) {
    this.inbox = new AlertInbox(parts.database);
    this.threads = new ThreadStore(parts.database);
  }

  /** One batch, unless another process is at it. It never rejects. */
  async work(cluster: string): Promise<void> {
    const { database, leaseMs, log } = this.parts;
    await database
      .withLock(`alerts:${cluster}`, leaseMs, (lockLost) => this.workOnBatch(cluster, lockLost))
      .catch((error: unknown) => log.warn({ cluster, reason: messageOf(error) }, 'Could not work on alerts'));
  }

  private async workOnBatch(cluster: string, lockLost: AbortSignal): Promise<void> {
    const { database, alerts, policy, log } = this.parts;
    const { values: received, skipped } = await this.inbox.gathered(cluster);
    for (const { key, reason } of skipped) {
      log.error({ cluster, reason }, 'Dropped an alert that cannot be read');
      await database.transact((writes) => this.inbox.remove(writes, cluster, [key]));
    }
    const stored = await alerts.get(unique(received.map(({ id }) => id)));
    const firing = await alerts.firingIn(unique(received.map(({ series }) => series)));
    for (const alert of firing) stored.set(alert.id, alert);
    const waiting = matchToFiring(received, stored, firing);
    const threads = new Map<string, AlertThread | undefined>();
    for (const alert of stored.values()) {
      if (alert.thread && !threads.has(alert.thread)) threads.set(alert.thread, await this.threads.get(alert.thread));
      // It has outlived its thread, so it gets a new one.
      if (alert.thread && !threads.get(alert.thread)) alert.thread = null;
    }
    const inTurn = pLimit(RELEASES_AT_ONCE);
    await allInOrder(
      [...(await sortIntoTopics(waiting, stored, policy))].map(([topic, heard]) =>
        inTurn(async () => {
          const update = await this.decide(topic, heard, threads);
          lockLost.throwIfAborted();
          await this.commit(cluster, topic, heard, update);
        }),
      ),
    );
  }

  private async decide(
    topic: string,
    heard: readonly HeardAlert[],
    threads: ReadonlyMap<string, AlertThread | undefined>,
  ): Promise<TopicUpdate> {
    const update = new TopicUpdate(topic, Date.now());
    const byThread = groupBy(heard, ({ known }) => threads.get(known?.thread ?? ''));
    for (const [thread, some] of byThread) if (thread) update.follow(thread, some);
    const fresh = byThread.get(undefined);
    if (fresh) {
      const latest = await this.threads.latestOf(topic);
      update.admit(fresh, threads.get(latest?.key ?? '') ?? latest, await this.examine(fresh));
    }
    for (const [thread, ended] of update.ended) update.tellResolved(thread, ended, await this.aftermathOf(thread));
    return update;
  }

  private async examine(fresh: [HeardAlert, ...HeardAlert[]]): Promise<Examination> {
    const { release } = fresh[0];
    if (release && !(release instanceof KedgeError)) return examineRelease(release, this.parts.config);
    return unexamined(noReleaseView(fresh.filter(hasFired)));
  }

  /** Once its last alert has ended. */
  private async aftermathOf({ key, alerts, hasRelease, place, channel }: AlertThread): Promise<Aftermath> {
    if (!hasRelease || stillFiring(alerts).length > 0) return { findings: [], unchecked: [], waiting: [] };
    const briefing = await inTime(briefRelease(this.parts, parseScope(place), channel));
    const runs = await Promise.all((await this.threads.runsOf(key)).map((id) => attempt(this.parts.runs.get(id))));
    return {
      ...summariseBriefing(briefing),
      waiting: runs.flatMap((run) =>
        !(run instanceof KedgeError) && run?.state === 'awaiting-approval' ? run.id : [],
      ),
    };
  }

  private async commit(
    cluster: string,
    topic: string,
    heard: readonly HeardAlert[],
    update: TopicUpdate,
  ): Promise<void> {
    const { database, alerts, announcer } = this.parts;
    await database.transact((writes) => {
      alerts.put(writes, update.alerts, Date.now());
      for (const thread of update.changed) {
        this.threads.put(writes, thread);
        announcer.store.put(writes, { key: thread.key, channel: thread.channel, view: threadView(thread) }, 'replace');
      }
      if (update.opened) this.threads.markLatest(writes, topic, update.opened.key);
      for (const reply of update.replies) announcer.store.put(writes, reply, 'once');
      for (const plan of update.plans) this.threads.wantPlan(writes, plan);
      this.inbox.remove(
        writes,
        cluster,
        heard.flatMap(({ deliveries }) => deliveries.map(({ entry }) => entry)),
      );
    });
  }
}
