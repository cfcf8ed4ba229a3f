import type { App, BlockButtonAction, ViewSubmitAction } from '@slack/bolt';
import { attempt, KedgeError, messageOf } from '../../base/errors.js';
import type { Tasks } from '../../base/tasks.js';
import type { Person } from '../../model/run/run.js';
import { paragraph } from '../../model/view/view.js';
import { slackRefusal } from '../../platform/slack-api/refusals.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import { splitCommand } from './command-text.js';
import { answerTo, form, subjectOf } from './forms.js';
import { publishHome } from './home.js';
import { runButtons } from './run-buttons.js';
import { type CommandParts, runClicked, runCommand } from './run-command.js';

const REDELIVERY_SECONDS = 3600;

export interface ListenerParts extends CommandParts {
  tasks: Pick<Tasks, 'track'>;
}

/** Every listener acknowledges first, and then works. */
export function listen(app: App, parts: ListenerParts): void {
  const { policy, store, approvals, messenger } = parts;
  const personOf = ({ user, team }: Interaction): Promise<Person> => policy.directory.person(user, team, 'recent');

  // Any name, since a team may have to call the command something else.
  app.command(/.*/, async ({ ack, command }) => {
    await ack();
    const interaction = {
      user: command.user_id,
      team: command.team_id,
      channel: command.channel_id,
      responseUrl: command.response_url,
    };
    await handle(parts, interaction, command.trigger_id, async () =>
      runCommand(parts, interaction, await personOf(interaction), splitCommand(command.text)),
    );
  });

  app.action<BlockButtonAction>(/.*/, async ({ ack, action, body }) => {
    await ack();
    const interaction = {
      user: body.user.id,
      team: body.user.team_id,
      channel: body.channel?.id,
      responseUrl: body.response_url,
      message: body.message?.ts,
    };
    const id = action.value ?? '';
    await handle(parts, interaction, body.trigger_id, async () => {
      if (Object.hasOwn(runButtons, action.action_id))
        return runButtons[action.action_id]!(parts, interaction, id, body.trigger_id);
      if (!action.action_id.startsWith('offer:') || !interaction.channel) return;
      const [person, { label, command, asks }] = await Promise.all([personOf(interaction), store.buttons.get(id)]);
      if (asks)
        return messenger.client.views.open({
          trigger_id: body.trigger_id,
          view: form('offer', label, asks, { id, channel: interaction.channel }),
        });
      await runClicked(parts, interaction, person, id, command);
    });
  });

  app.event('app_home_opened', async ({ event: { tab, user }, body }) => {
    const interaction = { user, team: undefined, channel: undefined };
    if (tab === 'home') await handle(parts, interaction, body.event_id, () => publishHome(parts, user));
  });

  app.view<ViewSubmitAction>(/^(reason|offer)$/, async ({ ack, view, body }) => {
    await ack();
    const { id, channel } = subjectOf(view);
    const interaction = { user: body.user.id, team: body.user.team_id, channel };
    await handle(parts, interaction, `${view.id}:${view.hash}`, async () => {
      if (view.callback_id === 'reason') return approvals.addReason(id, interaction, answerTo(view, 'reason'));
      const [person, { command, asks = [] }] = await Promise.all([personOf(interaction), store.buttons.get(id)]);
      await runCommand(parts, interaction, person, [
        ...command,
        ...asks.map(({ flag }) => `--${flag}=${answerTo(view, flag)}`),
      ]);
    });
  });
}

/** Drops a redelivery, enforces the rate limit, and tells the person what went wrong. */
function handle(
  parts: ListenerParts,
  interaction: Interaction,
  delivery: string | undefined,
  work: () => Promise<unknown>,
): Promise<void> {
  const { config, store, messenger, log } = parts;
  const guarded = async (): Promise<void> => {
    // With Redis down, reading goes on without these two. Whatever writes is refused where it needs Redis.
    const isFirst = !delivery || (await attempt(store.database.isFirst(delivery, REDELIVERY_SECONDS)));
    if (isFirst === false) return;
    const requests = isFirst === true ? await attempt(store.database.countInMinute(interaction.user)) : 0;
    if (typeof requests === 'number' && requests > config.requestsPerMinute) {
      throw new KedgeError('limit', `You have passed the limit of ${config.requestsPerMinute} requests a minute.`, {
        hint: 'Wait a minute.',
      });
    }
    await work();
  };
  const report = (error: unknown): Promise<void> => {
    if (error instanceof KedgeError && error.code === 'unreachable')
      log.warn({ user: interaction.user, reason: error.message }, 'A request could not be served');
    if (error instanceof KedgeError)
      return messenger.postEphemeral(interaction, [paragraph({ strong: error.message }), paragraph(error.hint ?? '')]);
    log.error({ user: interaction.user, stack: (error as Error).stack }, 'A request failed');
    const refused = slackRefusal(error);
    return messenger.postEphemeral(interaction, [
      paragraph(
        refused
          ? `Slack refused Kedge's answer: ${refused}. Run kedge doctor.`
          : 'Kedge failed on this request. Its log says why.',
      ),
    ]);
  };
  return parts.tasks.track(
    guarded()
      .catch(report)
      .catch((error: unknown) => log.warn({ user: interaction.user, reason: messageOf(error) }, 'Could not answer')),
  );
}
