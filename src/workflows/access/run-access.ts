import type { Logger } from 'pino';
import { attempt, KedgeError, refusal } from '../../base/errors.js';
import type { Person, Run, TargetName } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { assertMayRead } from '../../platform/kube/access.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import { type AuditEntry, auditEntry, entryFor } from '../audit/audit-entry.js';
import type { AuditTrail } from '../audit/audit-trail.js';
import { accessIn } from './cluster-limits.js';
import type { Policy } from './policy.js';
import { denial } from './rules.js';

/** The buttons of a run's message, as the audit trail names them. */
export type RunAnswer = 'approve' | 'reject' | 'cancel' | 'done' | 'abort' | 'plan again' | 'review';

/** Applies the policy to requests for runs and answers to them. Every refusal goes into the audit trail. */
export class RunAccess {
  constructor(
    private readonly policy: Policy,
    private readonly audit: Pick<AuditTrail, 'append'>,
    private readonly log: Logger,
  ) {}

  assertMayRequest(person: Person, target: TargetName, runbook: string, onlyInspects?: boolean): Promise<void> {
    return this.audited(`request ${runbook}`, { person, target }, async () => {
      await this.policy.directory.person(person.id);
      await this.policy.assertMayRequest(person.id, target, runbook, onlyInspects);
    });
  }

  assertMayRequestOn(
    person: Person,
    clusters: string[],
    runbook: string | undefined,
    onlyInspects?: boolean,
  ): Promise<void> {
    const target = { cluster: clusters[0]!, namespace: '*', name: '*' };
    return this.audited(`open the form of ${runbook ?? 'a change'}`, { person, target }, async () => {
      const problems = await Promise.all(
        clusters.map((cluster) => attempt(this.policy.assertMayRequest(person.id, { cluster }, runbook, onlyInspects))),
      );
      if (problems.every(Boolean)) throw problems[0];
    });
  }

  /** A pull request needs the same right as asking for the run did. */
  assertMayPropose(person: Person, { id, target, runbook }: Run): Promise<void> {
    return this.audited('propose', { person, target, run: id }, async () => {
      await this.policy.directory.person(person.id);
      await this.policy.assertMayRequest(person.id, target, runbook.name);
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

  async assertMayReject(person: Person, run: StoredRun): Promise<void> {
    await this.audited('reject', { person, target: run.target, run: run.id }, async () => {
      await this.policy.directory.person(person.id);
      await this.policy.assertIsApprover(person.id, run);
    });
  }

  /** Gives the person who clicked, as Slack's directory knows them now. */
  async authorise(answer: RunAnswer, { user, team, channel }: Interaction, run: StoredRun): Promise<Person> {
    const { policy } = this;
    const { at, event, ...facts } = entryFor(run, 'refused', { person: { id: user, name: user } });
    const person = await this.audited(answer, facts, () => policy.directory.person(user, team));
    await this.audited(answer, { ...facts, person }, async () => {
      if (channel !== undefined && channel !== run.message.channel)
        throw denial('A plan is answered only in the channel where it was asked for.', [
          'That is ',
          { channel: run.message.channel },
          '.',
        ]);
      // Outside its channel, a plan is shown only to those who may read it there.
      if (channel === undefined) await this.assertMayReadAtHome(user, run);
      switch (answer) {
        case 'approve':
          return policy.assertMayApprove(user, run);
        case 'reject':
          return policy.assertIsApprover(user, run);
        case 'cancel':
          return policy.assertMayCancel(user, run);
        case 'done':
        case 'abort':
          return policy.assertMayAnswerManualStep(user, run);
        // Planning again is a new request, and is checked as one.
        case 'plan again':
        case 'review':
          return;
      }
    });
    return person;
  }

  private async assertMayReadAtHome(user: string, { target }: StoredRun): Promise<void> {
    await this.policy.assertMayRead(target.cluster, undefined, user);
    assertMayRead(accessIn(this.policy.environmentOf(target.cluster), undefined), target.namespace);
  }

  private async audited<T>(attempted: string, facts: Partial<AuditEntry>, check: () => Promise<T>): Promise<T> {
    const result = await attempt(check());
    if (!(result instanceof KedgeError)) return result;
    this.log.info({ run: facts.run, user: facts.person?.id, attempted, reason: result.message }, 'Refused');
    await attempt(this.audit.append(auditEntry('refused', { ...facts, detail: `${attempted}: ${result.message}` })));
    throw result;
  }
}
