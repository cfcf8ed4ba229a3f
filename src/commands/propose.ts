import { paragraph } from '../model/view/view.js';
import { openProposal } from '../workflows/proposals/open-proposal.js';
import { prepareProposal } from '../workflows/proposals/prepare-proposal.js';
import { proposalJson, proposalView } from '../workflows/proposals/proposal-view.js';
import type { ProposalState } from '../workflows/proposals/proposal.js';
import { recordPullRequest } from '../workflows/proposals/record-pull-request.js';
import { findRun } from '../workflows/runs/find-runs.js';
import { withUndo } from '../workflows/runs/undone.js';
import { type Handler, type Outcome, whereOf } from './command.js';

export const propose: Handler = async (input, context) => {
  const where = whereOf(input, context);
  const found = await findRun(context, where, input.args[0]!);
  const proposer = await context.proposer();
  await proposer.admit(found.run);
  context.progress('Reading the repository');
  const { config, caller } = context;
  const run = await withUndo(context, where, found.run);
  let proposal = await prepareProposal({ fleet: await context.fleet(), config, env: proposer.env }, run);
  if (input.flags['dry-run']) {
    const dryRun = paragraph('This was a dry run. Nothing was written.');
    return {
      ...outcomeOf(proposal),
      ...(proposal.state === 'planned' && { view: () => [...proposalView(proposal), dryRun] }),
    };
  }
  if (proposal.state === 'planned') {
    const answer = await proposer.confirm(proposal);
    if (answer === 'no') return outcomeOf({ ...proposal, state: 'declined' });
    if (answer !== 'yes') return { ...outcomeOf(proposal), view: () => answer };
    context.progress('Opening the pull request');
    proposal = await openProposal(proposal, caller.person);
  }
  if (proposal.state === 'opened' || proposal.state === 'exists')
    proposal = await recordPullRequest(proposal, found, (await context.store())?.runs);
  return outcomeOf(proposal);
};

function outcomeOf(proposal: ProposalState): Outcome {
  return {
    json: proposalJson(proposal),
    view: () => proposalView(proposal),
    exitCode: proposal.state === 'refused' || proposal.state === 'declined' ? 1 : 0,
  };
}
