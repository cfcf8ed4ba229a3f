import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { LostAnswer } from './failures.js';
import type { ForgeApi } from './forge-api.js';
import type { Proposal } from './forge.js';

type BranchState =
  | { is: 'missing' }
  /** It has no commit of its own, and the file as it was read. */
  | { is: 'empty'; version: string }
  /** It has no commit of its own, and an older file. */
  | { is: 'outdated' }
  /** It differs from the base branch by the proposed file alone. */
  | { is: 'ready'; commits: number }
  | { is: 'foreign' };

const ATTEMPTS = 3;

/** A proposal's branch, on which an earlier attempt, another process or a person may have been at work. */
export class ProposalBranch {
  /** Whether this call has sent any write. */
  wasTouched: boolean = false;
  private mayBeMadeHere: boolean = false;

  constructor(
    private readonly api: ForgeApi,
    private readonly proposal: Proposal,
    private readonly pauseMs: number,
  ) {}

  /** Brings it to hold the proposed file, and says whether this call made the commit. */
  async prepare(): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      const state = await this.inspect();
      if (state.is === 'ready') return false;
      if (state.is === 'foreign') {
        throw new KedgeError('conflict', `The branch ${this.proposal.branch} exists, and holds other changes.`, {
          hint: 'Open a pull request from it yourself, or delete it and ask again.',
        });
      }
      const failure = await attempt(this.write(state));
      if (!failure) return true;
      // Another process may have been first, or only the answer was lost. The branch will tell.
      if (tries === ATTEMPTS || hasCode(failure, 'forbidden')) throw failure;
      await sleep(this.pauseMs);
    }
  }

  /** Deletes it if this call made it and nobody added to it. Says whether it is gone. */
  async withdraw(): Promise<boolean> {
    const state = await this.inspect();
    if (state.is === 'missing') return true;
    const isOnlyOurs = state.is === 'empty' || (state.is === 'ready' && state.commits === 1);
    if (!this.mayBeMadeHere || !isOnlyOurs) return false;
    await this.api.deleteBranch(this.proposal.branch);
    return true;
  }

  private async write(state: BranchState): Promise<void> {
    const { api, proposal } = this;
    this.wasTouched = true;
    if (state.is === 'empty') return api.commit(proposal, state.version);
    if (state.is === 'outdated') await api.deleteBranch(proposal.branch);
    const made = await attempt(api.createBranch(proposal));
    this.mayBeMadeHere ||= !(made instanceof KedgeError) || made instanceof LostAnswer;
    if (made instanceof KedgeError) throw made;
    if (made === 'empty') await api.commit(proposal, proposal.base.version);
  }

  private async inspect(): Promise<BranchState> {
    const { api } = this;
    const { base, branch, text } = this.proposal;
    const head = await api.head(branch);
    if (!head) return { is: 'missing' };
    if (head === base.commit) return { is: 'empty', version: base.version };
    // Whoever made the branch may have read a later commit than this call did.
    const { commits, paths } = await api.compare((await api.head(base.branch)) ?? base.commit, head);
    if (paths.some((path) => path !== base.path)) return { is: 'foreign' };
    const entry = await api.entry(base.path, head);
    const file = entry?.type === 'file' ? entry : undefined;
    if (commits > 0) return file?.bytes.equals(Buffer.from(text)) ? { is: 'ready', commits } : { is: 'foreign' };
    return file?.bytes.equals(Buffer.from(base.text)) ? { is: 'empty', version: file.version } : { is: 'outdated' };
  }
}
