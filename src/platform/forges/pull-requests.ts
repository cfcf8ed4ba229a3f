import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, KedgeError, refusal } from '../../base/errors.js';
import { LostAnswer } from './failures.js';
import type { ForgeApi, NumberedPullRequest } from './forge-api.js';
import type { Proposal, PullRequest } from './forge.js';
import { ProposalBranch } from './proposal-branch.js';

type Opened = PullRequest & { isNew: boolean };

/** How many pauses the process that made the commit is given to open the pull request. */
const HEAD_START = 8;
const STATES = ['open', 'merged', 'closed'];

/** Of several, the one that matters most, and of those the first. */
export async function pullRequestFrom(
  api: ForgeApi,
  branch: string,
  base: string | undefined,
): Promise<PullRequest | undefined> {
  const [first] = (await api.pullRequests(branch, base)).sort(
    (a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || a.number - b.number,
  );
  return first && { url: first.url, state: first.state };
}

/** `Forge.openPullRequest`. The forge holds all the state, so any call can finish what another began. */
export async function openOnePullRequest(api: ForgeApi, proposal: Proposal, pauseMs: number): Promise<Opened> {
  const { base } = proposal;
  if (proposal.branch === base.branch)
    throw refusal(`Kedge does not write to the base branch, ${base.branch}.`, 'Propose from another branch.');
  const find = (): Promise<PullRequest | undefined> => pullRequestFrom(api, proposal.branch, base.branch);

  // In this order, a file that changed because the pull request was just merged is no conflict.
  const isCurrent = await isUnchanged(api, proposal);
  const earlier = await find();
  if (earlier) return { ...earlier, isNew: false };
  if (!isCurrent) {
    throw new KedgeError('conflict', `${base.path} has changed on ${base.branch} since Kedge read it.`, {
      hint: 'Ask again, to see the change against the new file.',
    });
  }
  if (proposal.text === base.text) throw refusal(`${base.path} already says this.`, 'There is nothing to propose.');

  const branch = new ProposalBranch(api, proposal, pauseMs);
  let wasAsked = false;
  try {
    // Gitea and GitLab can let two requests of the same moment both through, so the maker of the commit goes first.
    const pauses = (await branch.prepare()) ? 0 : HEAD_START;
    let other = await find();
    for (let paused = 0; !other && paused < pauses; paused++) other = await sleep(pauseMs).then(find);
    if (other) {
      if (other.state !== 'open') await attempt(branch.withdraw());
      return { ...other, isNew: false };
    }
    wasAsked = true;
    return await keepFirst(api, proposal, await api.createPullRequest(proposal));
  } catch (error) {
    if (!(error instanceof KedgeError) || !(branch.wasTouched || wasAsked)) throw error;
    const mayBeOpened = wasAsked && error instanceof LostAnswer;
    const found = await attempt(find());
    if (found && !(found instanceof KedgeError)) return { ...found, isNew: mayBeOpened };
    if (error.code === 'conflict') throw error;
    // Deleting the branch would close a pull request that is there unseen, or is still on its way.
    const isGone = mayBeOpened ? false : (found ?? (await attempt(branch.withdraw())));
    throw new KedgeError(error.code, `${error.message} ${describeRest(proposal.branch, isGone, mayBeOpened)}`, {
      hint: error.hint,
    });
  }
}

async function isUnchanged(api: ForgeApi, { base }: Proposal): Promise<boolean> {
  const head = await api.head(base.branch);
  if (head === base.commit) return true;
  const entry = head === undefined ? undefined : await api.entry(base.path, head);
  return entry?.type === 'file' && entry.bytes.equals(Buffer.from(base.text));
}

/** If the forge did let two through, the later one closes itself. */
async function keepFirst(api: ForgeApi, proposal: Proposal, own: NumberedPullRequest): Promise<Opened> {
  const all = await attempt(api.pullRequests(proposal.branch, proposal.base.branch));
  const [first] = (all instanceof KedgeError ? [] : all)
    .filter(({ number, state }) => state === 'open' && number < own.number)
    .sort((a, b) => a.number - b.number);
  if (first) await attempt(api.closePullRequest(own.number));
  return { url: (first ?? own).url, state: 'open', isNew: !first };
}

function describeRest(branch: string, isGone: boolean | KedgeError, mayBeOpened: boolean): string {
  if (mayBeOpened)
    return `The branch ${branch} is left with its commit, and the pull request may have been opened. Kedge will open no second one.`;
  if (isGone === true) return 'Nothing is left in the repository.';
  return `The branch ${branch} ${isGone === false ? 'is' : 'may be'} left, without a pull request. Kedge can go on from there.`;
}
