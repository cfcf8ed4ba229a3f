import { isApplied, type Run } from '../../model/run/run.js';
import { type Block, labelled, suggestions } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import { repositoryFor } from '../../platform/config/repositories.js';

export const PROPOSE_LABEL = 'Open a pull request';

export function isProposable(config: Config, run: Run): boolean {
  const isOpen = isApplied(run) && !run.undoneBy && !run.pullRequest;
  return isOpen && Boolean(run.lasting) && repositoryFor(config, run.target) !== undefined;
}

export function pullRequestOffer(config: Config, run: Run): Block[] {
  const command = ['propose', run.id, '-n', run.target.namespace];
  return isProposable(config, run) ? [suggestions({ label: PROPOSE_LABEL, command })] : [];
}

/** It is text and no link, since it may come from a journal, which can be forged. */
export function pullRequestView({ pullRequest }: Run): Block[] {
  return pullRequest ? [labelled('Pull request', pullRequest.url)] : [];
}
