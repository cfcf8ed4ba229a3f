import { attempt, KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { FEW } from '../../platform/kube/object-reader.js';
import { cachedRecord, cacheKey, cacheRecord, decodeRecord, type StoredRecord } from './record-cache.js';
import { describeRecord, recordBytes } from './record-codec.js';
import { recordObjectRef, type RecordRef, storageResources, toRecordRef } from './record-ref.js';
import type { Revision } from './revision.js';

/** Each revision, or why it cannot be read. */
export type Revisions = Map<RecordRef, Revision | KedgeError>;
export type StoredRecords = Map<RecordRef, StoredRecord | KedgeError>;

/** The most values that a label selector is given, so that its URL passes any proxy. */
export const SELECTOR_VALUES = 50;

/** A record can be a megabyte. With one more than Helm keeps, the server knows that a history ends on this page. */
export const FIRST_PAGE = 11;

const downloads = new Map<string, Promise<StoredRecords>>();

export async function loadRevision(cluster: Cluster, ref: RecordRef): Promise<Revision> {
  const revision = (await loadRevisions(cluster, [ref])).get(ref)!;
  if (revision instanceof KedgeError) throw revision;
  return revision;
}

/** Of one release. For many releases, use `scanRevisions`. */
export async function loadRevisions(cluster: Cluster, refs: readonly RecordRef[]): Promise<Revisions> {
  return decodeRecords(await loadRecords(cluster, refs));
}

export async function decodeRecords(records: StoredRecords): Promise<Revisions> {
  const revisions: Revisions = new Map();
  for (const [ref, record] of records) {
    await yieldToEventLoop();
    revisions.set(ref, decodeRecord(record));
  }
  return revisions;
}

/** Of one release. It downloads no other record, and none that is cached or on its way. */
export async function loadRecords(cluster: Cluster, refs: readonly RecordRef[]): Promise<StoredRecords> {
  const underWay = refs.flatMap((ref) => downloads.get(cacheKey(ref)) ?? []);
  // Another caller's failure may be its own, such as a scan that was called off.
  if (underWay.length > 0) await Promise.allSettled(underWay);
  const known = new Map(refs.map((ref) => [ref, cachedRecord(ref)]));
  const lacking = refs.filter((ref) => !known.get(ref));
  const download = downloadRecords(cluster, lacking);
  for (const ref of lacking) downloads.set(cacheKey(ref), download);
  const fresh = await download.finally(() => lacking.forEach((ref) => downloads.delete(cacheKey(ref))));
  return new Map(refs.map((ref) => [ref, known.get(ref) ?? fresh.get(ref)!]));
}

async function downloadRecords(cluster: Cluster, refs: readonly RecordRef[]): Promise<StoredRecords> {
  const listed = refs.length > FEW ? await attempt(listRecords(cluster, refs)) : new Map<number, StoredRecord>();
  const read = async (ref: RecordRef): Promise<StoredRecord | KedgeError> => {
    if (listed instanceof KedgeError) return listed;
    const record = listed.get(ref.number) ?? (await attempt(cluster.get(recordObjectRef(ref)).then(keepRecord)));
    const problem = `The record of ${describeRecord(ref)} was deleted a moment ago.`;
    return record ?? new KedgeError('not-found', problem, { hint: 'Try again.' });
  };
  return new Map(await Promise.all(refs.map(async (ref) => [ref, await read(ref)] as const)));
}

async function listRecords(cluster: Cluster, refs: readonly RecordRef[]): Promise<Map<number, StoredRecord>> {
  const [{ storage, namespace, release }] = refs as [RecordRef];
  const records = new Map<number, StoredRecord>();
  for (let start = 0; start < refs.length; start += SELECTOR_VALUES) {
    const numbers = refs.slice(start, start + SELECTOR_VALUES).map(({ number }) => number);
    const labelSelector = `owner=helm,name=${release},version in (${numbers.join(',')})`;
    for await (const page of cluster.pages(storageResources[storage], {
      namespace,
      labelSelector,
      pageSize: FIRST_PAGE,
    }))
      for (const record of page.map(keepRecord)) if (record) records.set(record.ref.number, record);
  }
  return records;
}

/** Undefined for an object that is no record. */
export function keepRecord(object: JsonObject | undefined): StoredRecord | undefined {
  const ref = object && toRecordRef(object);
  return ref && cacheRecord({ ref, bytes: recordBytes(object, ref.storage) });
}
