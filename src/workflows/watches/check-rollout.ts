import { MINUTE_MS } from '../../analysis/health/health.js';
import { KedgeError } from '../../base/errors.js';
import { isPending, type RecordRef } from '../../sources/helm/record-ref.js';
import { hasFailed } from '../../sources/helm/recorded-error.js';
import type { Release } from '../../sources/helm/release.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import type { DeployCheck } from './deploy-check.js';
import { announceDeploy, awaitsRecovery, checkRecovery } from './deploy-thread.js';
import { badRolloutView, describeSymptoms } from './deploy-views.js';
import { explainDeploy } from './explain-deploy.js';
import { judgeDeploy } from './judge-rollout.js';
import { readRollout } from './read-rollout.js';
import { noteChange, unjudgedIn } from './release-progress.js';
import { maskerSince, readRevision, retryDigestOf } from './watched-release.js';

/** A rollout across many nodes can take hours. */
const LONGEST_ROLLOUT_MS = 120 * MINUTE_MS;
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [1000, 15_000];

/** Looks once at the newest revision's pods. It gives the pause before the next look, if one is called for. */
export async function checkRollout(check: DeployCheck): Promise<number | undefined> {
  const { watched, since, now } = check.subject;
  const release = watched.named?.recorded;
  if (!release || !(release.newest.status === 'deployed' || isPending(release.newest.status))) return undefined;
  const ref = release.newest;
  if (check.isJudged(ref) && !awaitsRecovery(check, ref)) return undefined;

  const first = unjudgedIn(watched.history, check.progress, since)[0] ?? ref;
  const newest = await readRevision(release.cluster, ref);
  if (newest instanceof KedgeError) {
    check.problems.push(newest);
    return void check.markJudged(ref);
  }
  const ageMs = check.ageOf(ref);
  // A run checks its own pods, and reports them.
  if (newest.revision.runId || ageMs > LONGEST_ROLLOUT_MS) check.markJudged(ref);
  const isOpen = (): boolean => !check.isJudged(ref) || awaitsRecovery(check, ref);
  if (isOpen()) await followRollout(check, release, newest, first);
  const pauseMs = Math.min(ageMs, now - ref.createdAt) / 20;
  return isOpen() ? Math.min(LONGEST_PAUSE_MS, Math.max(SHORTEST_PAUSE_MS, pauseMs)) : undefined;
}

async function followRollout(
  check: DeployCheck,
  release: Release,
  newest: ParsedRevision,
  first: RecordRef,
): Promise<void> {
  const { watched, since, now } = check.subject;
  const ref = release.newest;
  const version = `${ref.uid}/${ref.resourceVersion}`;
  // Helm writes its record at each hook, which shows that it is alive.
  if (check.memory.rollout?.version !== version) {
    const masker = await maskerSince(release, first);
    check.memory.rollout = { version, clocks: { starting: check.memory.rollout?.clocks.starting }, masker };
  }
  const followed = check.memory.rollout;
  const before = await lastInEffect(release, first);
  const rollout = await readRollout({ release, newest, before, masker: followed.masker }, new Date(now));
  const times = { now, began: first.createdAt, newestBegan: ref.createdAt, isPending: isPending(ref.status) };
  const verdict = judgeDeploy(rollout, times, followed.clocks);
  followed.clocks = verdict.clocks;
  check.problems.push(...rollout.unread);
  const retryDigest = retryDigestOf(release, newest.revision);

  if (times.isPending) {
    const { unfinished } = (check.progress = noteChange(check.progress, { ref, isDeleted: false }, since));
    const facts = {
      retryDigest,
      ...(verdict.symptoms.length > 0 && { symptoms: describeSymptoms(verdict.symptoms) }),
    };
    check.update({ unfinished: unfinished.map((each) => (each.uid === ref.uid ? { ...each, ...facts } : each)) });
  }
  if (verdict.state !== 'under-way' && !check.isJudged(ref)) {
    const { state } = verdict;
    check.markJudged(ref, state === 'stalled');
    const isHelmWaiting = state === 'failing' && !verdict.symptoms.some(({ workload }) => workload.isHook);
    if (state !== 'good') {
      return announceDeploy(check, state, { ...ref, retryDigest }, async () => [
        ...badRolloutView(watched.address, ref, verdict, now),
        ...(await explainDeploy(check, { isHelmWaiting })),
      ]);
    }
  }
  if (awaitsRecovery(check, ref)) checkRecovery(check, newest, rollout, verdict.clocks);
}

async function lastInEffect({ cluster, history }: Release, first: RecordRef): Promise<ParsedRevision | undefined> {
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
