import { messageOf } from '../../base/errors.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import { form } from './forms.js';
import { type CommandParts, runClicked } from './run-command.js';

type RunButton = (parts: CommandParts, interaction: Interaction, id: string, trigger: string) => Promise<unknown>;

/** The buttons of a run's message, by action ID. */
export const runButtons: Record<string, RunButton> = {
  approve: ({ approvals }, interaction, id) => approvals.answer('approve', id, interaction),
  cancel: ({ approvals }, interaction, id) => approvals.answer('cancel', id, interaction),
  repost: ({ approvals }, interaction, id) => approvals.postAgain(id, interaction),
  // The run is stopped at once, so that nobody can approve it while the reason is being typed.
  async reject({ approvals, messenger, log }, interaction, id, trigger) {
    const { state, message } = await approvals.answer('reject', id, interaction);
    if (state !== 'rejected') return;
    const view = form('reason', 'Rejected. Say why', [{ flag: 'reason', label: 'Reason', type: 'text' }], {
      id,
      channel: message.channel,
    });
    await messenger.client.views
      .open({ trigger_id: trigger, view })
      .catch((error: unknown) => log.warn({ run: id, reason: messageOf(error) }, 'Could not ask for the reason'));
  },
  async replan(parts, interaction, id) {
    const { person, run } = await parts.approvals.authorise('plan again', id, interaction);
    await runClicked(parts, interaction, person, id, run.command);
  },
};
