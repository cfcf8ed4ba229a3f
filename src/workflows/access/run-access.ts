import type { Logger } from 'pino';
import { attempt, KedgeError, refusal } from '../../base/errors.js';
import type { Person, Run, TargetName } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import { type AuditEntry, auditEntry, entryFor } from '../audit/audit-entry.js';
import type { AuditTrail } from '../audit/audit-trail.js';
import type { Policy } from './policy.js';

/** The buttons of a run's message, as the audit trail names them. */
export type RunAnswer = 'approve' | 'reject' | 'cancel' | 'plan again';

/** Applies the policy to requests for runs and answers to them. Every refusal goes into the audit trail. */
export class RunAccess {
  constructor(
    private readonly policy: Policy,
    private readonly audit: Pick<AuditTrail, 'append'>,
    private readonly log: Logger,
  ) {}

  assertMayRequest(person: Person, target: TargetName, runbook: string): Promise<void> {
    return this.audited(`request ${runbook}`, { person, target }, async () => {
      await this.policy.directory.person(person.id);
      await this.policy.assertMayRequest(person.id, target, runbook);
    });
  }

  /** For the typed command, which works in any channel that may read the run. */
  async assertMayCancel(person: Person, run: Run): Promise<void> {
    if (run.door === 'terminal')
      throw refusal(`Run ${run.id} was started in a terminal.`, `Cancel it from one: kedge cancel ${run.id}`);
    await this.audited('cancel', { person, target: run.target, run: run.id }, () =>
      this.policy.assertMayCancel(person.id, run),
    );
  }

  /** Gives the person who clicked, as Slack's directory knows them now. */
  async authorise(answer: RunAnswer, { user, team, channel }: Interaction, run: StoredRun): Promise<Person> {
    const { policy } = this;
    const { at, event, ...facts } = entryFor(run, 'refused', { person: { id: user, name: user } });
    const person = await this.audited(answer, facts, () => policy.directory.person(user, team));
    await this.audited(answer, { ...facts, person }, async () => {
      if (channel !== run.message.channel)
        throw new KedgeError('forbidden', 'A plan is answered only in the channel where it was asked for.');
      switch (answer) {
        case 'approve':
          return policy.assertMayApprove(user, run);
        case 'reject':
          return policy.assertIsApprover(user, run);
        case 'cancel':
          return policy.assertMayCancel(user, run);
        case 'plan again':
          // It is a new request, and is checked as one.
          return;
      }
    });
    return person;
  }

  private async audited<T>(attempted: string, facts: Partial<AuditEntry>, check: () => Promise<T>): Promise<T> {
    const result = await attempt(check());
    if (!(result instanceof KedgeError)) return result;
    this.log.info({ run: facts.run, user: facts.person?.id, attempted, reason: result.message }, 'Refused');
    await attempt(this.audit.append(auditEntry('refused', { ...facts, detail: `${attempted}: ${result.message}` })));
    throw result;
  }
}
