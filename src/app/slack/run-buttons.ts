import { KedgeError, messageOf } from '../../base/errors.js';
import type { Person } from '../../model/run/run.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import { entryFor } from '../../workflows/audit/audit-entry.js';
import type { StoredRun } from '../../workflows/runs/run-store.js';
import { approveRun, cancelRun, explainRejection, rejectRun } from '../../workflows/runs/transitions.js';
import type { Bot } from '../server/wiring.js';
import { form } from './forms.js';
import { runCommand } from './run-command.js';
import { audited } from './slack-submitter.js';

/** `id` is all that the button carried. Everything else comes from the store and from Slack's directory. */
type RunButton = (bot: Bot, origin: Interaction, id: string, trigger: string) => Promise<unknown>;

export const runButtons: Record<string, RunButton> = {
  async approve(bot, origin, id) {
    const { person } = await authorise(bot, origin, id, 'approve', (run) =>
      bot.policy.assertMayApprove(origin.user, run),
    );
    await approveRun(bot.store, id, person);
  },

  // The run is stopped at once, so that nobody can approve it while the reason is being typed.
  async reject(bot, origin, id, trigger) {
    const { person, run } = await authorise(bot, origin, id, 'reject', (stored) =>
      bot.policy.assertIsApprover(origin.user, stored),
    );
    await rejectRun(bot.store, id, person);
    const view = form('reason', 'Rejected. Say why', [{ flag: 'reason', label: 'Reason', type: 'text' }], {
      id,
      channel: run.message.channel,
    });
    await bot.messenger.client.views
      .open({ trigger_id: trigger, view })
      .catch((error: unknown) => bot.log.warn({ run: id, reason: messageOf(error) }, 'Could not ask for the reason'));
  },

  async cancel(bot, origin, id) {
    const { person } = await authorise(bot, origin, id, 'cancel', (run) =>
      bot.policy.assertMayCancel(origin.user, run),
    );
    await cancelRun(bot.store, id, person, undefined);
  },

  async replan(bot, origin, id) {
    const { person, run } = await authorise(bot, origin, id, 'plan again', async () => {});
    if (await bot.store.database.isFirst(`click:${id}:${person.id}`, DOUBLE_CLICK_SECONDS))
      await runCommand(bot, origin, person, run.command);
  },
};

export const DOUBLE_CLICK_SECONDS = 3;

export async function submitReason(bot: Bot, origin: Interaction, id: string, reason: string): Promise<void> {
  const { person } = await authorise(bot, origin, id, 'reject', (run) => bot.policy.assertIsApprover(origin.user, run));
  await explainRejection(bot.store, id, person, reason);
}

async function authorise(
  bot: Bot,
  origin: Interaction,
  id: string,
  attempted: string,
  check: (run: StoredRun) => Promise<void>,
): Promise<{ person: Person; run: StoredRun }> {
  const run = await bot.store.runs.get(id);
  if (!run) throw new KedgeError('not-found', 'That run is no longer stored.', { hint: 'Ask for it again.' });
  const { at, event, ...facts } = entryFor(run, 'refused', { person: { id: origin.user, name: origin.user } });
  const person = await audited(bot, attempted, facts, () => bot.directory.person(origin.user, origin.team));
  await audited(bot, attempted, { ...facts, person }, async () => {
    if (origin.channel !== run.message.channel)
      throw new KedgeError('forbidden', 'A plan is answered only in the channel where it was asked for.');
    await check(run);
  });
  return { person, run };
}
