/** One file at the head of a branch. */
export interface RepositoryFile {
  path: string;
  branch: string;
  text: string;
  /** The commit that was read. */
  commit: string;
  /** What the forge takes to tell that the file has not changed since. */
  version: string;
}

export interface PullRequest {
  url: string;
  state: 'open' | 'merged' | 'closed';
}

export interface Proposal {
  base: RepositoryFile;
  text: string;
  /** The new branch. It is never the base branch. */
  branch: string;
  /** Of the commit too. */
  title: string;
  /** Markdown. */
  body: string;
}

/** One repository on GitHub, GitLab or Gitea. It can neither merge nor write to a branch that it did not make. */
export interface Forge {
  /** Without a branch, from the repository's default one. */
  readFile(path: string, branch?: string): Promise<RepositoryFile>;
  /** The one from this branch, whatever has become of it. */
  findPullRequest(branch: string): Promise<PullRequest | undefined>;
  /**
   * Safe to repeat, and to call from two processes at once: one branch gets one pull request. It fails with `conflict`
   * if the file has changed since it was read. A failure leaves no branch, or says that it did.
   */
  openPullRequest(proposal: Proposal): Promise<PullRequest & { isNew: boolean }>;
}
