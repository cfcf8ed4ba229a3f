import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { limits } from '../../base/limits.js';
import { encodeSegments, type ForgeApi, type NumberedPullRequest } from './forge-api.js';
import type { ForgeClient } from './forge-client.js';

const side = z.object({ label: z.string(), repo_id: z.number() });
const pull = z.object({
  number: z.number(),
  html_url: z.url({ protocol: /^https?$/ }),
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  head: side,
  base: side,
});
const contents = z.union([
  z.array(z.unknown()),
  z.object({ type: z.string(), sha: z.string(), size: z.number(), content: z.string().nullish() }),
]);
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
    async entry(path, ref) {
      const call = { doing: `read ${path}`, url: `${repo}/contents/${encodeSegments(path)}`, query: { ref } };
      const found = await client.find(call, contents);
      if (!found) return undefined;
      if (Array.isArray(found)) return { type: 'folder' };
      if (found.type !== 'file') return { type: found.type === 'symlink' ? 'symbolic link' : 'submodule' };
      const bytes = Buffer.from(found.content ?? '', 'base64');
      // Gitea leaves out the content of a file beyond its own limit.
      if (found.size > limits.repositoryFileBytes || bytes.length < found.size) return { type: 'large' };
      return { type: 'file', bytes, version: found.sha };
    },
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
    createBranch: (branch, commit) =>
      client.send({
        doing: `create the branch ${branch}`,
        method: 'POST',
        url: `${repo}/branches`,
        body: { new_branch_name: branch, old_ref_name: commit },
      }),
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
    async createPullRequest({ base, branch, title, body: text }) {
      const body = { head: branch, base: base.branch, title, body: text };
      return numbered(
        await client.call({ doing: 'open a pull request', method: 'POST', url: `${repo}/pulls`, body }, pull),
      );
    },
    closePullRequest: (number) =>
      client.send({
        doing: 'close a pull request',
        method: 'PATCH',
        url: `${repo}/pulls/${number}`,
        body: { state: 'closed' },
      }),
  };
  return api;
}
