import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { KedgeError, messageOf } from './errors.js';
import { formatBytes } from './limits.js';

export function readTextFile(path: string, maxBytes: number): Promise<string> {
  return readText(createReadStream(path), path, maxBytes);
}

export async function readText(stream: Readable, name: string, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new KedgeError('invalid-file', `Cannot read ${name}: ${messageOf(cause)}.`, {
      hint: 'Check the path.',
      cause,
    });
  }
  if (size > maxBytes) throw new KedgeError('limit', `${name} is larger than the limit of ${formatBytes(maxBytes)}.`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)).replace(/\r\n?/g, '\n');
  } catch (cause) {
    throw new KedgeError('invalid-file', `${name} is not UTF-8 text.`, { hint: 'Save it as UTF-8.', cause });
  }
}
