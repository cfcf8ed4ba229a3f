import { setTimeout as sleep } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import { canonicalJson, same } from '../../model/manifest/json.js';
import type { ReleaseName } from '../../model/release/marks.js';
import type { Config } from '../../platform/config/config.js';
import type { WatchSettings } from '../../platform/config/schema.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { checkFailures } from './check-failures.js';
import { checkRollout } from './check-rollout.js';
import { type CheckMemory, DeployCheck, type DeployMessage } from './deploy-check.js';
import { noProgress, noteChange, type RecordChange, type ReleaseProgress, stampOf } from './release-progress.js';
import { watchedSince } from './watch-scope.js';
import type { WatchStart } from './watch-store.js';
import { readWatchedRelease, type WatchedRelease } from './watched-release.js';

export interface FollowerParts {
  config: Config;
  watch: WatchSettings;
  starts: readonly WatchStart[];
  signal: AbortSignal;
  /** Keeps a deploy of hundreds of releases from flooding the API server. */
  inTurn: LimitFunction;
  /** Within what the channel may see. */
  openCluster(): Promise<Cluster>;
  /** Stores all of it or none. */
  commit(progress: ReleaseProgress, messages: readonly DeployMessage[]): Promise<void>;
  report(error: unknown): void;
}

const [FIRST_RETRY_MS, LAST_RETRY_MS] = [500, 15_000];

/** Checks one release, at each change of its records and for as long as its deploy has no verdict. */
export class ReleaseFollower {
  /** Those that are not stored yet. */
  readonly changes: RecordChange[] = [];
  private readonly memory: CheckMemory = { foundAt: new Map() };
  /** Its records as last read. Until they change, only its workloads are read again. */
  private watched: WatchedRelease | undefined;
  private wakeUp = new AbortController();

  constructor(
    private readonly name: ReleaseName,
    private progress: ReleaseProgress,
    private readonly parts: FollowerParts,
  ) {}

  /** Without a change, a list has shown that there may have been one. */
  notify(change?: RecordChange): void {
    if (change) this.changes.push(change);
    this.wakeUp.abort();
  }

  /** It never rejects. `onEnd` is called in the same turn in which it has found nothing left to do. */
  async run(onEnd: () => void): Promise<void> {
    const { signal, inTurn, report } = this.parts;
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted;) {
      let pauseMs: number | undefined;
      try {
        pauseMs = await inTurn(() => this.check());
        retryMs = FIRST_RETRY_MS;
      } catch (error) {
        if (signal.aborted) break;
        report(error);
        this.watched = undefined;
        pauseMs = retryMs;
        retryMs = Math.min(LAST_RETRY_MS, retryMs * 2);
      }
      if (pauseMs === undefined && !this.wakeUp.signal.aborted) break;
      if (!signal.aborted) await sleep(pauseMs, undefined, { signal: this.wakeUp.signal }).catch(() => {});
    }
    onEnd();
  }

  private async check(): Promise<number | undefined> {
    const { config, watch, starts, signal, openCluster, report } = this.parts;
    signal.throwIfAborted();
    if (this.wakeUp.signal.aborted) this.watched = undefined;
    this.wakeUp = new AbortController();
    const changes = [...this.changes];
    const noted = (since: number): ReleaseProgress =>
      changes.reduce((progress, change) => noteChange(progress, change, since), this.progress);

    const isByFlux = noted(0).unfinished.some((each) => each.isByFlux);
    const read = async (): Promise<WatchedRelease | undefined> =>
      readWatchedRelease(await openCluster(), watch.scope, this.name, isByFlux);
    const watched = (this.watched ??= await read());
    if (!watched) {
      await this.keep(noProgress, [], changes.length);
      return undefined;
    }
    const now = Date.now();
    const since = watchedSince(starts, watched.place, now);
    const check = new DeployCheck({ watched, since, now, channel: watch.channel, config }, noted(since), this.memory);
    const pauseMs = await runCheck(check);
    check.problems.forEach(report);
    // If a deploy has begun since the records were read, what it wrote would be blamed on a hand edit of the last one.
    if (check.messages.length > 0) {
      this.watched = await read();
      if (!same(this.watched?.history.map(stampOf), watched.history.map(stampOf))) return this.check();
    }
    await this.keep(check.progress, check.messages, changes.length);
    return pauseMs;
  }

  private async keep(progress: ReleaseProgress, messages: readonly DeployMessage[], changes: number): Promise<void> {
    // A read that was called off looks like one that failed.
    this.parts.signal.throwIfAborted();
    const dated = { ...progress, checkedAt: this.progress.checkedAt };
    if (messages.length > 0 || canonicalJson(dated) !== canonicalJson(this.progress)) {
      dated.checkedAt = Date.now();
      await this.parts.commit(dated, messages);
    }
    this.progress = dated;
    this.changes.splice(0, changes);
  }
}

/** It gives the pause before the next check, or undefined if only a change of the records calls for one. */
async function runCheck(check: DeployCheck): Promise<number | undefined> {
  const { watched, channel } = check.subject;
  // The config may have moved the watch, and a thread cannot follow.
  if (check.progress.announced?.channel !== channel) check.update({ announced: undefined });
  const pauseMs = (await checkFailures(check)) ?? (await checkRollout(check));
  const known = watched.history.filter(({ status }) => status !== 'superseded').map(stampOf);
  check.update({ known, isFollowed: pauseMs !== undefined });
  return pauseMs;
}
