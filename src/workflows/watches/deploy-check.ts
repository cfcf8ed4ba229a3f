import { isRollback } from '../../analysis/explain/history/chart-history.js';
import { MINUTE_MS } from '../../analysis/health/health.js';
import { quoteMessage } from '../../analysis/health/quote.js';
import { remember } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { Masker } from '../../model/masking/masker.js';
import type { Block } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import { isPending, type RecordRef } from '../../sources/helm/record-ref.js';
import { errorOf, hasFailed } from '../../sources/helm/recorded-error.js';
import type { Release } from '../../sources/helm/release.js';
import { maskerFor, type ParsedRevision } from '../../sources/helm/revision.js';
import {
  badRolloutView,
  describeSymptoms,
  failedDeployView,
  lastSymptomsView,
  pastErrorView,
  recoveryView,
  retryView,
} from './deploy-views.js';
import { explainDeploy } from './explain-deploy.js';
import { announcementDelay, type FailedDeploy, failureCandidates, relationTo } from './failed-deploys.js';
import { judgeDeploy, type RolloutClocks } from './judge-rollout.js';
import { readRollout, type Rollout } from './read-rollout.js';
import { noteChange, type ReleaseProgress, stampOf, unjudgedIn } from './release-progress.js';
import { isRestored, readRevision, retryDigestOf, type WatchedRelease } from './watched-release.js';

export interface DeployMessage {
  kind: 'failed' | 'failing' | 'stalled' | 'retry' | 'recovered';
  key: string;
  replyTo?: string;
  view: Block[];
}

/** What checks of one release remember between them. It is lost at a restart, which only makes them wait anew. */
export interface CheckMemory {
  /** When each record was first seen with its status, by its stamp. */
  foundAt: Map<string, number>;
  /** Of the newest record as it is now. */
  rollout?: { version: string; clocks: RolloutClocks; masker: Masker };
}

export interface CheckSubject {
  watched: WatchedRelease;
  /** From when its deploys are news. */
  since: number;
  now: number;
  channel: string;
  config: Config;
}

/** A rollout across many nodes can take hours. */
const LONGEST_ROLLOUT_MS = 120 * MINUTE_MS;
/** How long pods that were announced are checked for a recovery. After that, only a new revision starts it again. */
const RECOVERY_MS = 15 * MINUTE_MS;
/** How long pods must stay ready to have recovered. Those that were seen to fail may only be between two crashes. */
const [READY_AFTER_DEPLOY_MS, READY_AFTER_FAILURE_MS] = [15_000, 2 * MINUTE_MS];
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [1000, 15_000];
const HANDLED_KEPT = 50;

/** One check of one release. It only reads: its caller stores `progress` and `messages` together, or neither. */
export class DeployCheck {
  readonly messages: DeployMessage[] = [];
  /** What could not be read, and will not be readable at a second try. */
  readonly problems: KedgeError[] = [];

  constructor(
    private readonly subject: CheckSubject,
    public progress: ReleaseProgress,
    private readonly memory: CheckMemory,
  ) {}

  /** It gives the pause before the next check, or undefined if only a change of the records calls for one. */
  async run(): Promise<number | undefined> {
    const { watched, channel } = this.subject;
    const { history } = watched;
    // The config may have moved the watch, and a thread cannot follow.
    if (this.progress.announced?.channel !== channel) this.update({ announced: undefined });
    const pauseMs = (await this.checkFailures()) ?? (await this.checkRollout());
    const known = history.filter(({ status }) => status !== 'superseded').map(stampOf);
    this.update({ known, isFollowed: pauseMs !== undefined });
    return pauseMs;
  }

  private async checkFailures(): Promise<number | undefined> {
    const { watched, since } = this.subject;
    for (const deploy of failureCandidates(watched.history, this.progress, since)) {
      const leftMs = announcementDelay(deploy, watched.history) - this.ageOf({ uid: deploy.uid, status: 'ended' });
      if (leftMs > 0) return leftMs;
      await this.handleFailure(deploy);
    }
    // What is left of the others has finished well.
    const isOpen = (uid: string): boolean => watched.history.some((ref) => ref.uid === uid && isPending(ref.status));
    this.update({ unfinished: this.progress.unfinished.filter(({ uid }) => isOpen(uid)) });
    return undefined;
  }

  private async handleFailure(deploy: FailedDeploy): Promise<void> {
    const { watched } = this.subject;
    const { uid, number, ref, seen } = deploy;
    const release = watched.named?.recorded;
    const read = ref && (await readRevision(release!.cluster, ref));
    const parsed = read instanceof KedgeError ? undefined : read;
    this.update({ handled: [...this.progress.handled, uid].slice(-HANDLED_KEPT) });
    if (ref?.status === 'superseded' && seen?.status !== 'failed' && !(parsed && hasFailed(parsed.revision))) return;
    if (ref) this.markJudged(ref);
    if (parsed && (parsed.revision.runId || isRestored(parsed.revision))) return;

    // Flux can install, fail and uninstall before its record is read.
    const unread = seen?.retryDigest ?? (seen?.isByFlux ? (this.progress.announced?.retryDigest ?? 'flux') : undefined);
    const retryDigest = parsed ? retryDigestOf(release!, parsed.revision) : unread;
    await this.announce('failed', { uid, number, retryDigest }, async () => [
      ...failedDeployView(watched.address, deploy, watched.history),
      ...(await this.explainFailure(deploy, parsed)),
    ]);
  }

  private async explainFailure(deploy: FailedDeploy, parsed: ParsedRevision | undefined): Promise<Block[]> {
    const { watched, config } = this.subject;
    const { address, named, history } = watched;
    const [previous, newest] = [history.at(-2), history.at(-1)];
    // Of a release without a record, only a HelmRelease is left.
    if (named && deploy.ref === newest) return explainDeploy(named, config, {});
    if (!parsed) return [...lastSymptomsView(deploy), ...pastErrorView(address, undefined)];

    const { cluster } = named!;
    const next = deploy.ref === previous && previous?.status === 'failed' && (await readRevision(cluster, newest!));
    const isUndone =
      next &&
      !(next instanceof KedgeError) &&
      newest?.status === 'deployed' &&
      next.revision.description.startsWith('Rollback to ');
    if (isUndone) {
      const explanation = await explainDeploy(named!, config, { pastedError: parsed.revision.description });
      return [...lastSymptomsView(deploy), ...explanation];
    }
    // An error can quote the old value of a field as well as the new one.
    const masker = await this.maskerOf(named!.recorded!, history.slice(Math.max(0, history.indexOf(deploy.ref!) - 1)));
    return [...lastSymptomsView(deploy), ...pastErrorView(address, quoteMessage(masker, errorOf(parsed.revision)))];
  }

  private async checkRollout(): Promise<number | undefined> {
    const { watched, since, now } = this.subject;
    const release = watched.named?.recorded;
    if (!release || !(release.newest.status === 'deployed' || isPending(release.newest.status))) return undefined;
    const ref = release.newest;
    if (this.isJudged(ref) && !this.awaitsRecovery(ref)) return undefined;

    const first = unjudgedIn(watched.history, this.progress, since)[0] ?? ref;
    const newest = await readRevision(release.cluster, ref);
    if (newest instanceof KedgeError) {
      this.problems.push(newest);
      return void this.markJudged(ref);
    }
    const ageMs = this.ageOf(ref);
    // A run checks its own pods, and reports them.
    if (newest.revision.runId || ageMs > LONGEST_ROLLOUT_MS) this.markJudged(ref);
    const isOpen = (): boolean => !this.isJudged(ref) || this.awaitsRecovery(ref);
    if (isOpen()) await this.followRollout(release, newest, first);
    const pauseMs = Math.min(ageMs, now - ref.createdAt) / 20;
    return isOpen() ? Math.min(LONGEST_PAUSE_MS, Math.max(SHORTEST_PAUSE_MS, pauseMs)) : undefined;
  }

  private isJudged(ref: RecordRef): boolean {
    return !unjudgedIn(this.subject.watched.history, this.progress, this.subject.since).includes(ref);
  }

  private markJudged(ref: RecordRef): void {
    if (!this.isJudged(ref)) this.update({ judged: { number: ref.number, createdAt: ref.createdAt } });
  }

  private awaitsRecovery(ref: RecordRef): boolean {
    const { announced } = this.progress;
    if (!announced || announced.hasRecovered || ref.status !== 'deployed') return false;
    // Deleting a bad revision's record makes an older one the newest, and mends nothing.
    if (ref.number < announced.number && ref.createdAt < announced.at - 1000) return false;
    return Math.min(this.ageOf(ref), this.subject.now - announced.at) < RECOVERY_MS;
  }

  private async followRollout(release: Release, newest: ParsedRevision, first: RecordRef): Promise<void> {
    const { watched, since, now, config } = this.subject;
    const { newest: ref, history } = release;
    const version = `${ref.uid}/${ref.resourceVersion}`;
    // Helm writes its record at each hook, which shows that it is alive.
    if (this.memory.rollout?.version !== version) {
      const masker = await this.maskerOf(release, history.slice(Math.max(0, history.indexOf(first) - 1)));
      this.memory.rollout = { version, clocks: { starting: this.memory.rollout?.clocks.starting }, masker };
    }
    const followed = this.memory.rollout;
    const before = await this.lastInEffect(release, first);
    const rollout = await readRollout({ release, newest, before, masker: followed.masker }, new Date(now));
    const times = { now, began: first.createdAt, newestBegan: ref.createdAt, isPending: isPending(ref.status) };
    const verdict = judgeDeploy(rollout, times, followed.clocks);
    followed.clocks = verdict.clocks;
    this.problems.push(...rollout.unread);
    const retryDigest = retryDigestOf(release, newest.revision);

    if (times.isPending) {
      const { unfinished } = (this.progress = noteChange(this.progress, { ref, isDeleted: false }, since));
      const facts = {
        retryDigest,
        ...(verdict.symptoms.length > 0 && { symptoms: describeSymptoms(verdict.symptoms) }),
      };
      this.update({ unfinished: unfinished.map((each) => (each.uid === ref.uid ? { ...each, ...facts } : each)) });
    }
    if (verdict.state !== 'under-way' && !this.isJudged(ref)) {
      this.markJudged(ref);
      const { state } = verdict;
      const isHelmWaiting = state === 'failing' && !verdict.symptoms.some(({ workload }) => workload.isHook);
      if (state !== 'good') {
        return this.announce(state, { ...ref, retryDigest }, async () => [
          ...badRolloutView(watched.address, ref, verdict, now),
          ...(await explainDeploy(watched.named!, config, { isHelmWaiting })),
        ]);
      }
    }
    if (this.awaitsRecovery(ref)) this.checkRecovery(newest, rollout, verdict.clocks);
  }

  private checkRecovery({ revision }: ParsedRevision, { workloads }: Rollout, { allReady }: RolloutClocks): void {
    const { watched, now } = this.subject;
    const { announced } = this.progress;
    if (!announced || allReady === undefined) return;
    const steadyMs = announced.uid === revision.ref.uid ? READY_AFTER_FAILURE_MS : READY_AFTER_DEPLOY_MS;
    if (workloads.length > 0 && now - allReady < steadyMs) return;
    const wentBack = isRollback(revision);
    // A controller that has rolled back will try again, and roll back again.
    this.update({ announced: { ...announced, hasRecovered: true, ...(!wentBack && { retryDigest: undefined }) } });
    this.messages.push({
      kind: 'recovered',
      key: `${announced.key}:${wentBack ? 'rolled-back' : 'recovered'}`,
      replyTo: announced.key,
      view: recoveryView(watched.address, revision.ref, wentBack, workloads),
    });
  }

  /** A deploy has one message in the channel. What becomes of it afterwards goes in that message's thread. */
  private async announce(
    kind: DeployMessage['kind'],
    { uid, number, retryDigest }: { uid: string; number: number; retryDigest: string | undefined },
    draw: () => Promise<Block[]>,
  ): Promise<void> {
    const { channel, now } = this.subject;
    const { announced } = this.progress;
    const relation = relationTo(announced, { uid, retryDigest }, now);
    if (!announced || relation === 'new') {
      // Without the watch's name, so that two watches of one release post once in a channel.
      const key = `watch:${channel}:${uid}`;
      this.update({ announced: { key, channel, uid, number, at: now, retryDigest } });
      return void this.messages.push({ kind, key, view: await draw() });
    }
    this.update({ announced: { ...announced, at: now, hasRecovered: false } });
    const reply =
      relation === 'same' ? { kind, view: await draw() } : { kind: 'retry' as const, view: retryView(number) };
    this.messages.push({ ...reply, key: `${announced.key}:${reply.kind}`, replyTo: announced.key });
  }

  private async lastInEffect({ cluster, history }: Release, first: RecordRef): Promise<ParsedRevision | undefined> {
    const earlier = history
      .slice(0, history.indexOf(first))
      .filter(({ status }) => ['deployed', 'superseded'].includes(status));
    for (const ref of earlier.toReversed()) {
      const parsed = await readRevision(cluster, ref);
      if (parsed instanceof KedgeError) return undefined;
      if (!hasFailed(parsed.revision)) return parsed;
    }
    return undefined;
  }

  private async maskerOf({ cluster }: Release, refs: readonly RecordRef[]): Promise<Masker> {
    const masker = new Masker(cluster.access);
    for (const ref of refs) {
      const parsed = await readRevision(cluster, ref);
      if (!(parsed instanceof KedgeError)) await attempt(maskerFor([parsed.revision], masker));
    }
    await masker.settle();
    return masker;
  }

  private ageOf(record: Pick<RecordRef, 'uid' | 'status'>): number {
    const { now } = this.subject;
    return now - remember(this.memory.foundAt, stampOf(record), () => now);
  }

  private update(changes: Partial<ReleaseProgress>): void {
    this.progress = { ...this.progress, ...changes };
  }
}
