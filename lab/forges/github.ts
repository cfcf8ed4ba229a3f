import type { StoredPull } from './memory-repository.js';
import { type Dialect, pageOf, type StandIn, type StandInAnswer, startStandIn } from './stand-in.js';

const OWNER = 'acme';
const REPO = '/repos/{owner}/{repo}';

const failure = (status: number, message: string, detail?: string): StandInAnswer => [
  status,
  {
    message,
    documentation_url: 'https://docs.github.com/rest',
    ...(detail && { errors: [{ resource: 'PullRequest', code: 'custom', message: detail }] }),
  },
];
const notFound = failure(404, 'Not Found');
const reference = (branch: string, sha: string): object => ({
  ref: `refs/heads/${branch}`,
  object: { type: 'commit', sha },
});

function described({ number, url, state, branch, base, title, isFromFork }: StoredPull): object {
  return {
    number,
    title,
    html_url: url,
    state: state === 'open' ? 'open' : 'closed',
    merged_at: state === 'merged' ? '2027-01-31T09:00:00Z' : null,
    head: { ref: branch, repo: { id: isFromFork ? 2 : 1 } },
    base: { ref: base, repo: { id: 1 } },
  };
}

const routes: Dialect['routes'] = {
  [`GET ${REPO}`]: () => [200, { id: 1, default_branch: 'main', owner: { login: OWNER } }],

  [`GET ${REPO}/git/ref/{+ref}`]({ repository, params }) {
    const branch = /^heads\/(.+)/.exec(params.ref!)?.[1] ?? '';
    const head = repository.heads.get(branch);
    return head ? [200, reference(branch, head.id)] : notFound;
  },

  [`POST ${REPO}/git/refs`]({ repository, body }) {
    const branch = /^refs\/heads\/(.+)/.exec(body.ref ?? '')?.[1];
    const commit = repository.commits.get(body.sha!);
    if (!branch) return failure(422, 'Reference name is not valid');
    if (!commit) return failure(422, 'Object does not exist');
    if (repository.heads.has(branch)) return failure(422, 'Reference already exists');
    if (repository.isProtected(branch)) return failure(422, 'Reference update failed');
    repository.heads.set(branch, commit);
    return [201, reference(branch, commit.id)];
  },

  [`DELETE ${REPO}/git/refs/{+ref}`]({ repository, params }) {
    const branch = /^heads\/(.+)/.exec(params.ref!)?.[1] ?? '';
    if (!repository.heads.has(branch)) return failure(422, 'Reference does not exist');
    if (repository.isProtected(branch)) return failure(422, 'Cannot delete this branch');
    repository.deleteBranch(branch);
    return [204];
  },

  // For a link to a file, it answers with that file. Here, a link names its target from the root.
  [`GET ${REPO}/contents/{+path}`]({ repository, params: { path: asked = '' }, query }) {
    const commit = repository.resolve(query.ref ?? 'main');
    if (!commit) return notFound;
    const link = commit.files.get(asked);
    const path = link?.isLink ? link.bytes.toString() : asked;
    const file = commit.files.get(path);
    if (!file) return [...commit.files.keys()].some((each) => each.startsWith(`${path}/`)) ? [200, []] : notFound;
    const { blob: sha, bytes } = file;
    const encoding = bytes.length > 2 ** 20 ? 'none' : 'base64';
    const content = encoding === 'none' ? '' : bytes.toString('base64').replace(/.{1,60}/g, '$&\n');
    return [200, { type: 'file', path, sha, size: bytes.length, encoding, content }];
  },

  [`GET ${REPO}/compare/{basehead}`]({ repository, params }) {
    const [base, head] = params.basehead!.split('...').map((ref) => repository.resolve(ref));
    if (!base || !head) return notFound;
    const { commits, paths } = repository.compare(base, head);
    return [200, { ahead_by: commits.length, files: paths.map((filename) => ({ filename })) }];
  },

  [`PUT ${REPO}/contents/{+path}`]({ repository, params: { path = '' }, body: { branch = 'main', ...body } }) {
    const head = repository.heads.get(branch);
    if (!head) return failure(404, `Branch ${branch} not found`);
    if (!body.message || !body.sha) return failure(422, 'Invalid request.');
    if (repository.isProtected(branch)) return failure(409, 'Changes must be made through a pull request.');
    if (head.files.get(path)?.blob !== body.sha) return failure(409, `${path} does not match ${body.sha}`);
    const { id, files } = repository.write({ [path]: Buffer.from(body.content!, 'base64') }, branch);
    return [200, { content: { path, sha: files.get(path)!.blob }, commit: { sha: id } }];
  },

  [`GET ${REPO}/pulls`]({ repository, query }) {
    const { state = 'open', head } = query;
    const matching = repository.pulls
      .filter((pull) => state === 'all' || (state === 'open') === (pull.state === 'open'))
      // The filter names only the owner, and an organisation may fork its own repository.
      .filter((pull) => !head?.includes(':') || head === `${OWNER}:${pull.branch}`);
    return [200, pageOf(matching.reverse(), query).map(described)];
  },

  [`POST ${REPO}/pulls`]({ repository, body: { head: branch = '', base = '', title = '', body = '' } }) {
    const [from, to] = [repository.heads.get(branch), repository.heads.get(base)];
    const invalid = (detail: string): StandInAnswer => failure(422, 'Validation Failed', detail);
    if (!from || !to || !title) return invalid('head, base or title is invalid');
    if (repository.compare(to, from).commits.length === 0) return invalid(`No commits between ${base} and ${branch}`);
    if (repository.openPullBetween(branch, base))
      return invalid(`A pull request already exists for ${OWNER}:${branch}.`);
    return [201, described(repository.addPull({ branch, base, title, body, isFromFork: false }))];
  },

  [`PATCH ${REPO}/pulls/{pull_number}`]({ repository, params, body }) {
    const pull = repository.pulls[Number(params.pull_number) - 1];
    if (!pull) return notFound;
    if (body.state === 'closed') pull.state = 'closed';
    return [200, described(pull)];
  },
};

/** A stand-in for the calls that Kedge makes to GitHub, at the paths of Enterprise Server. */
export function startGitHub(): Promise<StandIn> {
  return startStandIn({
    forge: 'github',
    root: '',
    api: '/api/v3',
    owner: OWNER,
    pullsPath: 'pull',
    routes,
    nameIn: ({ owner, repo }) => `${owner}/${repo}`,
    refuse({ method, headers, token }) {
      if (!headers['user-agent']) return [403, 'Please make sure your request has a User-Agent header'];
      if (!token) return failure(401, headers.authorization ? 'Bad credentials' : 'Requires authentication');
      if (token === 'stranger') return notFound;
      if (token === 'read' && method !== 'GET') return failure(403, 'Resource not accessible by personal access token');
      return undefined;
    },
  });
}
