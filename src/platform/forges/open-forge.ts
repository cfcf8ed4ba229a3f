import { KedgeError } from '../../base/errors.js';
import { proxyOf } from '../config/proxy.js';
import type { RepositoryAccess } from './failures.js';
import { ForgeClient } from './forge-client.js';
import type { Forge } from './forge.js';
import { giteaApi } from './gitea.js';
import { githubApi } from './github.js';
import { gitlabApi } from './gitlab.js';
import { openOnePullRequest, pullRequestFrom } from './pull-requests.js';
import { readRepositoryFile } from './read-file.js';

export interface ForgeTiming {
  /** For each request. */
  timeoutMs?: number;
  /** Between two looks at what another process is doing. */
  pauseMs?: number;
}

const APIS = { github: githubApi, gitlab: gitlabApi, gitea: giteaApi };

/** Sends nothing yet. */
export function openForge(
  repository: RepositoryAccess & { branch?: string },
  env: NodeJS.ProcessEnv,
  { timeoutMs = 30_000, pauseMs = 500 }: ForgeTiming = {},
): Forge {
  const { forge, url } = repository;
  const client = new ForgeClient(repository, { token: tokenFor(repository, env), dispatcher: proxyOf(env), timeoutMs });
  const api = APIS[forge](client, url);
  return {
    readFile: (path, branch) => readRepositoryFile(api, url, path, branch),
    findPullRequest: (branch) => pullRequestFrom(api, branch, repository.branch),
    openPullRequest: (proposal) => openOnePullRequest(api, proposal, pauseMs),
  };
}

function tokenFor({ url, tokenEnv }: RepositoryAccess, env: NodeJS.ProcessEnv): string {
  // A Secret that was made from a file often ends with a line break.
  const token = env[tokenEnv]?.trim();
  if (token && /^[!-~]+$/.test(token)) return token;
  const problem = token ? 'holds a space or another character that no token has' : 'is not set';
  throw new KedgeError('usage', `${tokenEnv} ${problem}.`, {
    hint: `Where Kedge runs, set it to a token for ${url}.`,
  });
}
