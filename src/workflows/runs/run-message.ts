import type { types } from '@slack/bolt';
import { unique } from '../../base/collections.js';
import { count, formatTime } from '../../base/words.js';
import { isApplied, isReversible } from '../../model/run/run.js';
import {
  doneView,
  flagsOf,
  footerView,
  nextView,
  peopleView,
  planView,
  resultView,
  runHeading,
} from '../../model/run/run-view.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { button, renderBlockKit, type SlackContent } from '../../model/view/block-kit.js';
import { fitView, MESSAGE_CHARACTERS } from '../../model/view/fit.js';
import { type Block, labelled, note, paragraph, type Span, type SuggestedCommand } from '../../model/view/view.js';

const MOST_NOTIFIED = 8;
/** Room for the heading, the people and a result, so that the plan shows the same in every state. */
const RESERVED_CHARACTERS = 3500;

export function isPlanCut({ plan }: StoredRun): boolean {
  return fitView(planView(plan), RESERVED_CHARACTERS).cut;
}

/** The run's one message, which is updated in place. `buttonIds` are for the offers in `next`. */
export function runMessage(
  run: StoredRun,
  next: Block[] = nextView(run),
  buttonIds?: ReadonlyMap<SuggestedCommand, string>,
): SlackContent {
  const { id, state, plan, message } = run;
  const { shown, cut } = fitView(isApplied(run) ? doneView(plan) : planView(plan), RESERVED_CHARACTERS);
  const flags = unique(plan.steps.flatMap(flagsOf))
    .map((flag) => `, ${flag}`)
    .join('');
  const progress = state === 'running' && run.progress ? [paragraph(run.progress)] : [];
  const head = fitView(
    [runHeading(run), peopleView(run, true), ...progress, ...resultView(run), ...next],
    MESSAGE_CHARACTERS - RESERVED_CHARACTERS,
  ).shown;
  const content = renderBlockKit(
    [
      ...head,
      ...shown,
      ...(cut
        ? [
            labelled(
              'Too long to show',
              `${count(plan.steps.length, 'step')}${flags}. Read the whole plan in the thread's file.`,
            ),
          ]
        : []),
      ...(state === 'awaiting-approval' ? [waitingView(run)] : []),
      ...(isReversible(run) ? [note(`To take it back: /kedge undo ${id}`)] : []),
      footerView(run),
    ],
    buttonIds,
  );
  // Nobody approves what they cannot read.
  const elements = cut && !message.attached && state === 'awaiting-approval' ? [] : buttonsOf(run);
  return elements.length > 0 ? { ...content, blocks: [...content.blocks, { type: 'actions', elements }] } : content;
}

function waitingView({ approvalsNeeded, approvers, approverIds, requester, expiresAt }: StoredRun): Block {
  const until = ` until ${formatTime(expiresAt)}.`;
  if (approvalsNeeded === 0) return paragraph(`Waiting for ${requester.name} to confirm,${until}`);
  const left = approverIds.filter((id) => !approvers.some((approver) => approver.id === id)).slice(0, MOST_NOTIFIED);
  const mentions = left.flatMap((user, index): Span[] => [index === 0 ? ' from ' : ' or ', { user, name: user }]);
  return paragraph(
    `Waiting for ${count(approvalsNeeded - approvers.length, approvers.length > 0 ? 'more approval' : 'approval')}`,
    ...mentions,
    `,${until}`,
  );
}

function buttonsOf({ id, state, approvalsNeeded }: StoredRun): types.Button[] {
  const cancel = button('Cancel', 'cancel', id);
  if (state === 'stale') return [button('Plan again', 'replan', id)];
  if (state !== 'awaiting-approval') return state === 'queued' ? [cancel] : [];
  if (approvalsNeeded === 0) return [button('Confirm', 'approve', id, 'primary'), cancel];
  return [button('Approve', 'approve', id, 'primary'), button('Reject', 'reject', id, 'danger'), cancel];
}
