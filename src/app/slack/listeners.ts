import type { App, BlockButtonAction, BlockSuggestion, MessageShortcut, ViewSubmitAction } from '@slack/bolt';
import { COPY } from '../../workflows/runs/run-message.js';
import { splitCommand } from './command-text.js';
import { dialogStateOf } from './dialog.js';
import { explainMessage } from './explain-message.js';
import { type Answers, answersTo } from './form.js';
import { FormReply } from './form-reply.js';
import { handle, type ListenerParts, tell } from './handle.js';
import { publishHome } from './home.js';
import { lookUp } from './lookups.js';
import { buttonActions, forms } from './registry.js';
import type { SlackRequest } from './request.js';
import { runTyped } from './typed-command.js';

/** Turns each kind of payload into a request. Each is acknowledged within 3 s, however long its work takes. */
export function listen(app: App, parts: ListenerParts): void {
  // Any name, since a team may have to call the command something else.
  app.command(/.*/, async ({ ack, command }) => {
    await ack();
    const {
      user_id: user,
      team_id: team,
      channel_id: channel,
      response_url: responseUrl,
      trigger_id: trigger,
    } = command;
    const request = { user, team, channel, responseUrl, trigger };
    await handle(parts, request, trigger, async () => runTyped(parts, request, splitCommand(command.text)));
  });

  app.shortcut<MessageShortcut>({ type: 'message_action', callback_id: 'explain' }, async ({ ack, shortcut }) => {
    await ack();
    const { user, team, channel, response_url: responseUrl, trigger_id: trigger, message } = shortcut;
    const request = { user: user.id, team: user.team_id ?? team?.id, channel: channel.id, responseUrl };
    await handle(parts, request, trigger, () => explainMessage(parts, request, message));
  });

  app.event('app_home_opened', async ({ event: { tab, user }, body }) => {
    const request = { user, team: undefined, channel: undefined };
    if (tab === 'home') await handle(parts, request, body.event_id, () => publishHome(parts, user));
  });

  for (const [name, press] of Object.entries(buttonActions)) {
    app.action<BlockButtonAction>(new RegExp(`^${name}(:|$)`), async ({ ack, action, body }) => {
      await ack();
      const detail = action.action_id.slice(name.length + 1);
      const request = clickIn(body, detail === COPY);
      await handle(parts, request, body.trigger_id, () => press(parts, request, action.value ?? '', detail));
    });
  }

  for (const form of forms) {
    app.view<ViewSubmitAction>(form.name, async ({ ack, view, body }) => {
      const state = dialogStateOf(view);
      const request = { user: body.user.id, team: body.user.team_id, channel: state.channel };
      const reply = new FormReply(view, ack, (next) =>
        parts.messenger.client.views.update({ view_id: view.id, view: next }),
      );
      let answers: Answers = {};
      const submit = async (): Promise<void> => {
        answers = answersTo((await form.draw(parts, state)).fields, view);
        await reply.finish(await form.submit(parts, request, state, answers));
      };
      await handle(
        parts,
        request,
        body.trigger_id,
        submit,
        async (error) => (await reply.refuse(error, answers)) || tell(parts, request, error),
      );
      // A redelivery has done nothing, and needs its acknowledgement all the same.
      await reply.finish();
    });
  }

  // Not counted against the rate limit, since Slack asks at each key.
  app.options<BlockSuggestion['type']>(/.*/, async ({ ack, options: { action_id, value, user, view } }) => {
    const request = { user: user.id, team: user.team_id, channel: undefined };
    await ack({ options: view ? await lookUp(parts, request, action_id, dialogStateOf(view), value) : [] });
  });
}

function clickIn(
  { user, channel, response_url, trigger_id, message, view }: BlockButtonAction,
  isCopy: boolean,
): SlackRequest {
  const dialog = view?.type === 'modal' ? view : undefined;
  return {
    user: user.id,
    team: user.team_id,
    channel: dialog ? dialogStateOf(dialog).channel : channel?.id,
    responseUrl: response_url,
    trigger: trigger_id,
    dialog: dialog?.id,
    message: isCopy ? undefined : message?.ts,
    thread: message?.thread_ts === message?.ts ? undefined : (message?.thread_ts as string | undefined),
  };
}
