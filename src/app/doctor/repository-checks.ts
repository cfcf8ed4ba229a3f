import pLimit from 'p-limit';
import type { Config } from '../../platform/config/config.js';
import type { RepositorySettings } from '../../platform/config/repository-schema.js';
import { openForge } from '../../platform/forges/open-forge.js';
import { checking, ok, type SetupCheck, unchecked, warning } from './check.js';

/** Forges limit how many requests a token may have under way. */
const AT_ONCE = 4;

/** It only reads, so it cannot prove that a token may write. */
export async function checkRepositories(
  { repositories }: Pick<Config, 'repositories'>,
  env: NodeJS.ProcessEnv,
): Promise<SetupCheck[]> {
  const limit = pLimit(AT_ONCE);
  const each = repositories.map(async (repository, index) => {
    const name = `repositories[${index}]`;
    const reading = await checking(name, 'See docs/forges.md.', () => limit(checkReading, name, repository, env));
    return [...reading, ...checkEncryption(name, repository)];
  });
  const checks = (await Promise.all(each)).flat();
  if (!checks.some(({ status }) => status === 'ok')) return checks;
  const detail = 'Only opening a pull request can prove that a token may write.';
  return [...checks, unchecked('writing', detail, 'Compare its scopes with those in docs/forges.md.')];
}

async function checkReading(
  name: string,
  repository: RepositorySettings,
  env: NodeJS.ProcessEnv,
): Promise<SetupCheck[]> {
  const { release, url, file } = repository;
  const forge = openForge(repository, env);
  const { branch } = await forge.readFile(file, repository.branch);
  // Pull requests have a permission of their own, and a repository can switch them off.
  await forge.findPullRequest('kedge/doctor');
  return [ok(name, `For ${release}, it can read ${file} on ${branch} of ${url}, and the pull requests there.`)];
}

function checkEncryption(name: string, { url, tokenEnv }: RepositorySettings): SetupCheck[] {
  const { protocol, hostname } = new URL(url);
  if (protocol === 'https:' || /^(127\.[\d.]+|localhost|\[::1\])$/.test(hostname)) return [];
  return [warning(name, `The token in ${tokenEnv} goes to ${hostname} unencrypted.`, 'Use an https:// address.')];
}
