import { commandLine } from '../../base/words.js';
import { note, paragraph } from '../../model/view/view.js';
import { type DialogState, showDialog } from './dialog.js';
import { type Field, formDialog, type FormType, MOST_OPTIONS, REASON_CHARACTERS } from './form.js';
import { personOf, type SlackParts, type SlackRequest } from './request.js';
import { runClicked, runCommand } from './run-command.js';

interface OfferState extends DialogState {
  /** Of the button. */
  id: string;
}

/** Runs the command behind a button, or first asks for what it lacks. */
export async function pressOffer(parts: SlackParts, request: SlackRequest, id: string): Promise<void> {
  if (!request.channel) return;
  const [person, { command, asks, choose }] = await Promise.all([
    personOf(parts, request),
    parts.store.buttons.get(id),
  ]);
  if (!asks && !choose) return runClicked(parts, request, person, id, command);
  // Every form leads to a change, on the cluster that its command's address begins with.
  const [cluster] = addressIn(command).split('/');
  await parts.approvals.admitTo(
    person,
    [cluster!],
    command[0] === 'run' ? { name: command[1]!.split('@')[0]! } : undefined,
  );
  await showDialog(parts, request, await formDialog(parts, offerForm, { id, channel: request.channel }));
}

export const offerForm: FormType<OfferState> = {
  name: 'offer',
  async draw({ store }, { id }) {
    const { label, command, asks = [], choose, about } = await store.buttons.get(id);
    const fields: Field[] = asks.map(({ flag, label, type }) => ({
      id: flag,
      label,
      type,
      characters: REASON_CHARACTERS,
    }));
    if (choose) {
      const left = choose.among.length - MOST_OPTIONS;
      fields.push({
        id: choose.input,
        label: 'Choose one or more',
        hint: left > 0 ? `Slack shows no more than these. For the other ${left}, type the command.` : undefined,
        type: 'choices',
        options: choose.among.map((value) => ({ value })),
      });
    }
    const subject = [
      paragraph({ strong: addressIn(command) }),
      about ? paragraph(about) : note(commandLine(['/kedge', ...command])),
    ];
    return { title: label, subject, fields, submit: choose ? 'Make the plan' : 'Submit' };
  },
  async submit(parts, request, { id }, answers) {
    const [person, { command, asks = [], choose }] = await Promise.all([
      personOf(parts, request),
      parts.store.buttons.get(id),
    ]);
    await runCommand(parts, request, person, [
      ...command,
      ...asks.map(({ flag }) => `--${flag}=${answers[flag]![0]}`),
      ...(choose ? answers[choose.input]!.map((value) => `${choose.input}=${value}`) : []),
    ]);
  },
};

function addressIn(command: readonly string[]): string {
  return command.find((word) => word.includes('/')) ?? '';
}
