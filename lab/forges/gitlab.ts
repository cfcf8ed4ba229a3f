import type { StoredPull } from './memory-repository.js';
import { type Dialect, pageOf, type StandIn, type StandInAnswer, startStandIn } from './stand-in.js';

const PROJECT = '/api/v4/projects/{id}';

const failure = (status: number, message: string | string[]): StandInAnswer => [status, { message }];
const missing = (what: string): StandInAnswer => failure(404, `404 ${what} Not Found`);
const stateOf = ({ state }: StoredPull): string => (state === 'open' ? 'opened' : state);

function described(pull: StoredPull): object {
  return {
    iid: pull.number,
    title: pull.title,
    web_url: pull.url,
    state: stateOf(pull),
    source_branch: pull.branch,
    target_branch: pull.base,
    source_project_id: pull.isFromFork ? 2 : 1,
    target_project_id: 1,
  };
}

const routes: Dialect['routes'] = {
  'GET /api/v4/version': () => [200, { version: '18.0.0' }],

  [`GET ${PROJECT}`]: () => [200, { id: 1, default_branch: 'main' }],

  [`GET ${PROJECT}/repository/branches/{branch}`]({ repository, params: { branch = '' } }) {
    const head = repository.heads.get(branch);
    return head ? [200, { name: branch, commit: { id: head.id } }] : missing('Branch');
  },

  [`DELETE ${PROJECT}/repository/branches/{branch}`]({ repository, params: { branch = '' } }) {
    if (!repository.heads.has(branch)) return missing('Branch');
    if (repository.isProtected(branch)) return failure(403, '403 Forbidden');
    repository.deleteBranch(branch);
    return [204];
  },

  [`GET ${PROJECT}/repository/compare`]({ repository, query }) {
    const [base, head] = [repository.resolve(query.from!), repository.resolve(query.to!)];
    if (!base || !head) return missing('Ref');
    const { commits, paths } = repository.compare(base, head);
    const diffs = paths.map((path) => ({ old_path: path, new_path: path }));
    return [200, { commits: commits.map(({ id }) => ({ id })), diffs }];
  },

  // A symbolic link comes as a file that holds its target's name.
  [`GET ${PROJECT}/repository/files/{file_path}`]({ repository, params: { file_path: path = '' }, query }) {
    const commit = repository.resolve(query.ref!);
    const file = commit?.files.get(path);
    if (!file) return missing(commit ? 'File' : 'Commit');
    const content = file.bytes.toString('base64');
    return [200, { file_path: path, encoding: 'base64', content, blob_id: file.blob, last_commit_id: file.lastCommit }];
  },

  [`POST ${PROJECT}/repository/commits`]({ repository, body }) {
    const { branch = '', start_branch: start = branch } = body;
    const [update] = (body.actions ?? []) as unknown as Record<string, string>[];
    if (!branch || !body.commit_message || update?.action !== 'update') return failure(400, '400 Bad request');
    const { file_path: path = '', content = '', encoding, last_commit_id: known } = update;
    if (repository.isProtected(branch)) return failure(403, 'You are not allowed to push into this branch');
    const head = repository.heads.get(start);
    if (!head) return failure(400, 'You can only create or edit files when you are on a branch');
    if (start !== branch && repository.heads.has(branch))
      return failure(400, `A branch called '${branch}' already exists.`);
    const file = head.files.get(path);
    if (!file) return failure(400, "A file with this name doesn't exist");
    if (known && known !== file.lastCommit)
      return failure(400, `The file has changed since you started editing it: ${path}`);
    repository.heads.set(branch, head);
    const { id } = repository.write(
      { [path]: Buffer.from(content, encoding === 'base64' ? 'base64' : 'utf8') },
      branch,
    );
    return [200, { id }];
  },

  [`GET ${PROJECT}/merge_requests`]({ repository, query }) {
    const { state = 'all', source_branch: branch } = query;
    const matching = repository.pulls.filter(
      (pull) => ['all', stateOf(pull)].includes(state) && (branch ?? pull.branch) === pull.branch,
    );
    return [200, pageOf(matching.reverse(), query).map(described)];
  },

  [`POST ${PROJECT}/merge_requests`]({ repository, body }) {
    const { source_branch: branch = '', target_branch: base = '', title = '', description = '' } = body;
    if (!title || !repository.heads.has(branch) || !repository.heads.has(base)) return failure(400, '400 Bad request');
    const open = repository.openPullBetween(branch, base);
    if (open)
      return failure(409, [`Another open merge request already exists for this source branch: !${open.number}`]);
    return [201, described(repository.addPull({ branch, base, title, body: description, isFromFork: false }))];
  },

  [`PUT ${PROJECT}/merge_requests/{merge_request_iid}`]({ repository, params, body }) {
    const pull = repository.pulls[Number(params.merge_request_iid) - 1];
    if (!pull) return missing('Merge Request');
    if (body.state_event === 'close') pull.state = 'closed';
    return [200, described(pull)];
  },
};

/** A stand-in for the calls that Kedge makes to GitLab. Its projects are in a nested group. */
export function startGitLab(root: string = ''): Promise<StandIn> {
  return startStandIn({
    forge: 'gitlab',
    root,
    api: '',
    owner: 'acme/platform',
    pullsPath: '-/merge_requests',
    routes,
    nameIn: ({ id = '' }) => id,
    refuse({ method, token }) {
      if (!token) return failure(401, '401 Unauthorized');
      if (token === 'stranger') return missing('Project');
      const needsMore = 'The request requires higher privileges than provided by the access token.';
      if (token === 'read' && method !== 'GET')
        return [403, { error: 'insufficient_scope', error_description: needsMore, scope: 'api' }];
      return undefined;
    },
  });
}
