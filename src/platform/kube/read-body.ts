import type { IncomingMessage } from 'node:http';
import { createGunzip } from 'node:zlib';
import { KedgeError } from '../../base/errors.js';
import { formatBytes } from '../../base/limits.js';

/** Each chunk is a trip to the thread pool and back. */
const CHUNK_BYTES = 256 * 1024;

/** The decompressed body. Past `mostBytes` it fails with the code `limit`, and the caller must close the request. */
export function readBody(response: IncomingMessage, mostBytes: number): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const isCompressed = response.headers['content-encoding'] === 'gzip';
    const body = isCompressed ? response.pipe(createGunzip({ chunkSize: CHUNK_BYTES })) : response;
    const chunks: Buffer[] = [];
    let bytes = 0;
    response.on('error', reject);
    body.on('error', reject).on('end', () => resolve(chunks));
    body.on('data', (chunk: Buffer) => {
      if ((bytes += chunk.length) <= mostBytes) return void chunks.push(chunk);
      reject(new KedgeError('limit', `The API server's answer is larger than the limit of ${formatBytes(mostBytes)}.`));
      body.destroy();
    });
  });
}
