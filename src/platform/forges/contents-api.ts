import { z } from 'zod';
import { limits } from '../../base/limits.js';
import { encodeSegments, type TreeEntry } from './forge-api.js';
import type { ForgeClient } from './forge-client.js';

const contents = z.union([
  z.array(z.unknown()),
  z.object({ type: z.string(), path: z.string(), sha: z.string(), size: z.number(), content: z.string().nullish() }),
]);

/** `ForgeApi.entry` on GitHub, and on Gitea, which has copied that call. `repo` is the repository's place in the API. */
export async function readContents(
  client: ForgeClient,
  repo: string,
  path: string,
  ref: string,
): Promise<TreeEntry | undefined> {
  const call = { doing: `read ${path}`, url: `${repo}/contents/${encodeSegments(path)}`, query: { ref } };
  const found = await client.find(call, contents);
  if (!found) return undefined;
  if (Array.isArray(found)) return { type: 'folder' };
  // For a link to a file, GitHub answers with that file.
  if (found.type === 'symlink' || found.path !== path) return { type: 'symbolic link' };
  if (found.type !== 'file') return { type: 'submodule' };
  const bytes = Buffer.from(found.content ?? '', 'base64');
  // Both leave out the content of a file beyond their own limit.
  if (found.size > limits.repositoryFileBytes || bytes.length < found.size) return { type: 'large' };
  return { type: 'file', bytes, version: found.sha };
}
