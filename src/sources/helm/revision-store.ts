import { LRUCache } from 'lru-cache';
import { groupBy, unique } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { identityOf } from '../../model/manifest/object-ref.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { readMany } from '../../platform/kube/read-many.js';
import { describeRecord, recordBytes } from './record-codec.js';
import { recordObjectRef, type RecordRef, storageResources, toRecordRef } from './record-ref.js';
import { Revision } from './revision.js';

/** Parsed objects take several times the room of their text. */
const BYTES_PER_MANIFEST_CHARACTER = 6;

// Any change to a record gives it a new resourceVersion, so an entry is never out of date.
const cache = new LRUCache<string, Revision>({
  maxSize: 192 * 1024 * 1024,
  sizeCalculation: ({ bytes, manifest }) => 1000 + bytes.length + manifest.length * BYTES_PER_MANIFEST_CHARACTER,
});

const cacheKey = ({ uid, resourceVersion }: RecordRef): string => `${uid}/${resourceVersion}`;

export async function loadRevision(cluster: Cluster, ref: RecordRef): Promise<Revision> {
  const revision = (await loadRevisions(cluster, [ref], false)).get(ref)!;
  if (revision instanceof KedgeError) throw revision;
  return revision;
}

/** Each revision, or why it cannot be read. */
export async function loadRevisions(
  cluster: Cluster,
  refs: readonly RecordRef[],
  clusterWide: boolean,
): Promise<Map<RecordRef, Revision | KedgeError>> {
  const loaded = new Map<RecordRef, Revision | KedgeError>();
  for (const ref of refs) {
    const known = cache.get(cacheKey(ref));
    if (known) loaded.set(ref, known);
  }
  const lacking = refs.filter((ref) => !loaded.has(ref));
  for (const [storage, wanted] of groupBy(lacking, (ref) => ref.storage)) {
    const readings = await readMany(cluster, storageResources[storage], wanted.map(recordObjectRef), {
      clusterWide,
      labelSelector: selectorFor(wanted),
      // A record can be a megabyte.
      pageSize: 100,
      keep: (object) => attempt(decode(object)),
    });
    for (const ref of wanted) {
      const gone = (): KedgeError =>
        new KedgeError('not-found', `The record of ${describeRecord(ref)} was deleted a moment ago.`, {
          hint: 'Try again.',
        });
      loaded.set(ref, readings.get(identityOf(recordObjectRef(ref))) ?? gone());
    }
  }
  return loaded;
}

function selectorFor(refs: readonly RecordRef[]): string {
  const labels = {
    status: refs.map((ref) => ref.status),
    version: refs.map((ref) => String(ref.number)),
    name: refs.map((ref) => ref.release),
  };
  const narrowing = Object.entries(labels)
    .map(([label, values]) => [label, unique(values)] as const)
    .filter(([, values]) => values.length <= 50)
    .map(([label, values]) => `${label} in (${values.join(',')})`);
  return ['owner=helm', ...narrowing].join(',');
}

async function decode(object: JsonObject): Promise<Revision | undefined> {
  await yieldToEventLoop();
  const ref = toRecordRef(object);
  if (!ref) return undefined;
  const revision = new Revision(ref, recordBytes(object, ref.storage));
  cache.set(cacheKey(ref), revision);
  return revision;
}
