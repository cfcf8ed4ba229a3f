import { LRUCache } from 'lru-cache';
import { KedgeError } from '../../base/errors.js';
import { MIB } from '../../base/limits.js';
import type { RecordRef } from './record-ref.js';
import { Revision } from './revision.js';

/** A record as it was downloaded: still compressed. */
export interface StoredRecord {
  ref: RecordRef;
  bytes: Buffer;
}

const BYTES_PER_ENTRY = 1000;
/** However large they are. A plan asks for its few revisions again and again. */
const ALWAYS_DECODED = 4;

/** A command reads a fleet once, so it need keep only the release that it works on. */
let cache = createCache(24 * MIB);

/** For a process that scans again and again. */
export function sizeRecordCache(bytes: number): void {
  cache = createCache(bytes);
}

/** Most of the room spares downloads, and the rest spares parsing. */
function createCache(bytes: number): { stored: LRUCache<string, StoredRecord>; decoded: LRUCache<string, Revision> } {
  const share = Math.ceil(bytes / 4 / ALWAYS_DECODED);
  return {
    stored: new LRUCache({
      maxSize: Math.ceil(bytes * 0.75),
      sizeCalculation: (record) => BYTES_PER_ENTRY + record.bytes.length,
    }),
    decoded: new LRUCache({
      maxSize: share * ALWAYS_DECODED,
      sizeCalculation: (revision) => Math.min(share, BYTES_PER_ENTRY + revision.memoryBytes),
    }),
  };
}

/** Any change to a record gives it a new resourceVersion, so an entry is never out of date. */
export function cacheKey({ uid, resourceVersion }: RecordRef): string {
  return `${uid}/${resourceVersion}`;
}

export function cachedRecord(ref: RecordRef): StoredRecord | undefined {
  return cache.stored.get(cacheKey(ref));
}

export function cacheRecord(record: StoredRecord): StoredRecord {
  cache.stored.set(cacheKey(record.ref), record);
  return record;
}

export function decodeRecord(record: StoredRecord | KedgeError): Revision | KedgeError {
  if (record instanceof KedgeError) return record;
  try {
    const revision = cache.decoded.get(cacheKey(record.ref)) ?? new Revision(record.ref, record.bytes);
    cache.decoded.set(cacheKey(record.ref), revision);
    return revision;
  } catch (error) {
    if (error instanceof KedgeError) return error;
    throw error;
  }
}
