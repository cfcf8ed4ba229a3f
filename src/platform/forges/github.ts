import { z } from 'zod';
import { limits } from '../../base/limits.js';
import { encodeSegments, type ForgeApi, type NumberedPullRequest, otherThanFile } from './forge-api.js';
import type { ForgeClient } from './forge-client.js';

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
const tree = z.object({
  tree: z.array(z.object({ path: z.string(), mode: z.string(), sha: z.string(), size: z.number().optional() })),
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
  const readRepository = (): Promise<z.output<typeof repository>> =>
    client.call({ doing: 'read the repository', url: repo }, repository);
  return {
    defaultBranch: async () => (await readRepository()).default_branch,
    async head(branch) {
      const call = { doing: `read the branch ${branch}`, url: `${repo}/git/ref/heads/${encodeSegments(branch)}` };
      return (await client.find(call, z.object({ object: z.object({ sha: z.string() }) })))?.object.sha;
    },
    // By the trees, since the contents API passes a symbolic link off as the file that it points to.
    async entry(path, commit) {
      const doing = `read ${path}`;
      let found: z.output<typeof tree>['tree'][number] | undefined = { path: '', mode: '040000', sha: commit };
      for (const name of path.split('/')) {
        if (found?.mode !== '040000') return undefined;
        const folder: z.output<typeof tree> = await client.call({ doing, url: `${repo}/git/trees/${found.sha}` }, tree);
        found = folder.tree.find((each) => each.path === name);
      }
      if (!found) return undefined;
      const { mode, sha, size = 0 } = found;
      const other = size > limits.repositoryFileBytes ? { type: 'large' as const } : otherThanFile(mode);
      if (other) return other;
      const blob = z.object({ content: z.string(), encoding: z.literal('base64') });
      const { content } = await client.call({ doing, url: `${repo}/git/blobs/${sha}` }, blob);
      return { type: 'file', bytes: Buffer.from(content, 'base64'), version: sha };
    },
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
    createBranch: (branch, sha) =>
      client.send({
        doing: `create the branch ${branch}`,
        method: 'POST',
        url: `${repo}/git/refs`,
        body: { ref: `refs/heads/${branch}`, sha },
      }),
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
}
