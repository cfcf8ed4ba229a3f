import { pino } from 'pino';
import { codeBlock, paragraph } from '../../model/view/view.js';
import { createClient } from '../../platform/slack-api/api.js';
import { fileOf, Messenger } from '../../platform/slack-api/messenger.js';
import { describeFailure, isOutsideChannel, isTooLong, slackRefusal } from '../../platform/slack-api/refusals.js';
import { runMessage } from '../../workflows/runs/run-message.js';
import { alertView } from '../../workflows/runs/run-notices.js';
import { checking, failed, ok, type SetupCheck, unchecked, warning } from './check.js';
import { largestMessage, messageOfMostBlocks, sampleAnswer, sampleRuns } from './sample-messages.js';

const AGAIN = 'Run doctor again.';

/** Posts one of each kind of message in the channel, and says what Slack made of each. */
export async function checkMessages(channel: string, env: NodeJS.ProcessEnv): Promise<SetupCheck[]> {
  if (!/^[CG][A-Z\d_]+$/.test(channel))
    return [failed('channel', `${channel} is not a channel's ID.`, "Copy it from the end of the channel's About tab.")];
  return checking('messages', AGAIN, () =>
    postSamples(new Messenger(createClient(env, pino({ level: 'silent' })), { keep: async () => 'test' }), channel),
  );
}

async function postSamples(messenger: Messenger, channel: string): Promise<SetupCheck[]> {
  const checks: SetupCheck[] = [];
  const trying = async <T>(name: string, send: () => Promise<T>, took: string = ''): Promise<T | undefined> => {
    try {
      const answer = await send();
      checks.push(ok(name, `Slack took it${took}.`));
      return answer;
    } catch (error) {
      checks.push(judge(name, error));
      return undefined;
    }
  };
  const thread = await trying('answer', async () =>
    messenger.send({ channel }, await messenger.render(sampleAnswer(channel))),
  );
  if (!thread) return [...checks, unchecked('other messages', 'They were not sent, since the first failed.', AGAIN)];

  const { client } = messenger;
  const bot = await client.auth.test().then(
    ({ user_id }) => user_id ?? 'kedge',
    () => 'kedge',
  );
  const runs = sampleRuns(channel, bot);
  const ts = await trying('plan', () => messenger.send({ channel }, runMessage(runs.waiting)));
  if (ts) await trying('edit of a plan', () => client.chat.update({ channel, ts, ...runMessage(runs.failed) }));
  else checks.push(unchecked('edit of a plan', 'There was no plan to edit.', AGAIN));
  await trying('alert', () => messenger.post({ channel }, alertView(runs.failed)));

  const place = { channel, thread };
  const reply = await trying('reply in a thread', async () =>
    messenger.send(place, await messenger.render([paragraph('Test: a reply.')])),
  );
  const largest = largestMessage();
  const size = `: ${JSON.stringify(largest).length} characters of JSON`;
  await trying('largest message', () => messenger.send(place, largest), size);
  if (reply) await trying('largest edit', () => client.chat.update({ channel, ts: reply, ...largest }), size);
  const most = messageOfMostBlocks();
  await trying('most blocks', () => messenger.send(place, most), `: ${most.blocks.length} blocks`);
  await trying('file', () => messenger.upload(place, fileOf([codeBlock('Test: a file.')], 'kedge-doctor')));
  return [
    ...checks,
    unchecked(
      'private replies, forms and the Home tab',
      'Slack shows these only to a person who has asked.',
      "Type /kedge help, open Kedge's Home tab, and reject a plan.",
    ),
  ];
}

/** What Kedge has a way round is only a warning. */
function judge(name: string, error: unknown): SetupCheck {
  const refusal = slackRefusal(error);
  const detail = refusal ? `Slack refused it: ${refusal}.` : `Slack did not confirm it: ${describeFailure(error)}.`;
  if (name === 'file')
    return warning(
      name,
      `${detail} Long output comes as messages in the thread.`,
      'To get files, let the app upload them, and let Kedge reach files.slack.com.',
    );
  if (isTooLong(error) && name.startsWith('largest'))
    return warning(
      name,
      `${detail} Kedge sends such a message again at half the size.`,
      "Nothing is lost. Tell Kedge's maintainers.",
    );
  if (!refusal) return failed(name, detail, AGAIN);
  if (isOutsideChannel(error)) return failed(name, detail, 'Check the ID, and invite Kedge to that channel.');
  return failed(
    name,
    detail,
    /^(invalid_blocks|msg_)/.test(refusal)
      ? "Tell Kedge's maintainers."
      : "Check the token and its scopes, and the channel's and the workspace's rules on posting and editing.",
  );
}
