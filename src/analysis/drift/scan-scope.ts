import { attempt, KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { manifestOfApplication, withSyncedBody } from '../../sources/argocd/synced-objects.js';
import { LiveReader } from '../../sources/helm/live-objects.js';
import { unconfirmedNamespace } from '../../sources/helm/placement.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import { type Release, stateOf } from '../../sources/helm/release.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';
import { type ParsedRevision, parseRevision } from '../../sources/helm/revision.js';
import { loadRevision, type Revisions } from '../../sources/helm/revision-store.js';
import { scanRevisions } from '../../sources/helm/scan-revisions.js';
import { applicationOf } from '../../sources/releases/reconcilers.js';
import type { Scope } from '../../sources/releases/scope.js';
import { Autoscalers } from './autoscalers.js';
import { inBatches } from './batches.js';
import { failedWritesOf } from './failed-writes.js';
import { readIfRedeployed } from './redeployed.js';
import { RunWriters } from './run-writers.js';
import { type AnyScan, judgeDeclared, judgeRelease, noBaseline, type ReleaseScan, type ScanOptions } from './scan.js';

export interface ScannedRelease {
  scan: ReleaseScan;
  /** Those that were asked for, the baseline among them. */
  revisions: Revisions;
}

/** What an object of an Application is taken to weigh, since only its name is known before it is read. */
const BYTES_PER_OBJECT = 20_000;

/** The first releases show which kinds are worth a list. */
const SAMPLE = 6;

/** One that is uninstalled counts only if it was named. */
export function releasesToScan({ releases, single }: Scope): Release[] {
  return releases.filter(({ isUninstalled }) => single || !isUninstalled);
}

/** The scope's Helm releases, a batch at a time. Keep only what was concluded of each. Needs only get and list. */
export async function* scanRecorded(
  scope: Scope,
  options: ScanOptions,
  recordsOf: (release: ReleaseState) => RecordRef[] = ({ baseline }) => (baseline ? [baseline] : []),
): AsyncGenerator<ScannedRelease[]> {
  const { cluster } = scope;
  const clusterWide = scope.namespace === undefined;
  const releases = releasesToScan(scope);
  if (releases.length === 0) return;
  cluster.discovery.preload(cluster.signal);
  const reader = new LiveReader(cluster, { clusterWide });
  const autoscalers = new Autoscalers(cluster, clusterWide);
  const writers = new RunWriters(cluster);

  const loading = withBaselines(scanRevisions(cluster, releases, { recordsOf, clusterWide }), reader);
  for await (const batch of inBatches(loading, ({ revisions }) => memoryOf(revisions))) {
    const manifests = batch.map(({ release, objects }) => ({ home: release.namespace, objects }));
    const lives = await reader.read(manifests, batch.length < releases.length);

    const scanned: ScannedRelease[] = [];
    for (const [index, { release, revisions, baseline }] of batch.entries()) {
      const reads = { autoscalers, failedWrites: failedWritesOf(release, (ref) => loadRevision(cluster, ref)) };
      const scan = await judgeRelease(stateOf(release), baseline, lives[index]!, reads, {
        ...options,
        reader: cluster.access,
      });
      const current = scope.listedAt && (await attempt(readIfRedeployed(release, scan, scope.listedAt)));
      if (Array.isArray(current)) {
        const again = { ...scope, releases: current, listedAt: undefined };
        for await (const rescanned of scanRecorded(again, options, recordsOf)) scanned.push(...rescanned);
      } else scanned.push({ scan: await writers.nameIn(scan, reads.failedWrites), revisions });
    }
    yield scanned;
  }
}

/** The scope's releases that have no Helm record, a batch at a time. */
export async function* scanDeclared(
  { cluster, namespace, declared }: Pick<Scope, 'cluster' | 'namespace' | 'declared'>,
  options: ScanOptions,
): AsyncGenerator<AnyScan[]> {
  const clusterWide = namespace === undefined;
  const reader = new LiveReader(cluster, { clusterWide, byHelm: false });
  const autoscalers = new Autoscalers(cluster, clusterWide);
  const writers = new RunWriters(cluster);
  const all = declared.map((release) => ({ release, ...manifestOfApplication(applicationOf(release) ?? {}) }));
  for await (const batch of inBatches(all, ({ objects }) => objects.length * BYTES_PER_OBJECT)) {
    const lives = await reader.read(batch, batch.length < all.length);
    const scans: AnyScan[] = [];
    for (const [index, { release }] of batch.entries()) {
      const objects = lives[index]!.map(withSyncedBody);
      const scan = await judgeDeclared(release, objects, autoscalers, { ...options, reader: cluster.access });
      scans.push(await writers.nameIn(scan, async () => []));
    }
    yield scans;
  }
}

/** Both kinds, one release at a time. */
export async function* scanScope(scope: Scope, options: ScanOptions): AsyncGenerator<AnyScan> {
  for await (const batch of scanRecorded(scope, options)) yield* batch.map(({ scan }) => scan);
  for await (const batch of scanDeclared(scope, options)) yield* batch;
}

interface LoadedRelease {
  release: Release;
  revisions: Revisions;
}

async function* withBaselines(
  loading: AsyncIterable<LoadedRelease>,
  reader: LiveReader,
): AsyncGenerator<LoadedRelease & { baseline: ParsedRevision | KedgeError; objects: ManifestObject[] }> {
  let sample: ManifestObject[][] | undefined = [];
  for await (const { release, revisions } of loading) {
    await yieldToEventLoop();
    const parsed = await parseRevision(release.baseline ? revisions.get(release.baseline)! : noBaseline(release));
    const baseline = parsed instanceof KedgeError ? parsed : (unconfirmedNamespace(release, parsed) ?? parsed);
    const objects = baseline instanceof KedgeError ? [] : baseline.objects;
    if (sample?.push(objects) === SAMPLE) {
      void reader.anticipate(sample.flat());
      sample = undefined;
    }
    yield { release, revisions, baseline, objects };
  }
}

function memoryOf(revisions: Revisions): number {
  const sizes = [...revisions.values()].map((each) => (each instanceof KedgeError ? 0 : each.memoryBytes));
  return sizes.reduce((sum, size) => sum + size, 0);
}
