import { lastingKeys, sourceChangeView } from '../../model/finding/source-change.js';
import { HIDDEN, HIDDEN_NOTE } from '../../model/masking/free-texts.js';
import { addressOf } from '../../model/run/run.js';
import { type Block, codeBlock, heading, labelled, list, note, paragraph } from '../../model/view/view.js';
import { branchOf, type Draft, type ProposalState, type Proposed } from './proposal.js';

const NEXT = {
  open: 'Kedge never merges. Review it, merge it, and deploy.',
  merged: 'It is merged. The fix lasts once that is deployed.',
  closed: 'It was closed without a merge. Kedge opens only one for each run: reopen it, or make the change by hand.',
};

export function draftView({ run, repository, base, diff, warnings, masker }: Draft): Block[] {
  return [
    heading(`Pull request for run ${run.id} on ${addressOf(run.target)}`, 'info'),
    paragraph(
      'It would change ',
      { code: base.path },
      ` in ${repository}, from a new branch ${branchOf(run)} into ${base.branch}.`,
    ),
    codeBlock(diff, true),
    ...(masker.hidesFreeText && diff.includes(HIDDEN) ? [note(HIDDEN_NOTE)] : []),
    ...warningsView(warnings),
  ];
}

export function proposalView(proposal: ProposalState): Block[] {
  const { id } = proposal.run;
  switch (proposal.state) {
    case 'planned':
      return draftView(proposal);
    case 'declined':
      return [paragraph('Cancelled. Nothing was written.')];
    case 'opened':
    case 'exists':
      return proposedView(proposal);
    case 'unchanged':
      return [
        heading(`Run ${id} needs no pull request`, 'good'),
        paragraph(
          { code: proposal.base.path },
          ` has the change already, on ${proposal.base.branch}. The fix lasts once that is deployed.`,
        ),
      ];
    case 'refused': {
      const { message, hint } = proposal.error;
      return [
        heading(`Could not open a pull request for run ${id}`, 'warning'),
        paragraph(message, hint ? ` ${hint}` : ''),
        ...sourceChangeView(proposal.sourceChange),
      ];
    }
  }
}

function proposedView({ state, run, pullRequest, warnings }: Proposed): Block[] {
  const { url } = pullRequest;
  return [
    heading(
      state === 'opened' ? `Opened a pull request for run ${run.id}` : `Run ${run.id} has a pull request already`,
      'good',
    ),
    ...(pullRequest.state
      ? [paragraph({ link: url, text: url }), paragraph(NEXT[pullRequest.state])]
      : [paragraph(url)]),
    ...warningsView(warnings),
  ];
}

function warningsView(warnings: string[]): Block[] {
  return warnings.length > 0 ? [labelled('Warnings'), list(warnings)] : [];
}

/** It names each key, since a draft also holds the file's text, which is not masked. */
export function proposalJson(proposal: ProposalState): object {
  const { state, run } = proposal;
  const error = proposal.state === 'refused' ? proposal.error : undefined;
  return {
    run: run.id,
    target: run.target,
    state,
    pullRequest: 'pullRequest' in proposal ? proposal.pullRequest : null,
    ...('base' in proposal && { file: proposal.base.path, base: proposal.base.branch }),
    ...('diff' in proposal && { repository: proposal.repository, branch: branchOf(run), diff: proposal.diff }),
    ...('sourceChange' in proposal && lastingKeys(proposal.sourceChange)),
    ...(error && { error: { code: error.code, message: error.message, hint: error.hint ?? null } }),
    warnings: 'warnings' in proposal ? proposal.warnings : [],
  };
}
