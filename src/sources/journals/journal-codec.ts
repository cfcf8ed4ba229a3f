import { brotliDecompressSync } from 'node:zlib';
import { KedgeError } from '../../base/errors.js';
import { limits } from '../../base/limits.js';
import { parseStored } from '../../base/stored-format.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';

export function unpackJournal<T extends { format: number }>(secret: JsonObject, key: 'run' | 'plan'): T {
  let text: string;
  try {
    text = brotliDecompressSync(Buffer.from(textAt(secret, 'data', key) ?? '', 'base64'), {
      maxOutputLength: 3 * limits.recordBytes,
    }).toString();
  } catch {
    throw corruptJournal(secret, 'it does not decompress');
  }
  return parseStored<T>(text, describe(secret));
}

export function corruptJournal(secret: JsonObject, problem: string): KedgeError {
  return new KedgeError('corrupt-record', `${describe(secret)} is corrupt: ${problem}.`, {
    hint: 'Find out who changed that Secret.',
  });
}

function describe(secret: JsonObject): string {
  return `The journal ${textAt(secret, 'metadata', 'namespace')}/${textAt(secret, 'metadata', 'name')}`;
}
