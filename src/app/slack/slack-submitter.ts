import { attempt, KedgeError, refusal } from '../../base/errors.js';
import { parseSpan } from '../../base/words.js';
import type { Input, Outcome } from '../../commands/command.js';
import type { RunSubmitter } from '../../commands/run-submitter.js';
import { addressOf, type Person, resultOf, type TargetName } from '../../model/run/run.js';
import { paragraph } from '../../model/view/view.js';
import { isOutsideChannel } from '../../platform/slack-api/api.js';
import type { Planned } from '../../remediation/engine/plan/finish-plan.js';
import { type AuditEntry, auditEntry } from '../../workflows/audit/audit-entry.js';
import type { FoundRun } from '../../workflows/runs/find-runs.js';
import type { StoredRun } from '../../workflows/runs/run-store.js';
import { cancelRun, ending } from '../../workflows/runs/transitions.js';
import type { Bot } from '../server/wiring.js';

/** Runs a check of someone's rights, and writes a refusal into the audit trail. */
export async function audited<T>(
  { store, log }: Bot,
  attempted: string,
  facts: Partial<AuditEntry>,
  check: () => Promise<T>,
): Promise<T> {
  const result = await attempt(check());
  if (!(result instanceof KedgeError)) return result;
  log.info({ run: facts.run, user: facts.person?.id, attempted, reason: result.message }, 'Refused');
  await attempt(store.audit.append(auditEntry('refused', { ...facts, detail: `${attempted}: ${result.message}` })));
  throw result;
}

/** Stores a plan and posts it for approval. A worker executes it. */
export class SlackSubmitter implements RunSubmitter {
  constructor(
    private readonly bot: Bot,
    private readonly person: Person,
    private readonly channel: string,
    private readonly input: Input,
  ) {}

  async admit(target: TargetName, runbook: string): Promise<void> {
    const { bot, person } = this;
    await bot.store.database.call((redis) => redis.ping());
    await audited(bot, `request ${runbook}`, { person, target }, async () => {
      await bot.directory.person(person.id);
      await bot.policy.assertMayRequest(person.id, target, runbook);
    });
  }

  async submit({ run: planned }: Planned): Promise<Outcome> {
    const { policy, store, publisher, log } = this.bot;
    const { id, target, undoes } = planned;
    const [runbook = '', , ...inputs] = this.input.args;
    const run: StoredRun = {
      ...planned,
      ...policy.approversFor(planned),
      state: 'awaiting-approval',
      expiresAt: new Date(Date.now() + parseSpan(policy.environmentOf(target.cluster).expires)!).toISOString(),
      command: undoes ? ['undo', undoes] : ['run', runbook, addressOf(target), ...inputs],
      version: 1,
      message: { channel: this.channel, version: 0, logged: 0 },
    };
    await store.runs.create(run);
    log.info({ run: id, runbook: run.runbook.name, target: addressOf(target), user: this.person.id }, 'Requested');
    try {
      await publisher.publish(id);
    } catch (error) {
      if (!isOutsideChannel(error))
        return {
          json: run,
          view: () => [
            paragraph(`Run ${id} is stored. Slack did not take its plan, so Kedge will keep trying to post it.`),
          ],
        };
      await store.runs.change(id, (stored) => ending(stored, 'cancelled', resultOf('Its plan could not be posted.')));
      throw refusal(
        'Kedge is not in this channel, so no approver could see the plan.',
        'Invite it with /invite @kedge, and ask again.',
      );
    }
    return { json: run, view: () => [] };
  }

  async cancel({ run }: FoundRun, reason: string | undefined): Promise<Outcome> {
    const { bot, person } = this;
    if (run.door === 'terminal')
      throw refusal(`Run ${run.id} was started in a terminal.`, `Cancel it from one: kedge cancel ${run.id}`);
    await audited(bot, 'cancel', { person, target: run.target, run: run.id }, () =>
      bot.policy.assertMayCancel(person.id, run),
    );
    return {
      json: await cancelRun(bot.store, run.id, person, reason),
      view: () => [paragraph(`Run ${run.id} is cancelled.`)],
    };
  }
}
