import type { Logger } from 'pino';
import { KedgeError, refusal } from '../../base/errors.js';
import { parseSpan } from '../../base/words.js';
import { addressOf, type Person, type Run, type TargetName } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import type { Policy } from '../access/policy.js';
import type { RunAccess, RunAnswer } from '../access/run-access.js';
import type { Publisher } from './publisher.js';
import type { RunStore } from './run-store.js';
import { approveRun, awaitApproval, cancelRun, explainRejection, rejectRun } from './transitions.js';

export interface ApprovalParts {
  runs: RunStore;
  policy: Pick<Policy, 'approversFor' | 'environmentOf'>;
  access: RunAccess;
  publisher: Pick<Publisher, 'publishNew'>;
  log: Logger;
}

/** A run from its request in Slack until it is queued or withdrawn. A worker takes it from there. */
export class Approvals {
  constructor(private readonly parts: ApprovalParts) {}

  /** Refuses, before any planning, a request that may not be made or could not be stored. */
  async admit(person: Person, target: TargetName, runbook: string): Promise<void> {
    await this.parts.runs.assertAvailable();
    await this.parts.access.assertMayRequest(person, target, runbook);
  }

  /** Stores the plan and posts it. If Slack is down, the publisher posts it later. */
  async request(planned: Run, channel: string, command: string[]): Promise<{ run: StoredRun; isPosted: boolean }> {
    const { policy, publisher, log } = this.parts;
    const { id, target, runbook, requester } = planned;
    const expiresInMs = parseSpan(policy.environmentOf(target.cluster).expires)!;
    const run = awaitApproval(planned, { ...policy.approversFor(planned), expiresInMs, channel, command });
    const posting = await publisher.publishNew(run);
    log.info({ run: id, runbook: runbook.name, target: addressOf(target), user: requester.id }, 'Requested');
    if (posting === 'outside-channel')
      throw refusal(
        'Kedge is not in this channel, so no approver could see the plan.',
        'Invite it with /invite @kedge, and ask again.',
      );
    return { run, isPosted: posting === 'posted' };
  }

  async cancel(run: Run, person: Person, reason: string | undefined): Promise<StoredRun> {
    await this.parts.access.assertMayCancel(person, run);
    return this.parts.runs.change(run.id, (stored) => cancelRun(stored, person, reason));
  }

  async answer(answer: 'approve' | 'reject' | 'cancel', id: string, interaction: Interaction): Promise<StoredRun> {
    const { person } = await this.authorise(answer, id, interaction);
    const decide = { approve: approveRun, reject: rejectRun, cancel: cancelRun }[answer];
    return this.parts.runs.change(id, (run) => decide(run, person));
  }

  async addReason(id: string, interaction: Interaction, reason: string): Promise<void> {
    const { person } = await this.authorise('reject', id, interaction);
    await this.parts.runs.change(id, (run) => explainRejection(run, person, reason));
  }

  /** `id` is all that a button carries. Everything else comes from the store and from Slack's directory. */
  async authorise(
    answer: RunAnswer,
    id: string,
    interaction: Interaction,
  ): Promise<{ person: Person; run: StoredRun }> {
    const run = await this.parts.runs.get(id);
    if (!run) throw new KedgeError('not-found', 'That run is no longer stored.', { hint: 'Ask for it again.' });
    return { person: await this.parts.access.authorise(answer, interaction, run), run };
  }
}
