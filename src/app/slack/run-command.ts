import { type Context, dataOf } from '../../commands/command.js';
import { helpView } from '../../commands/help.js';
import { parseInvocation } from '../../commands/parse.js';
import type { Person } from '../../model/run/run.js';
import { renderBlockKit } from '../../model/view/block-kit.js';
import { type Block, codeBlock, note, paragraph } from '../../model/view/view.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import { describeFailure, isOutsideChannel } from '../../platform/slack-api/refusals.js';
import { slackCaller } from '../../workflows/access/slack-caller.js';
import { localReportHost } from '../../workflows/reports/report-host.js';
import type { SlackParts, SlackRequest } from './request.js';
import { slackProposer } from './slack-proposer.js';
import { slackSubmitter } from './slack-submitter.js';

const DOUBLE_CLICK_SECONDS = 3;

/**
 * Runs a command for a person, typed or behind a button, and posts the answer where the channel sees it.
 * `confirmed` is the digest of a diff whose button they have pressed.
 */
export async function runCommand(
  parts: SlackParts,
  interaction: Interaction,
  person: Person,
  words: readonly string[],
  { thread, confirmed }: { thread?: string; confirmed?: string } = {},
): Promise<void> {
  const { config, store, policy, messenger, log } = parts;
  const invocation = parseInvocation(words, 'slack');
  if ('topic' in invocation) return messenger.postEphemeral(interaction, helpView(invocation.topic, 'slack'));
  const { command, input } = invocation;
  const channel = interaction.channel!;
  // Arguments are left out of the log: they may hold what someone pasted.
  log.info({ command: command.name, user: person.id, channel }, 'Command');
  let readable: Promise<Fleet> | undefined;
  const fleet = (): Promise<Fleet> => (readable ??= policy.readableFleet(channel, person.id));
  const context: Context = {
    caller: slackCaller(policy, person, channel, fleet),
    config,
    defaults: { channel, layout: 'overview' },
    fleet,
    store: async () => store,
    submitter: async () => slackSubmitter(parts, person, channel),
    proposer: async () => slackProposer(parts, person, channel, confirmed),
    reportHost: async () => localReportHost({ policy, messenger }),
    progress: () => {},
  };
  const outcome = await (await command.load())(input, context);
  const name = `kedge-${command.name.replace(' ', '-')}`;
  const { output } = input.flags;
  const data = dataOf(outcome, output);
  const view: Block[] = data === undefined ? outcome.view() : [codeBlock(data)];
  if (view.length === 0) return;
  const asked = note(`${person.name} ran /kedge ${command.name}`);
  try {
    await messenger.postAnswer(
      { channel, thread },
      [asked, ...view],
      data === undefined ? name : { name: `${name}.${output === 'markdown' ? 'md' : output}`, content: data },
    );
  } catch (error) {
    // Posting again could post it twice. The person's own copy goes by another way, with limits of its own.
    const reason = describeFailure(error);
    log.warn({ command: command.name, channel, reason }, 'Could not post an answer');
    const why = note(`Only you see this, since posting it in the channel failed: ${reason}.`);
    await messenger.postEphemeral(interaction, isOutsideChannel(error) ? view : [why, ...view]);
  }
}

/** As `runCommand`, but a double click on button `id` runs it once. */
export async function runClicked(
  parts: SlackParts,
  request: SlackRequest,
  person: Person,
  id: string,
  words: readonly string[],
  confirmed?: string,
): Promise<void> {
  if (!(await parts.store.database.isFirst(`click:${id}:${person.id}`, DOUBLE_CLICK_SECONDS))) return;
  await runCommand(parts, request, person, words, { confirmed });
  // A phone shows a thread without its channel. The answer stands even if Slack refuses this line.
  const { user, channel, thread } = request;
  if (thread)
    await parts.messenger.client.chat
      .postEphemeral({
        user,
        channel: channel!,
        thread_ts: thread,
        ...renderBlockKit([paragraph('The answer is in ', { channel: channel! }, ', outside this thread.')]),
      })
      .catch(() => {});
}
