import type { IncomingMessage } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { KedgeError } from '../../base/errors.js';
import { formatBytes } from '../../base/limits.js';

/** Left as it came, since decoding megabytes must wait its turn. */
export interface Body {
  chunks: Buffer[];
  isCompressed: boolean;
  mostBytes: number;
}

/** Past `mostBytes` it fails with the code `limit`, and the caller must close the request. */
export function readBody(response: IncomingMessage, mostBytes: number): Promise<Body> {
  return new Promise((resolve, reject) => {
    const body: Body = { chunks: [], isCompressed: response.headers['content-encoding'] === 'gzip', mostBytes };
    let bytes = 0;
    response.on('error', reject).on('end', () => resolve(body));
    response.on('data', (chunk: Buffer) => {
      if ((bytes += chunk.length) <= mostBytes) body.chunks.push(chunk);
      else reject(tooLarge(mostBytes));
    });
  });
}

/** Each whole line, as it comes. A caller that stops early closes the connection. `fail` words a failure. */
export async function* readLines(
  response: IncomingMessage,
  longestLine: number,
  fail: (error: unknown) => never,
): AsyncGenerator<string> {
  let rest = '';
  try {
    for await (const chunk of response.setEncoding('utf8')) {
      const lines = (chunk as string).split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      if (rest.length > longestLine) throw tooLarge(longestLine);
      yield* lines.filter(Boolean);
    }
  } catch (error) {
    fail(error);
  }
}

export function decodeBody({ chunks, isCompressed, mostBytes }: Body): string {
  const bytes = Buffer.concat(chunks);
  try {
    return (isCompressed ? gunzipSync(bytes, { chunkSize: 256 * 1024, maxOutputLength: mostBytes }) : bytes).toString();
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge(mostBytes) : error;
  }
}

function tooLarge(mostBytes: number): KedgeError {
  return new KedgeError('limit', `The API server's answer is larger than the limit of ${formatBytes(mostBytes)}.`);
}
