import { createHash, randomBytes } from 'node:crypto';
import { matchesGlob } from '../../src/base/collections.js';
import type { RepositoryAccess } from '../../src/platform/forges/failures.js';
import { LAB_TOKEN_ENV, type LabFiles, type LabPullRequest, type LabRepository } from './lab-forge.js';

export interface StoredFile {
  isLink: boolean;
  bytes: Buffer;
  /** Git's hash of the bytes. */
  blob: string;
  lastCommit: string;
}

export interface StoredCommit {
  id: string;
  parent: StoredCommit | undefined;
  files: Map<string, StoredFile>;
}

export interface StoredPull extends LabPullRequest {
  isFromFork: boolean;
}

/** The Git and the pull requests behind a stand-in. It refuses nothing: the stand-ins do, each in its own words. */
export class MemoryRepository implements LabRepository {
  readonly tokens: LabRepository['tokens'] = { write: newId(), read: newId(), stranger: newId() };
  readonly env: Record<string, string> = { [LAB_TOKEN_ENV]: this.tokens.write };
  readonly heads = new Map<string, StoredCommit>();
  readonly commits = new Map<string, StoredCommit>();
  readonly pulls: StoredPull[] = [];
  private readonly protections: string[] = [];

  constructor(
    readonly settings: RepositoryAccess,
    private readonly pullsPath: string,
  ) {}

  isProtected(branch: string): boolean {
    return this.protections.some((glob) => matchesGlob(glob, branch));
  }

  resolve(ref: string): StoredCommit | undefined {
    return this.heads.get(ref) ?? this.commits.get(ref);
  }

  write(files: LabFiles, branch: string): StoredCommit {
    const parent = this.heads.get(branch) ?? this.heads.get('main');
    const next: StoredCommit = { id: newId(), parent, files: new Map(parent?.files) };
    for (const [path, content] of Object.entries(files)) {
      const isLink = typeof content === 'object' && 'link' in content;
      const bytes = Buffer.from(isLink ? content.link : content);
      const blob = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
      next.files.set(path, { isLink, bytes, blob, lastCommit: next.id });
    }
    const head = parent && Object.keys(files).length === 0 ? parent : next;
    this.commits.set(head.id, head);
    this.heads.set(branch, head);
    return head;
  }

  /** What `head` has added since it parted from `base`. */
  compare(base: StoredCommit, head: StoredCommit): { commits: StoredCommit[]; paths: string[] } {
    const shared = new Set(historyOf(base));
    const fork = historyOf(head).find((commit) => shared.has(commit));
    return {
      commits: historyOf(head).filter((commit) => !shared.has(commit)),
      paths: [...head.files].filter(([path, { blob }]) => fork?.files.get(path)?.blob !== blob).map(([path]) => path),
    };
  }

  openPullBetween(branch: string, base: string): StoredPull | undefined {
    return this.pulls.find(
      (pull) => pull.state === 'open' && !pull.isFromFork && pull.branch === branch && pull.base === base,
    );
  }

  addPull(pull: Omit<StoredPull, 'number' | 'url' | 'state'>): StoredPull {
    const number = this.pulls.length + 1;
    this.pulls.push({ ...pull, number, url: `${this.settings.url}/${this.pullsPath}/${number}`, state: 'open' });
    return this.pulls.at(-1)!;
  }

  /** As on the real ones, that closes its pull requests. */
  deleteBranch(branch: string): void {
    this.heads.delete(branch);
    for (const pull of this.pulls)
      if (pull.branch === branch && pull.state === 'open' && !pull.isFromFork) pull.state = 'closed';
  }

  async commit(files: LabFiles, branch: string = 'main'): Promise<void> {
    this.write(files, branch);
  }

  async read(path: string, branch: string = 'main'): Promise<string> {
    return this.heads.get(branch)!.files.get(path)!.bytes.toString();
  }

  async log(branch: string = 'main'): Promise<string[]> {
    return historyOf(this.heads.get(branch)!).map(({ id }) => id);
  }

  async branches(): Promise<string[]> {
    return [...this.heads.keys()].sort();
  }

  async protect(glob: string): Promise<void> {
    this.protections.push(glob);
  }

  async pullRequests(): Promise<LabPullRequest[]> {
    return this.pulls.map(({ isFromFork, ...pull }) => pull);
  }

  async openPullRequest(branch: string, { fromFork = false } = {}): Promise<void> {
    if (!fromFork) this.write({ 'other.txt': branch }, branch);
    this.addPull({ branch, base: 'main', title: branch, body: '', isFromFork: fromFork });
  }

  /** Squashes. */
  async merge(number: number): Promise<void> {
    const pull = this.pulls[number - 1]!;
    const head = this.heads.get(pull.branch)!;
    const { paths } = this.compare(this.heads.get(pull.base)!, head);
    this.write(Object.fromEntries(paths.map((path) => [path, head.files.get(path)!.bytes])), pull.base);
    pull.state = 'merged';
    this.deleteBranch(pull.branch);
  }

  async close(number: number): Promise<void> {
    this.pulls[number - 1]!.state = 'closed';
  }
}

const newId = (): string => randomBytes(20).toString('hex');

function historyOf(commit: StoredCommit | undefined): StoredCommit[] {
  return commit ? [commit, ...historyOf(commit.parent)] : [];
}
