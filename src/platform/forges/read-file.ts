import { isUtf8 } from 'node:buffer';
import { KedgeError } from '../../base/errors.js';
import { formatBytes, limits } from '../../base/limits.js';
import type { ForgeApi } from './forge-api.js';
import type { RepositoryFile } from './forge.js';

/** The text keeps its BOM and line ends, so that writing it back gives the same bytes. */
export async function readRepositoryFile(
  api: ForgeApi,
  url: string,
  path: string,
  named: string | undefined,
): Promise<RepositoryFile> {
  const defaultBranch = await api.defaultBranch();
  const branch = named ?? defaultBranch;
  const missing = (what: string, key: string): KedgeError =>
    new KedgeError('not-found', `${url} has no ${what}.`, {
      hint: `Check ${key} under repositories in the config. A token without access to the code looks the same.`,
    });
  const commit = await api.head(branch);
  if (!commit) throw missing(`branch ${branch}`, 'branch');
  const entry = await api.entry(path, commit);
  if (!entry) throw missing(`file ${path} on the branch ${branch}`, 'file');

  const file = `${path} in ${url}`;
  if (entry.type === 'large') {
    throw new KedgeError('limit', `${file} is larger than the limit of ${formatBytes(limits.repositoryFileBytes)}.`, {
      hint: 'Make the change by hand.',
    });
  }
  if (entry.type !== 'file') {
    throw new KedgeError('invalid-file', `${file} is a ${entry.type}.`, {
      hint: 'Under repositories in the config, name the file that holds the values.',
    });
  }
  if (!isUtf8(entry.bytes)) {
    throw new KedgeError('invalid-file', `${file} is not UTF-8 text.`, {
      hint: 'If it is encrypted, make the change by hand. Otherwise save it as UTF-8.',
    });
  }
  return { path, branch, text: entry.bytes.toString(), commit, version: entry.version };
}
