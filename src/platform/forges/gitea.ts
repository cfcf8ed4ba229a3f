import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { readContents } from './contents-api.js';
import { encodeSegments, type ForgeApi, type NumberedPullRequest } from './forge-api.js';
import type { ForgeClient } from './forge-client.js';
import { pullWrites } from './pull-writes.js';

const side = z.object({ label: z.string(), repo_id: z.number() });
const pull = z.object({
  number: z.number(),
  html_url: z.url({ protocol: /^https?$/ }),
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  head: side,
  base: side,
});
const comparison = z.object({
  total_commits: z.number(),
  commits: z.array(z.object({ files: z.array(z.object({ filename: z.string() })) })),
});

function numbered({ number, html_url: url, state, merged }: z.output<typeof pull>): NumberedPullRequest {
  return { number, url, state: merged ? 'merged' : state };
}

export function giteaApi(client: ForgeClient, address: string): ForgeApi {
  // Whatever stands before the owner is the path that Gitea is served under.
  const repo = address.replace(/\/[^/]+\/[^/]+$/, '/api/v1/repos$&');
  const api: ForgeApi = {
    async defaultBranch() {
      const call = { doing: 'read the repository', url: repo };
      return (await client.call(call, z.object({ default_branch: z.string() }))).default_branch;
    },
    async head(branch) {
      const call = { doing: `read the branch ${branch}`, url: `${repo}/branches/${encodeSegments(branch)}` };
      return (await client.find(call, z.object({ commit: z.object({ id: z.string() }) })))?.commit.id;
    },
    entry: (path, commit) => readContents(client, repo, path, commit),
    async compare(base, head) {
      const call = { doing: 'compare two commits', url: `${repo}/compare/${base}...${head}` };
      const { total_commits: total, commits } = await client.call(call, comparison);
      return { commits: total, paths: commits.flatMap(({ files }) => files.map(({ filename }) => filename)) };
    },
    async pullRequests(branch, base) {
      const doing = 'read the pull requests';
      // The list cannot be filtered by branch. The look-up finds one of any age, but only by its base branch too.
      const query = { state: 'all', sort: 'recentupdate', limit: '50' };
      const recent = await client.call({ doing, url: `${repo}/pulls`, query }, pull.nullable().array());
      const pair = `${encodeURIComponent(base ?? (await api.defaultBranch()))}/${encodeSegments(branch)}`;
      const exact = await client.find({ doing, url: `${repo}/pulls/${pair}` }, pull);
      // `head.ref` stops naming the branch once that is deleted.
      return [exact, ...recent].flatMap((each) =>
        each?.head.label === branch && each.head.repo_id === each.base.repo_id ? [numbered(each)] : [],
      );
    },
    async createBranch({ base, branch }) {
      const body = { new_branch_name: branch, old_ref_name: base.commit };
      await client.send({ doing: `create the branch ${branch}`, method: 'POST', url: `${repo}/branches`, body });
      return 'empty';
    },
    commit: ({ base, branch, text, title }, sha) =>
      client.send({
        doing: `commit to ${branch}`,
        method: 'PUT',
        url: `${repo}/contents/${encodeSegments(base.path)}`,
        // Two equal commits of one second have one hash, and Gitea would tell both callers that they made it.
        body: {
          branch,
          sha,
          message: `${title}\n\nKedge-Request: ${randomUUID()}`,
          content: Buffer.from(text).toString('base64'),
        },
      }),
    deleteBranch: (branch) =>
      client.send({
        doing: `delete the branch ${branch}`,
        method: 'DELETE',
        url: `${repo}/branches/${encodeSegments(branch)}`,
      }),
    ...pullWrites(client, repo, pull, numbered),
  };
  return api;
}
