import { unique } from '../../base/collections.js';
import { count, formatTime } from '../../base/words.js';
import { flagsOf } from '../../model/run/plan-view.js';
import { footerView, nextView, peopleView, resultView, runHeading } from '../../model/run/run-view.js';
import { isApplied, isAutomatic, isFinished, type Run } from '../../model/run/run.js';
import { manualPromptView, stepsView } from '../../model/run/stages-view.js';
import { plansAhead, undoIdsOf } from '../../model/run/stages.js';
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
import { PROPOSE_LABEL, pullRequestView } from './pull-request-offer.js';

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
  isProposable: boolean = false,
): SlackContent {
  const { view, cut } = layOut(run, next);
  // Nobody approves what they cannot read.
  const isUnread = cut && !run.message.attached && run.state === 'awaiting-approval';
  const own = isProposable ? [{ label: PROPOSE_LABEL, action: 'propose', id: run.id }] : buttonsOf(run);
  return renderBlockKit([...view, buttons(...(isUnread ? [] : own))], buttonIds);
}

/** The heading and the result come first, and the plan gets the room that is left. */
function layOut(run: StoredRun, next: Block[]): { view: Block[]; cut: boolean } {
  const { message } = run;
  const tail = [
    ...(run.log.some(({ view }) => view) ? [note('What its inspections showed is in the thread.')] : []),
    ...(asksPerson(run) ? [waitingView(run)] : []),
    ...pullRequestView(run),
    ...undoView(run),
    footerView(run),
  ];
  const room = (message.characters ?? MESSAGE_CHARACTERS) - jsonSizeOf(tail) - BUTTON_CHARACTERS - CUT_CHARACTERS;
  const heading = runHeading(run);
  const head = fitView(
    [heading, peopleView(run, true), ...manualPromptView(run), ...progressView(run), ...resultView(run), ...next],
    room,
    MOST_HEAD_BLOCKS,
  );
  const shown = head.shown.length > 0 ? head.shown : [heading];
  const steps = fitView(stepsView(run), room - jsonSizeOf(shown), MOST_PLAN_BLOCKS);
  const cut = head.cut || steps.cut;
  return { view: [...shown, ...steps.shown, ...(cut ? [cutView(run)] : []), ...tail], cut };
}

export function undoView(run: Run): Block[] {
  const undos = undoIdsOf(run).map((id) => `/kedge undo ${id}`);
  return undos.length > 0 ? [note(`To take it back: ${undos.join(', then ')}`)] : [];
}

function progressView({ state, progress, cancelRequest }: StoredRun): Block[] {
  if (state !== 'running') return [];
  if (cancelRequest) return [paragraph(`${cancelRequest.person.name} has cancelled the run. Kedge is stopping it.`)];
  return progress ? [paragraph(progress)] : [];
}

function cutView(run: StoredRun): Block {
  const { id, state } = run;
  const steps = plansAhead(run).flatMap((plan) => plan.steps);
  const where =
    state === 'awaiting-approval' ? 'Read the whole plan in the thread.' : `For all of it: /kedge runs ${id}`;
  const size = [count(steps.length, 'step'), ...unique(steps.flatMap(flagsOf))].join(', ');
  return labelled('Too long to show', `${size}. ${where}`);
}

export function asksPerson({ state }: Run): boolean {
  return state === 'awaiting-approval' || state === 'awaiting-manual-step';
}

export function waitingView(run: StoredRun): Block {
  const { state, approvalsNeeded, approvers, approverIds, requester, expiresAt } = run;
  const until = ` until ${formatTime(expiresAt)}.`;
  if (state === 'awaiting-manual-step')
    return paragraph(
      `Waiting for Done or Abort from ${isAutomatic(requester) ? '' : `${requester.name} or `}an approver,${until}`,
    );
  if (approvalsNeeded === 0) return paragraph(`Waiting for ${requester.name} to confirm,${until}`);
  const left = approverIds.filter((id) => !approvers.some((approver) => approver.id === id)).slice(0, MOST_NOTIFIED);
  return paragraph(
    `Waiting for ${count(approvalsNeeded - approvers.length, approvers.length > 0 ? 'more approval' : 'approval')}`,
    ...(left.length > 0 ? [' from ', ...anyOf(left.map(mention))] : []),
    `,${until}`,
  );
}

/** For a button that says yes. */
function buttonValue({ id, question }: StoredRun): string {
  return question ? `${id}#${question}` : id;
}

export function readButtonValue(value: string): { id: string; question: number } {
  const [id = '', question = 0] = value.split('#');
  return { id, question: Number(question) };
}

function buttonsOf(run: StoredRun): Button[] {
  const { id, state, approvalsNeeded, cancelRequest } = run;
  const cancel = { label: 'Cancel', action: 'cancel', id };
  if (state === 'awaiting-manual-step')
    return [
      { label: 'Done', action: 'done', id: buttonValue(run), style: 'primary' },
      { label: 'Abort', action: 'abort', id, style: 'danger' },
    ];
  if (state === 'stale') return [planAgain(id)];
  if (state !== 'awaiting-approval')
    return state === 'queued' || (state === 'running' && !cancelRequest) ? [cancel] : [];
  const approve: Button = {
    label: approvalsNeeded === 0 ? 'Confirm' : 'Approve',
    action: 'approve',
    id: buttonValue(run),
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
