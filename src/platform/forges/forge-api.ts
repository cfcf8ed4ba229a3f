import type { Proposal, PullRequest } from './forge.js';

export type TreeEntry =
  | { type: 'file'; bytes: Buffer; version: string }
  /** `large` is a file beyond `limits.repositoryFileBytes`. */
  | { type: 'folder' | 'symbolic link' | 'submodule' | 'large' };

export interface NumberedPullRequest extends PullRequest {
  number: number;
}

/** The calls in which the forges differ. None decides anything, and none is safe to repeat blindly. */
export interface ForgeApi {
  /** Fails with `not-found` where the repository is not there, as the calls that give undefined do not. */
  defaultBranch(): Promise<string>;
  /** The commit at the head of a branch. */
  head(branch: string): Promise<string | undefined>;
  entry(path: string, commit: string): Promise<TreeEntry | undefined>;
  /** What `head` has that `base` has not. */
  compare(base: string, head: string): Promise<{ commits: number; paths: string[] }>;
  /** In any state, from this repository's own branch and not from a fork's. `base` is where they are likely to go. */
  pullRequests(branch: string, base: string | undefined): Promise<NumberedPullRequest[]>;
  /** Fails if the branch exists. A forge that can make the commit in the same call does. */
  createBranch(proposal: Proposal): Promise<'empty' | 'committed'>;
  /** On the proposal's branch. Fails if the file there is not at `version`. */
  commit(proposal: Proposal, version: string): Promise<void>;
  deleteBranch(branch: string): Promise<void>;
  createPullRequest(proposal: Proposal): Promise<NumberedPullRequest>;
  closePullRequest(number: number): Promise<void>;
}

/** For a URL in which the slashes stay. */
export function encodeSegments(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/');
}
