import { z } from 'zod';
import { readContents } from './contents-api.js';
import { encodeSegments, type ForgeApi, type NumberedPullRequest } from './forge-api.js';
import type { ForgeClient } from './forge-client.js';
import { pullWrites } from './pull-writes.js';

const repository = z.object({ default_branch: z.string(), owner: z.object({ login: z.string() }) });
/** `repo` is null once a fork is deleted. */
const side = z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullable() });
const pull = z.object({
  number: z.number(),
  html_url: z.url({ protocol: /^https?$/ }),
  state: z.enum(['open', 'closed']),
  merged_at: z.string().nullable(),
  head: side,
  base: side,
});
const comparison = z.object({
  ahead_by: z.number(),
  files: z.array(z.object({ filename: z.string() })).default([]),
});

function numbered({ number, html_url: url, state, merged_at: merged }: z.output<typeof pull>): NumberedPullRequest {
  return { number, url, state: merged ? 'merged' : state };
}

/** The cloud has a host for its API, and Enterprise Server a path. */
export function githubApiUrl(address: string): string {
  const { origin, host, pathname } = new URL(address);
  const cloud = /^(?:www\.)?(github\.com|[^.]+\.ghe\.com)$/.exec(host)?.[1];
  return `${cloud ? `https://api.${cloud}` : `${origin}/api/v3`}/repos${pathname}`;
}

export function githubApi(client: ForgeClient, address: string): ForgeApi {
  const repo = githubApiUrl(address);
  let known: z.output<typeof repository> | undefined;
  const readRepository = async (): Promise<z.output<typeof repository>> =>
    (known ??= await client.call({ doing: 'read the repository', url: repo }, repository));
  return {
    defaultBranch: async () => (await readRepository()).default_branch,
    async head(branch) {
      const call = { doing: `read the branch ${branch}`, url: `${repo}/git/ref/heads/${encodeSegments(branch)}` };
      return (await client.find(call, z.object({ object: z.object({ sha: z.string() }) })))?.object.sha;
    },
    entry: (path, commit) => readContents(client, repo, path, commit),
    async compare(base, head) {
      const call = { doing: 'compare two commits', url: `${repo}/compare/${base}...${head}` };
      const { ahead_by: commits, files } = await client.call(call, comparison);
      return { commits, paths: files.map(({ filename }) => filename) };
    },
    async pullRequests(branch) {
      // The filter wants today's owner, who is not the one in the address after a transfer.
      const query = { state: 'all', head: `${(await readRepository()).owner.login}:${branch}` };
      const all = await client.list({ doing: 'read the pull requests', url: `${repo}/pulls`, query }, pull);
      return all.filter(({ head, base }) => head.ref === branch && head.repo?.id === base.repo?.id).map(numbered);
    },
    async createBranch({ base, branch }) {
      const body = { ref: `refs/heads/${branch}`, sha: base.commit };
      await client.send({ doing: `create the branch ${branch}`, method: 'POST', url: `${repo}/git/refs`, body });
      return 'empty';
    },
    commit: ({ base, branch, text, title }, sha) =>
      client.send({
        doing: `commit to ${branch}`,
        method: 'PUT',
        url: `${repo}/contents/${encodeSegments(base.path)}`,
        body: { branch, sha, message: title, content: Buffer.from(text).toString('base64') },
      }),
    deleteBranch: (branch) =>
      client.send({
        doing: `delete the branch ${branch}`,
        method: 'DELETE',
        url: `${repo}/git/refs/heads/${encodeSegments(branch)}`,
      }),
    ...pullWrites(client, repo, pull, numbered),
  };
}
