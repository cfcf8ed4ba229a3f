import type { Logger } from 'pino';
import { KedgeError, refusal } from '../../base/errors.js';
import { parseSpan } from '../../base/words.js';
import { addressOf, isFinished, type Person, type Run, type TargetName } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import { describeFailure, isOutsideChannel } from '../../platform/slack-api/refusals.js';
import type { Policy } from '../access/policy.js';
import type { RunAccess, RunAnswer } from '../access/run-access.js';
import { consultJournal, evidenceFor, type JournalEvidence } from './journal-evidence.js';
import { followJournal } from './journal-transitions.js';
import { askToPostAgain, noteMessage } from './message-transitions.js';
import type { AskedRunbook } from './plan-run.js';
import type { Posting, Publisher } from './publisher.js';
import type { RunChange } from './run-change.js';
import { readButtonValue } from './run-message.js';
import type { RunStore } from './run-store.js';
import {
  answerManualStep,
  approveRun,
  assertStillAsked,
  awaitApproval,
  cancelRun,
  explainRejection,
  rejectRun,
} from './transitions.js';

/** The form that follows Reject must open within 3 s of the click. A slower journal is left to the sweep. */
const JOURNAL_DEADLINE_MS = 1500;

export interface ApprovalParts {
  runs: RunStore;
  policy: Pick<Policy, 'approversFor' | 'environmentOf' | 'limitedFleet'>;
  access: RunAccess;
  publisher: Pick<Publisher, 'publishNew'>;
  log: Logger;
}

/** A run from its request in Slack until it is queued or withdrawn, and whenever it waits for a person again. A worker takes it from there. */
export class Approvals {
  constructor(private readonly parts: ApprovalParts) {}

  /** Refuses, before any planning, a request that may not be made or could not be stored. */
  async admit(person: Person, target: TargetName, runbook: AskedRunbook): Promise<void> {
    await this.parts.runs.assertAvailable();
    await this.parts.access.assertMayRequest(person, target, runbook.name, runbook.onlyInspects);
  }

  /** The same for a form, which opens before its target is known: the person must be admitted to one of the clusters. */
  admitTo(person: Person, clusters: string[], runbook: AskedRunbook | undefined): Promise<void> {
    return this.parts.access.assertMayRequestOn(person, clusters, runbook?.name, runbook?.onlyInspects);
  }

  /** Stores the plan and posts it. If Slack is down, the publisher posts it later. */
  async request(planned: Run, channel: string, command: string[]): Promise<{ run: StoredRun; posting: Posting }> {
    const { policy, publisher, log } = this.parts;
    const { id, target, runbook, requester } = planned;
    const expiresInMs = parseSpan(policy.environmentOf(target.cluster).expires)!;
    const run = awaitApproval(planned, { ...policy.approversFor(planned), expiresInMs, channel, command });
    const posting = await publisher.publishNew(run);
    log.info({ run: id, runbook: runbook.name, target: addressOf(target), user: requester.id }, 'Requested');
    if (typeof posting === 'object' && !isOutsideChannel(posting.refused))
      throw refusal(
        `Slack refused the plan (${describeFailure(posting.refused)}), so no approver could see it. It is cancelled.`,
        'Ask in another channel, or have an admin let Kedge post here.',
      );
    if (typeof posting === 'object')
      throw refusal(
        'Kedge is not in this channel, so no approver could see the plan.',
        'Invite it with /invite @kedge, and ask again.',
      );
    return { run, posting };
  }

  async cancel(found: Run, person: Person, reason: string | undefined): Promise<StoredRun> {
    // What was found may be from the journal, which does not decide who may cancel.
    const run = (await this.parts.runs.get(found.id)) ?? found;
    await this.parts.access.assertMayCancel(person, run);
    return this.decide(run, (stored, evidence) => cancelRun(stored, person, evidence, reason));
  }

  /** For the typed command. Like a cancel, it works in any channel that may read the run. */
  async reject(found: Run, person: Person, reason: string | undefined): Promise<StoredRun> {
    const run = await this.parts.runs.get(found.id);
    if (!run) throw refusal(`Run ${found.id} does not wait for approval in Slack.`, `See: runs ${found.id}`);
    await this.parts.access.assertMayReject(person, run);
    const rejected = await this.decide(run, (stored, evidence) => rejectRun(stored, person, evidence));
    return reason ? this.parts.runs.change(run.id, (stored) => explainRejection(stored, person, reason)) : rejected;
  }

  /** `value` is that of the button. */
  async answer(
    answer: Exclude<RunAnswer, 'plan again' | 'review'>,
    value: string,
    interaction: Interaction,
  ): Promise<StoredRun> {
    const { id, question } = readButtonValue(value);
    const { person, run } = await this.authorise(answer, id, interaction);
    return this.decide(run, (stored, evidence) => {
      // The person's right was checked against `run`.
      if (answer === 'approve' || answer === 'done') for (const each of [run, stored]) assertStillAsked(each, question);
      if (answer === 'done' || answer === 'abort') return answerManualStep(stored, answer, person, evidence);
      return { approve: approveRun, reject: rejectRun, cancel: cancelRun }[answer](stored, person, evidence);
    });
  }

  /** Slack never confirmed the plan's post, and someone in the channel does not see it. */
  async postAgain(id: string, interaction: Interaction): Promise<void> {
    await this.authorise('plan again', id, { ...interaction, message: undefined });
    await this.parts.runs.change(id, askToPostAgain);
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
    const { channel, message } = interaction;
    // A click is the only way to learn of a post that Slack took and did not confirm.
    if (message && message !== run.message.ts && channel === run.message.channel)
      await this.parts.runs.change(id, (stored) => noteMessage(stored, message));
    return { person: await this.parts.access.authorise(answer, interaction, run), run };
  }

  /** A restored Redis can offer the buttons of a run that has since been executed, so the journal is asked first. */
  private async decide(
    run: Run,
    transition: (stored: StoredRun, evidence: JournalEvidence) => RunChange,
  ): Promise<StoredRun> {
    const { runs, policy } = this.parts;
    const evidence = await consultJournal(() => policy.limitedFleet(), run, JOURNAL_DEADLINE_MS);
    if (evidence.journal === 'found') {
      const hasEnded = isFinished(evidence.run.state);
      await runs.change(run.id, (stored) =>
        hasEnded || stored.state === 'queued' ? followJournal(stored, evidenceFor(stored, run, evidence)) : undefined,
      );
    }
    return runs.change(run.id, (stored) => transition(stored, evidenceFor(stored, run, evidence)));
  }
}
