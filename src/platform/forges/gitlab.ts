import { z } from 'zod';
import { limits } from '../../base/limits.js';
import type { ForgeApi, NumberedPullRequest } from './forge-api.js';
import type { ForgeCall, ForgeClient } from './forge-client.js';
import type { Proposal } from './forge.js';

/** A number in GitLab's reference, and a text in its OpenAPI file. */
const projectId = z.union([z.number(), z.string()]);
const mergeRequest = z.object({
  iid: z.number(),
  web_url: z.url({ protocol: /^https?$/ }),
  state: z.string(),
  source_branch: z.string(),
  source_project_id: projectId.nullable(),
  target_project_id: projectId,
});
const comparison = z.object({
  commits: z.array(z.unknown()),
  diffs: z.array(z.object({ old_path: z.string(), new_path: z.string() })),
});
const file = z.object({ content: z.string(), encoding: z.literal('base64'), last_commit_id: z.string() });

function numbered({ iid: number, web_url: url, state }: z.output<typeof mergeRequest>): NumberedPullRequest {
  return { number, url, state: state === 'merged' || state === 'closed' ? state : 'open' };
}

/** In `/a/b/c`, `a` is a group or the path that GitLab is served under. Only asking tells. */
async function findProjectUrl(client: ForgeClient, address: string): Promise<string> {
  const { origin, host, pathname } = new URL(address);
  const parts = pathname.split('/').slice(1);
  const apiAt = (depth: number): string => [origin, ...parts.slice(0, depth), 'api/v4'].join('/');
  const projectAt = (depth: number): string =>
    `${apiAt(depth)}/projects/${encodeURIComponent(parts.slice(depth).join('/'))}`;
  if (host === 'gitlab.com' || parts.length === 2) return projectAt(0);
  for (let depth = 0; depth <= parts.length - 2; depth++) {
    const { status, json } = await client.probe(`${apiAt(depth)}/version`);
    if (status === 401 && z.object({ message: z.literal('401 Unauthorized') }).safeParse(json).success)
      return projectAt(depth);
  }
  return projectAt(0);
}

export function gitlabApi(client: ForgeClient, address: string): ForgeApi {
  let project: string | undefined;
  const to = async (doing: string, path: string, rest: Partial<ForgeCall> = {}): Promise<ForgeCall> => {
    project ??= await findProjectUrl(client, address);
    return { doing, url: `${project}${path}`, ...rest };
  };
  const branchPath = (branch: string): string => `/repository/branches/${encodeURIComponent(branch)}`;
  const commit = async (doing: string, proposal: Proposal, version: string, startBranch?: string): Promise<void> => {
    const { base, branch, text, title } = proposal;
    const content = Buffer.from(text).toString('base64');
    const update = { action: 'update', file_path: base.path, encoding: 'base64', content, last_commit_id: version };
    const body = { branch, start_branch: startBranch, commit_message: title, actions: [update] };
    await client.send(await to(doing, '/repository/commits', { method: 'POST', body }));
  };
  return {
    async defaultBranch() {
      // A project names none to a token that may not read its code.
      const schema = z.object({ id: z.number(), default_branch: z.string().nullish() });
      return (await client.call(await to('read the repository', ''), schema)).default_branch ?? 'main';
    },
    async head(branch) {
      const call = await to(`read the branch ${branch}`, branchPath(branch));
      return (await client.find(call, z.object({ commit: z.object({ id: z.string() }) })))?.commit.id;
    },
    // A symbolic link comes as a file that holds its target's name, which is no map of values.
    async entry(path, ref) {
      const call = await to(`read ${path}`, `/repository/files/${encodeURIComponent(path)}`, { query: { ref } });
      const read = await client.find(call, file);
      if (!read) return undefined;
      const bytes = Buffer.from(read.content, 'base64');
      if (bytes.length > limits.repositoryFileBytes) return { type: 'large' };
      return { type: 'file', bytes, version: read.last_commit_id };
    },
    async compare(base, head) {
      const call = await to('compare two commits', '/repository/compare', { query: { from: base, to: head } });
      const { commits, diffs } = await client.call(call, comparison);
      return { commits: commits.length, paths: diffs.flatMap((diff) => [diff.old_path, diff.new_path]) };
    },
    async pullRequests(branch) {
      const query = { state: 'all', source_branch: branch };
      const all = await client.list(await to('read the merge requests', '/merge_requests', { query }), mergeRequest);
      return all
        .filter((each) => each.source_branch === branch && each.source_project_id === each.target_project_id)
        .map(numbered);
    },
    async createBranch(proposal) {
      await commit(`create the branch ${proposal.branch}`, proposal, proposal.base.version, proposal.base.branch);
      return 'committed';
    },
    commit: (proposal, version) => commit(`commit to ${proposal.branch}`, proposal, version),
    async deleteBranch(branch) {
      await client.send(await to(`delete the branch ${branch}`, branchPath(branch), { method: 'DELETE' }));
    },
    async createPullRequest({ base, branch, title, body: text }) {
      // GitLab runs a line that starts with a slash as a quick action, and one of those is /merge.
      const description = text.replaceAll('\r', '').replace(/^\//gm, ' /');
      const body = { source_branch: branch, target_branch: base.branch, title, description };
      const call = await to('open a merge request', '/merge_requests', { method: 'POST', body });
      return numbered(await client.call(call, mergeRequest));
    },
    async closePullRequest(number) {
      const body = { state_event: 'close' };
      await client.send(await to('close a merge request', `/merge_requests/${number}`, { method: 'PUT', body }));
    },
  };
}
