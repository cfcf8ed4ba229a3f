import { messageOf } from '../../base/errors.js';
import { resultView, runHeading } from '../../model/run/run-view.js';
import { isAutomatic, type Run } from '../../model/run/run.js';
import { fitView } from '../../model/view/fit.js';
import { paragraph } from '../../model/view/view.js';
import { asksPerson, waitingView } from '../../workflows/runs/run-message.js';
import { dialog, type DialogState, showDialog } from './dialog.js';
import { formDialog, type FormType, REASON_CHARACTERS } from './form.js';
import { publishHome } from './home.js';
import { personOf, type SlackParts, type SlackRequest } from './request.js';
import { runClicked } from './run-command.js';

interface ReasonState extends DialogState {
  /** Of the run. */
  id: string;
}

export async function answerRun(
  answer: 'approve' | 'cancel' | 'done' | 'abort',
  parts: SlackParts,
  request: SlackRequest,
  id: string,
): Promise<void> {
  const run = await parts.approvals.answer(answer, id, request);
  // The run's own message shows the change by itself.
  if (request.message) return;
  const view = [
    runHeading(run),
    ...resultView(run),
    ...(asksPerson(run) ? [waitingView(run)] : []),
    paragraph('Follow it in ', ...(await parts.messenger.pointTo(run.message)), '.'),
  ];
  await (request.dialog
    ? showDialog(parts, request, dialog('Review the plan', fitView(view).shown))
    : parts.messenger.postEphemeral(request, view));
  await refreshHome(parts, request);
}

/** The run is stopped at once, so that nobody can approve it while the reason is being typed. */
export async function rejectPlan(parts: SlackParts, request: SlackRequest, id: string): Promise<void> {
  const { state } = await parts.approvals.answer('reject', id, request);
  if (state !== 'rejected') return;
  await showDialog(parts, request, await formDialog(parts, reasonForm, { id, channel: request.channel })).catch(
    (error: unknown) => parts.log.warn({ run: id, reason: messageOf(error) }, 'Could not ask for the reason'),
  );
  await refreshHome(parts, request);
}

export const reasonForm: FormType<ReasonState> = {
  name: 'reason',
  async draw({ store }, { id }) {
    const run = await store.runs.get(id);
    return {
      title: 'Rejected. Say why',
      subject: run ? [runHeading(run), paragraph(whoSeesReason(run))] : [],
      fields: [{ id: 'reason', label: 'Reason', type: 'text', characters: REASON_CHARACTERS }],
      submit: 'Send',
    };
  },
  async submit({ approvals }, request, { id }, { reason }) {
    await approvals.addReason(id, request, reason![0]!);
  },
};

function whoSeesReason({ requester }: Run): string {
  return isAutomatic(requester)
    ? "Your reason goes into the run's message and the audit trail."
    : `${requester.name} asked for it, and will see your reason.`;
}

export async function planAgain(parts: SlackParts, request: SlackRequest, id: string): Promise<void> {
  const { person, run } = await parts.approvals.authorise('plan again', id, request);
  if (request.channel) await runClicked(parts, request, person, id, run.command);
}

/** The button below a diff has that diff's digest after the run's ID. The one in the run's message has none. */
export async function proposeRun(parts: SlackParts, request: SlackRequest, value: string): Promise<void> {
  const [id = '', confirmed] = value.split('#');
  if (request.channel)
    await runClicked(parts, request, await personOf(parts, request), value, ['propose', id], confirmed);
}

async function refreshHome(parts: SlackParts, { channel, user }: SlackRequest): Promise<void> {
  if (!channel) await publishHome(parts, user);
}
