import type { RepositoryAccess } from '../../src/platform/forges/failures.js';

/** By path. `link` makes a symbolic link. */
export type LabFiles = Record<string, string | Buffer | { link: string }>;

export interface LabPullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  branch: string;
  base: string;
  title: string;
  body: string;
}

/** A private repository whose default branch is `main`. Whatever is done here is done by someone other than Kedge. */
export interface LabRepository {
  /** With `release` and `file`, an entry of `repositories:`. */
  settings: RepositoryAccess;
  /** Holds `tokens.write` in the variable that `settings` names. */
  env: Record<string, string>;
  /** `stranger` is valid, and has no access to this repository. */
  tokens: { write: string; read: string; stranger: string };
  /** A branch that is not there is first made from `main`. With no files, that is all. */
  commit(files: LabFiles, branch?: string): Promise<void>;
  /** Keeps a BOM and the line ends. */
  read(path: string, branch?: string): Promise<string>;
  /** The commits of a branch, newest first. */
  log(branch?: string): Promise<string[]>;
  /** Sorted. */
  branches(): Promise<string[]>;
  /** Nobody may create or push to a branch that matches. */
  protect(glob: string): Promise<void>;
  /** Oldest first. */
  pullRequests(): Promise<LabPullRequest[]>;
  /** From a new branch with a commit of its own. */
  openPullRequest(branch: string, options?: { fromFork?: boolean }): Promise<void>;
  /** Also deletes its branch. */
  merge(number: number): Promise<void>;
  close(number: number): Promise<void>;
}

/** A real Gitea, or a stand-in for GitHub or GitLab, on loopback. */
export interface LabForge {
  createRepository(files: LabFiles): Promise<LabRepository>;
  stop(): Promise<void>;
}

export const LAB_TOKEN_ENV = 'FORGE_TOKEN';
