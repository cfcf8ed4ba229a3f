import type { Context, Outcome } from '../../commands/command.js';
import { helpView } from '../../commands/help.js';
import { parseInvocation } from '../../commands/parse.js';
import type { Person } from '../../model/run/run.js';
import { type Block, codeBlock, note } from '../../model/view/view.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { isOutsideChannel } from '../../platform/slack-api/api.js';
import type { Interaction } from '../../platform/slack-api/messenger.js';
import type { Bot } from '../server/wiring.js';
import { SlackSubmitter } from './slack-submitter.js';

/** Runs a command for a person, typed or behind a button, and posts the answer where the channel sees it. */
export async function runCommand(
  bot: Bot,
  origin: Interaction,
  person: Person,
  words: readonly string[],
): Promise<void> {
  const { config, env, policy, store, messenger, log } = bot;
  const invocation = parseInvocation(words, 'slack');
  if ('topic' in invocation) return messenger.postEphemeral(origin, helpView(invocation.topic, 'slack'));
  const { command, input } = invocation;
  const channel = origin.channel!;
  // Arguments are left out of the log: they may hold what someone pasted.
  log.info({ command: command.name, user: person.id, channel }, 'Command');
  let fleet: Promise<Fleet> | undefined;
  const context: Context = {
    door: 'slack',
    person,
    config,
    env,
    slack: { bot, channel },
    fleet: () => (fleet ??= policy.readableFleet(channel, person.id)),
    store: async () => store,
    desk: async () => new SlackSubmitter(bot, person, channel, input),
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
    await messenger.post(
      { channel },
      [asked, ...view],
      data === undefined ? name : { name: `${name}.${output}`, content: data },
    );
  } catch (error) {
    if (!isOutsideChannel(error)) throw error;
    await messenger.postEphemeral(origin, view);
  }
}

function dataOf(outcome: Outcome, output: string | undefined): string | undefined {
  if (output === 'jsonl') return outcome.jsonLines!();
  return output === 'json' ? JSON.stringify(outcome.json, null, 2) : undefined;
}
