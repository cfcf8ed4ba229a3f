import { unique } from '../../base/collections.js';
import { count, formatTime } from '../../base/words.js';
import { flagsOf, stepsView } from '../../model/run/plan-view.js';
import { isApplied, isFinished, isReversible } from '../../model/run/run.js';
import { footerView, nextView, peopleView, resultView, runHeading } from '../../model/run/run-view.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { renderBlockKit, type SlackContent } from '../../model/view/block-kit.js';
import { fitView, jsonSizeOf, MESSAGE_CHARACTERS } from '../../model/view/fit.js';
import {
  anyOf,
  type Block,
  type Button,
  buttons,
  labelled,
  mention,
  note,
  paragraph,
  type SuggestedCommand,
} from '../../model/view/view.js';

export const COPY = 'copy';

const MOST_NOTIFIED = 8;
const BUTTON_CHARACTERS = 500;
/** For the line that says that something is left out. */
const CUT_CHARACTERS = 450;
const MOST_HEAD_BLOCKS = 8;
const MOST_PLAN_BLOCKS = 36;

/** Whether an approver cannot read all of it in the message. */
export function isPlanCut(run: StoredRun): boolean {
  return layOut(run, nextView(run)).cut;
}

/** The run's one message, which is updated in place. `buttonIds` are for the offers in `next`. */
export function runMessage(
  run: StoredRun,
  next: Block[] = nextView(run),
  buttonIds?: ReadonlyMap<SuggestedCommand, string>,
): SlackContent {
  const { view, cut } = layOut(run, next);
  // Nobody approves what they cannot read.
  const isUnread = cut && !run.message.attached && run.state === 'awaiting-approval';
  return renderBlockKit([...view, buttons(...(isUnread ? [] : buttonsOf(run)))], buttonIds);
}

/** The heading and the result come first, and the plan gets the room that is left. */
function layOut(run: StoredRun, next: Block[]): { view: Block[]; cut: boolean } {
  const { id, state, message } = run;
  const tail = [
    ...(state === 'awaiting-approval' ? [waitingView(run)] : []),
    ...(isReversible(run) ? [note(`To take it back: /kedge undo ${id}`)] : []),
    footerView(run),
  ];
  const room = (message.characters ?? MESSAGE_CHARACTERS) - jsonSizeOf(tail) - BUTTON_CHARACTERS - CUT_CHARACTERS;
  const heading = runHeading(run);
  const head = fitView(
    [heading, peopleView(run, true), ...progressView(run), ...resultView(run), ...next],
    room,
    MOST_HEAD_BLOCKS,
  );
  const shown = head.shown.length > 0 ? head.shown : [heading];
  const steps = fitView(stepsView(run), room - jsonSizeOf(shown), MOST_PLAN_BLOCKS);
  const cut = head.cut || steps.cut;
  return { view: [...shown, ...steps.shown, ...(cut ? [cutView(run)] : []), ...tail], cut };
}

function progressView({ state, progress, cancelRequest }: StoredRun): Block[] {
  if (state !== 'running') return [];
  if (cancelRequest) return [paragraph(`${cancelRequest.person.name} has cancelled the run. Kedge is stopping it.`)];
  return progress ? [paragraph(progress)] : [];
}

function cutView({ id, state, plan }: StoredRun): Block {
  const where =
    state === 'awaiting-approval' ? 'Read the whole plan in the thread.' : `For all of it: /kedge runs ${id}`;
  const size = [count(plan.steps.length, 'step'), ...unique(plan.steps.flatMap(flagsOf))].join(', ');
  return labelled('Too long to show', `${size}. ${where}`);
}

export function waitingView({ approvalsNeeded, approvers, approverIds, requester, expiresAt }: StoredRun): Block {
  const until = ` until ${formatTime(expiresAt)}.`;
  if (approvalsNeeded === 0) return paragraph(`Waiting for ${requester.name} to confirm,${until}`);
  const left = approverIds.filter((id) => !approvers.some((approver) => approver.id === id)).slice(0, MOST_NOTIFIED);
  return paragraph(
    `Waiting for ${count(approvalsNeeded - approvers.length, approvers.length > 0 ? 'more approval' : 'approval')}`,
    ...(left.length > 0 ? [' from ', ...anyOf(left.map(mention))] : []),
    `,${until}`,
  );
}

function buttonsOf({ id, state, approvalsNeeded, cancelRequest }: StoredRun): Button[] {
  const cancel = { label: 'Cancel', action: 'cancel', id };
  if (state === 'stale') return [planAgain(id)];
  if (state !== 'awaiting-approval')
    return state === 'queued' || (state === 'running' && !cancelRequest) ? [cancel] : [];
  const approve: Button = {
    label: approvalsNeeded === 0 ? 'Confirm' : 'Approve',
    action: 'approve',
    id,
    style: 'primary',
  };
  return approvalsNeeded === 0
    ? [approve, cancel]
    : [approve, { label: 'Reject', action: 'reject', id, style: 'danger' }, cancel];
}

/** The run's buttons for any message but its own. A click on those does not make Kedge take that one for its own. */
export function copiedButtons(run: StoredRun): Button[] {
  const all =
    isFinished(run.state) && !isApplied(run) && run.state !== 'needs-attention' ? [planAgain(run.id)] : buttonsOf(run);
  return all.map((button) => ({ ...button, action: `${button.action}:${COPY}` }));
}

export function reviewButton({ id }: StoredRun): Button {
  return { label: 'Review the plan', action: 'review', id, style: 'primary' };
}

function planAgain(id: string): Button {
  return { label: 'Plan again', action: 'replan', id };
}
