import { labConfig, startBot, writeConfig } from '../../lab/bot.js';
import { waitFor } from '../../lab/processes.js';
import { buttonsOf, ids, startSlack, textOf } from '../../lab/slack/index.js';
import { startValkey } from '../../lab/valkey.js';
import { lab } from './lab.js';

/** The stand-in, a Valkey and one real bot, with what a person does in the channel. */
export async function startChat({ config = labConfig, env = {}, bots = [[]] } = {}) {
  const [slack, valkey, configPath] = await Promise.all([startSlack(), startValkey(), writeConfig(lab, config)]);
  const botEnv = { ...slack.socketEnv, REDIS_URL: valkey.url, KEDGE_CONFIG: configPath, ...env };
  const started = [];
  const addBot = async (args = [], extra = {}, root = undefined) =>
    started[started.push(await startBot(lab, { ...botEnv, ...extra }, args, root)) - 1];
  await Promise.all(bots.map((args) => addBot(args)));

  /** Does something, and gives the first new message that matches: by default, any outside a thread. */
  async function answerTo(act, match = (message) => !message.threadTs) {
    const after = slack.messages.length;
    await act();
    return slack.waitForMessage(match, { after });
  }
  return {
    slack,
    valkey,
    env: botEnv,
    bots: started,
    addBot,
    answerTo,
    say: (text, options) => answerTo(() => slack.command(text, options)),
    /** Gives the first new message that holds `answer`, for a command that posts more than one. */
    ask: (text, answer, options) => answerTo(() => slack.command(text, options), answer),
    /** For a click that is answered with a new message: a plan, or a refusal. */
    press: (message, label, options) => answerTo(() => slack.click(message, label, options)),
    async approve(plan, user = ids.approver) {
      await waitFor('the Approve button', () => buttonsOf(plan).includes('Approve'));
      await slack.click(plan, 'Approve', { user });
    },
    /** The dialog that this person has open, once its text, or an error under a field, matches. */
    dialog: (wanted, user = ids.requester) =>
      waitFor(`a dialog with ${wanted}`, () => {
        const view = slack.views.modals.findLast((modal) => modal.user === user);
        return view && [textOf(view), ...Object.values(view.errors ?? {})].join('\n').match(wanted) && view;
      }),
    closeDialogs: () => void slack.views.modals.splice(0),
    async home(user) {
      slack.views.homes.delete(user);
      await slack.openHome(user);
      return waitFor('the Home', () => slack.views.homes.get(user));
    },
    /** Waits until the run's message shows an ending, and gives its text. */
    ending: (plan) =>
      waitFor(
        `the end of: ${textOf(plan)}`,
        () =>
          /^\W*(Succeeded|Reverted|Needs attention|Stale|Rejected|Expired|Cancelled):/.test(textOf(plan)) &&
          textOf(plan),
      ),
    async stop() {
      await Promise.all(started.map((bot) => bot.stop()));
      await Promise.all([slack.stop(), valkey.stop()]);
    },
  };
}

export function runIdOf(plan) {
  return /Run (r\w{9})/.exec(textOf(plan))[1];
}
