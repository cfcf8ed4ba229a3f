import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { encodeSegments } from '../../src/platform/forges/forge-api.js';
import { runProgram, waitFor } from '../processes.js';
import { type GiteaServer, startGiteaServer } from './gitea-server.js';
import { LAB_TOKEN_ENV, type LabFiles, type LabForge, type LabPullRequest, type LabRepository } from './lab-forge.js';

interface GiteaPull {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged: boolean;
  head: { label: string };
  base: { label: string };
  title: string;
  body: string;
}

/** Gitea's API, as its administrator, who owns the repositories. */
class Admin {
  readonly authorization: string;

  constructor(readonly server: GiteaServer) {
    this.authorization = `Basic ${btoa(`${server.admin.name}:${server.admin.password}`)}`;
  }

  send(method: string, path: string, body?: object): Promise<Response> {
    const headers = { authorization: this.authorization, 'content-type': 'application/json' };
    return fetch(`${this.server.url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
  }

  async text(method: string, path: string, body?: object): Promise<string> {
    const response = await this.send(method, path, body);
    const text = Buffer.from(await response.arrayBuffer()).toString();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return text;
  }

  async json<T>(method: string, path: string, body?: object): Promise<T> {
    return JSON.parse(await this.text(method, path, body)) as T;
  }

  async list<T>(path: string): Promise<T[]> {
    const all: T[] = [];
    for (let page = 1; all.length === (page - 1) * 50; page++)
      all.push(...(await this.json<T[]>('GET', `${path}limit=50&page=${page}`)));
    return all;
  }
}

/** A real Gitea. Kedge's tokens have the least scopes that docs/forges.md names. */
export async function startGitea(): Promise<LabForge> {
  const admin = new Admin(await startGiteaServer());
  for (const username of ['kedge', 'stranger']) {
    const account = { username, email: `${username}@example.test`, password: admin.server.admin.password };
    await admin.text('POST', '/admin/users', { ...account, must_change_password: false });
  }
  const token = async (user: string, name: string): Promise<string> =>
    (await admin.json<{ sha1: string }>('POST', `/users/${user}/tokens`, { name, scopes: [`${name}:repository`] }))
      .sha1;
  const tokens = {
    write: await token('kedge', 'write'),
    read: await token('kedge', 'read'),
    stranger: await token('stranger', 'write'),
  };
  let made = 0;
  return {
    async createRepository(files) {
      const name = `deploy-${++made}`;
      await admin.text('POST', '/user/repos', { name, private: true, default_branch: 'main' });
      await admin.text('PUT', `/repos/acme/${name}/collaborators/kedge`, { permission: 'write' });
      await push(admin, `acme/${name}`, files, 'main');
      // Gitea notes the first push in the background, and until then answers as for an empty repository.
      await waitFor('the first push', async () => {
        return !(await admin.json<{ empty: boolean }>('GET', `/repos/acme/${name}`)).empty;
      });
      return repositoryOn(admin, name, tokens);
    },
    stop: () => admin.server.stop(),
  };
}

function repositoryOn(admin: Admin, name: string, tokens: LabRepository['tokens']): LabRepository {
  const repo = `/repos/acme/${name}`;
  return {
    settings: { forge: 'gitea', url: `${admin.server.url}/acme/${name}`, tokenEnv: LAB_TOKEN_ENV },
    env: { [LAB_TOKEN_ENV]: tokens.write },
    tokens,
    commit: (files, branch = 'main') => push(admin, `acme/${name}`, files, branch),
    read: (path, branch = 'main') =>
      admin.text('GET', `${repo}/raw/${encodeSegments(path)}?ref=${encodeURIComponent(branch)}`),
    log: async (branch = 'main') =>
      (await admin.list<{ sha: string }>(`${repo}/commits?sha=${encodeURIComponent(branch)}&stat=false&`)).map(
        ({ sha }) => sha,
      ),
    branches: async () => (await admin.list<{ name: string }>(`${repo}/branches?`)).map((each) => each.name).sort(),
    protect: async (glob) => void (await admin.text('POST', `${repo}/branch_protections`, { rule_name: glob })),
    pullRequests: async () =>
      (await admin.list<GiteaPull>(`${repo}/pulls?state=all&`)).map(described).sort((a, b) => a.number - b.number),
    async openPullRequest(branch, { fromFork = false } = {}) {
      if (fromFork) {
        await admin.text('POST', '/orgs', { username: `fork-of-${name}` });
        await admin.text('POST', `${repo}/forks`, { organization: `fork-of-${name}` });
      }
      const owner = fromFork ? `fork-of-${name}` : 'acme';
      const file = { new_branch: branch, content: btoa(branch) };
      await admin.text('POST', `/repos/${owner}/${name}/contents/other.txt`, file);
      await admin.text('POST', `${repo}/pulls`, { head: `${owner}:${branch}`, base: 'main', title: branch });
    },
    async merge(number) {
      const body = { Do: 'merge', delete_branch_after_merge: true };
      // It answers 405 while it is still checking for conflicts.
      await waitFor('the merge', async () => {
        const response = await admin.send('POST', `${repo}/pulls/${number}/merge`, body);
        const text = await response.text();
        if (!response.ok && response.status !== 405) throw new Error(`Gitea refused the merge: ${text}`);
        return response.ok;
      });
    },
    close: async (number) => void (await admin.text('PATCH', `${repo}/pulls/${number}`, { state: 'closed' })),
  };
}

function described({ number, html_url: url, state, merged, head, base, title, body }: GiteaPull): LabPullRequest {
  return { number, url, state: merged ? 'merged' : state, branch: head.label, base: base.label, title, body };
}

/** With git, since the API cannot make a symbolic link. */
async function push(admin: Admin, repository: string, files: LabFiles, branch: string): Promise<void> {
  const cwd = await mkdtemp(join(tmpdir(), 'kedge-clone-'));
  const env = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', no_proxy: '127.0.0.1' };
  const config = ['user.name=Someone', 'user.email=someone@example.test'];
  config.push(`http.extraHeader=Authorization: ${admin.authorization}`);
  const git = async (...args: string[]): Promise<string> => {
    const flags = config.flatMap((each) => ['-c', each]);
    const { code, stdout, stderr } = await runProgram('git', [...flags, ...args], { cwd, env });
    if (code !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}`);
    return stdout;
  };
  try {
    await git('clone', `${admin.server.url}/${repository}.git`, '.');
    if (await git('branch', '--remotes', '--list', `origin/${branch}`)) await git('checkout', branch);
    for (const [path, content] of Object.entries(files)) {
      const file = join(cwd, path);
      await mkdir(dirname(file), { recursive: true });
      await (typeof content === 'object' && 'link' in content ? symlink(content.link, file) : writeFile(file, content));
    }
    await git('add', '--all');
    if (Object.keys(files).length > 0) await git('commit', '--message', 'Change files');
    await git('push', 'origin', `HEAD:refs/heads/${branch}`);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
