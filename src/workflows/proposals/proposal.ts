import type { KedgeError } from '../../base/errors.js';
import type { SourceChange } from '../../model/finding/source-change.js';
import type { Masker } from '../../model/masking/masker.js';
import type { Person, Run } from '../../model/run/run.js';
import type { Forge, PullRequest, RepositoryFile } from '../../platform/forges/forge.js';

/** How far the request for a run's pull request has come. */
export type ProposalState =
  Draft | (Omit<Draft, 'state'> & { state: 'declined' }) | Proposed | Unchanged | RefusedProposal;

/** An edit of the values file that nobody has agreed to yet. */
export interface Draft {
  state: 'planned';
  run: Run;
  /** The repository's address. */
  repository: string;
  forge: Forge;
  /** Neither the file nor its new text is masked. */
  base: RepositoryFile;
  text: string;
  /** Of just this change to just this file. */
  digest: string;
  /** Masked. */
  diff: string;
  warnings: string[];
  sourceChange: SourceChange;
  masker: Masker;
}

export interface Proposed {
  state: 'opened' | 'exists';
  run: Run;
  /** It has no state if the forge did not confirm it. */
  pullRequest: Pick<PullRequest, 'url'> & Partial<PullRequest>;
  /** Who has just agreed to it. */
  person?: Person;
  warnings: string[];
}

/** The file has the change already. */
export interface Unchanged {
  state: 'unchanged';
  run: Run;
  base: RepositoryFile;
}

export interface RefusedProposal {
  state: 'refused';
  run: Run;
  /** Masked. */
  error: KedgeError;
  /** What to commit by hand. */
  sourceChange: SourceChange;
}

/** One name for each run, so that the forge itself keeps it to one pull request. */
export function branchOf({ id }: Run): string {
  return `kedge/${id}`;
}
