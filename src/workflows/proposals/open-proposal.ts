import { attempt, KedgeError } from '../../base/errors.js';
import type { Person } from '../../model/run/run.js';
import { branchOf, type Draft, type Proposed, type RefusedProposal } from './proposal.js';
import { pullRequestBody, pullRequestTitle } from './pull-request-text.js';

/** Commits exactly the draft's text, and only onto the file that it was made from. Safe to repeat. */
export async function openProposal(draft: Draft, person: Person): Promise<Proposed | RefusedProposal> {
  const { run, forge, base, text } = draft;
  const [title, body] = [pullRequestTitle(run), pullRequestBody(draft, person)];
  const opened = await attempt(forge.openPullRequest({ base, text, branch: branchOf(run), title, body }));
  if (opened instanceof KedgeError) return refuseProposal(draft, opened);
  const { isNew, ...pullRequest } = opened;
  return { state: isNew ? 'opened' : 'exists', run, pullRequest, person, warnings: [] };
}

export function refuseProposal(
  { run, sourceChange, masker }: Pick<Draft, 'run' | 'sourceChange' | 'masker'>,
  { code, message, hint }: KedgeError,
): RefusedProposal {
  const error = new KedgeError(code, masker.sentence(message), { hint: hint && masker.sentence(hint) });
  return { state: 'refused', run, error, sourceChange };
}
