import { gunzipSync, gzipSync } from 'node:zlib';
import { KedgeError } from '../../base/errors.js';
import { formatBytes, limits } from '../../base/limits.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import type { RecordRef, Storage } from './record-ref.js';

export function describeRecord({ namespace, release, number }: RecordRef): string {
  return `revision ${number} of ${namespace}/${release}`;
}

export function corruptRecord(ref: RecordRef, problem: string): KedgeError {
  return new KedgeError('corrupt-record', `The record of ${describeRecord(ref)} is corrupt: ${problem}.`, {
    hint: 'Restore it from a backup, or name another revision from history.',
  });
}

/** The stored bytes, still compressed. A Secret adds one layer of base64 to Helm's own. */
export function recordBytes(object: JsonObject, storage: Storage): Buffer {
  const bytes = Buffer.from(textAt(object, 'data', 'release') ?? '', 'base64');
  return storage === 'secret' ? Buffer.from(bytes.toString('latin1'), 'base64') : bytes;
}

/** The record's JSON text. */
export function inflateRecord(bytes: Buffer, ref: RecordRef): string {
  // Early versions of Helm did not compress.
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes.toString();
  try {
    // The last four bytes give the size, which spares copying the pieces together.
    const chunkSize = Math.min(bytes.readUInt32LE(bytes.length - 4), limits.recordBytes) + 64;
    return gunzipSync(bytes, { chunkSize, maxOutputLength: limits.recordBytes }).toString();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_BUFFER_TOO_LARGE')
      throw corruptRecord(ref, 'it does not decompress');
    const problem = `The record of ${describeRecord(ref)} expands past the limit of ${formatBytes(limits.recordBytes)}.`;
    throw new KedgeError('limit', problem, { hint: 'Helm does not write such a record. Find out who did.' });
  }
}

/** The value of `data.release`. */
export function encodeRecord(json: string, storage: Storage): string {
  const encoded = gzipSync(json, { level: 9 }).toString('base64');
  if (encoded.length > limits.secretBytes) {
    throw new KedgeError(
      'limit',
      `The new record would pass the ${formatBytes(limits.secretBytes)} that Kubernetes stores.`,
      {
        hint: 'Make the change in the chart, and shrink it.',
      },
    );
  }
  return storage === 'secret' ? Buffer.from(encoded).toString('base64') : encoded;
}
