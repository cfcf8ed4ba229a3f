import { KedgeError } from '../../base/errors.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { manifestOfApplication, withSyncedBody } from '../../sources/argocd/synced-objects.js';
import { LiveReader } from '../../sources/helm/live-objects.js';
import { unconfirmedNamespace } from '../../sources/helm/placement.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import type { Release } from '../../sources/helm/release.js';
import { type ParsedRevision, parseRevision } from '../../sources/helm/revision.js';
import { scanRevisions } from '../../sources/helm/scan-revisions.js';
import { applicationOf } from '../../sources/releases/reconcilers.js';
import type { Scope } from '../../sources/releases/scope.js';
import { inBatches } from '../drift/batches.js';
import { type PickedRecords, recordsToRead } from './pick-records.js';
import type { ReleaseTraces } from './release-timeline.js';

/** What an object of an Application is taken to weigh before it is read. */
const OBJECT_BYTES = 20_000;

/** The records and live objects of each release, read a batch at a time. Keep only what was concluded of each. */
export async function* readTraces(
  scope: Scope,
  pick: (release: Release) => PickedRecords,
): AsyncGenerator<ReleaseTraces> {
  const { cluster, releases, declared } = scope;
  const clusterWide = scope.namespace === undefined;
  const reader = new LiveReader(cluster, { clusterWide });
  for await (const batch of inBatches(readRecords(scope, pick), ({ bytes }) => bytes)) {
    const manifests = batch.map(({ release, manifest }) => ({ home: release.namespace, objects: manifest }));
    const lives = await reader.read(manifests, batch.length < releases.length);
    for (const [index, { release, revisions }] of batch.entries())
      yield { release, revisions, ...pick(release), objects: lives[index]! };
  }

  const syncedReader = new LiveReader(cluster, { clusterWide, byHelm: false });
  const all = declared.map((release) => ({ release, ...manifestOfApplication(applicationOf(release) ?? {}) }));
  for await (const batch of inBatches(all, ({ objects }) => objects.length * OBJECT_BYTES)) {
    const lives = await syncedReader.read(batch, batch.length < all.length);
    for (const [index, { release }] of batch.entries())
      yield { release, revisions: new Map(), candidates: [], skipped: [], objects: lives[index]!.map(withSyncedBody) };
  }
}

async function* readRecords(
  { cluster, releases, namespace }: Scope,
  pick: (release: Release) => PickedRecords,
): AsyncGenerator<Pick<ReleaseTraces, 'revisions'> & { release: Release; manifest: ManifestObject[]; bytes: number }> {
  const recordsOf = (release: Release): RecordRef[] => recordsToRead(release, pick(release));
  for await (const loaded of scanRevisions(cluster, releases, { recordsOf, clusterWide: namespace === undefined })) {
    const { release } = loaded;
    const revisions = new Map<RecordRef, ParsedRevision | KedgeError>();
    let [neighbour, bytes]: [ParsedRevision | undefined, number] = [undefined, 0];
    for (const [ref, revision] of loaded.revisions) {
      const parsed = await parseRevision(revision, neighbour);
      revisions.set(ref, parsed instanceof KedgeError ? parsed : (unconfirmedNamespace(release, parsed) ?? parsed));
      if (!(parsed instanceof KedgeError)) [neighbour, bytes] = [parsed, bytes + parsed.revision.memoryBytes];
    }
    const current = revisions.get(release.baseline ?? release.newest)!;
    const manifest = current instanceof KedgeError || release.isUninstalled ? [] : current.objects;
    yield { release, revisions, manifest, bytes };
  }
}
