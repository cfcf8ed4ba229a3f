import { attempt, KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import { Masker } from '../../model/masking/masker.js';
import type { IgnoreRule } from '../../platform/config/schema.js';
import { type LiveObject, readLiveObjects } from '../../sources/helm/live-objects.js';
import { stateOf } from '../../sources/helm/release.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';
import { maskerFor, type ParsedRevision, parseRevision, type Revision } from '../../sources/helm/revision.js';
import { loadRevision, loadRevisions } from '../../sources/helm/revision-store.js';
import type { Scope } from '../../sources/releases/scope.js';
import { Autoscalers } from './autoscalers.js';
import type { DriftContext } from './evidence.js';
import { failedWritesOf } from './failed-writes.js';
import { ignoreReason } from './ignore-rules.js';
import { type Drift, judgeObject } from './judge.js';

/** A release's baseline held against its live objects. Nothing in it is masked yet, and nothing in it reads the cluster. */
export interface ReleaseScan {
  release: ReleaseState;
  /** Undefined when there is none, or it cannot be read. */
  baseline: Revision | undefined;
  objects: LiveObject[];
  drift: Drift[];
  /** Without `includeHarmless`, only what a rule or its writer excuses. */
  ignored: Drift[];
  unreadable: { object: ObjectRef | undefined; problem: KedgeError }[];
  masker: Masker;
}

export interface ScanOptions {
  ignore: readonly IgnoreRule[];
  includeHarmless?: boolean;
}

/** Needs only get and list. */
export async function scanDrift(scope: Scope, options: ScanOptions): Promise<ReleaseScan[]> {
  const { cluster } = scope;
  const clusterWide = scope.namespace === undefined;
  const releases = scope.releases.filter((release) => scope.single || !release.isUninstalled);
  const revisions = await loadRevisions(
    cluster,
    releases.flatMap(({ baseline }) => baseline ?? []),
    clusterWide,
  );

  const baselines: (ParsedRevision | KedgeError)[] = [];
  for (const release of releases) {
    await yieldToEventLoop();
    baselines.push(await parseRevision(release.baseline ? revisions.get(release.baseline)! : noBaseline(release)));
  }
  const manifests = baselines.map((baseline, index) => ({
    home: releases[index]!.namespace,
    objects: baseline instanceof KedgeError ? [] : baseline.objects,
  }));
  const lives = await readLiveObjects(cluster, manifests, clusterWide);

  const autoscalers = new Autoscalers(cluster, clusterWide);
  const scans: ReleaseScan[] = [];
  for (const [index, release] of releases.entries()) {
    const reads = { autoscalers, failedWrites: failedWritesOf(release, (ref) => loadRevision(cluster, ref)) };
    scans.push(await judgeRelease(stateOf(release), baselines[index]!, lives[index]!, reads, options));
  }
  return scans;
}

export function noBaseline({ label, newest }: ReleaseState): KedgeError {
  const problem = `${label} has no deployed revision to compare with: revision ${newest.number} is ${newest.status}.`;
  return new KedgeError('not-found', problem, { hint: 'Run explain on the release.' });
}

/** It reads nothing but what it asks of `reads`. */
export async function judgeRelease(
  release: ReleaseState,
  recorded: ParsedRevision | KedgeError,
  objects: LiveObject[],
  reads: Pick<DriftContext, 'autoscalers' | 'failedWrites'>,
  options: ScanOptions,
): Promise<ReleaseScan> {
  const scan: ReleaseScan = {
    release,
    baseline: undefined,
    objects,
    drift: [],
    ignored: [],
    unreadable: [],
    masker: new Masker(),
  };
  if (recorded instanceof KedgeError) return { ...scan, unreadable: [{ object: undefined, problem: recorded }] };
  const baseline = (scan.baseline = recorded.revision);
  await attempt(maskerFor([baseline], scan.masker));
  scan.masker.learnObjects(objects.map(({ live }) => live));
  const { includeHarmless } = options;
  const context = {
    release,
    neighbours: objects,
    applyMethod: baseline.applyMethod,
    deployedAt: release.newest.modifiedAt,
    ...reads,
    includeHarmless,
  };
  for (const object of objects) {
    await yieldToEventLoop();
    if (object.problem) {
      scan.unreadable.push({ object: object.ref, problem: object.problem });
      continue;
    }
    for (const drift of await judgeObject(object, context)) {
      const bodies = [object.live, object.recorded.body];
      drift.ignored ??= ignoreReason(options.ignore, {
        release,
        object: object.ref,
        path: drift.path,
        manager: drift.by,
        bodies,
      });
      if (drift.ignored) scan.ignored.push(drift);
      else if (drift.undecided) scan.unreadable.push({ object: object.ref, problem: drift.undecided });
      else scan.drift.push(drift);
    }
  }
  // Showing the drift will need it, and cannot pause.
  if (scan.drift.length > 0) await scan.masker.settle();
  return scan;
}
