import { unique } from '../../base/collections.js';
import { resultView, runHeading } from '../../model/run/run-view.js';
import { addressOf, describePerson, requesterIds, type Run, type RunState, titleOf } from '../../model/run/run.js';
import { manualPromptView } from '../../model/run/stages-view.js';
import { allApprovers, stagesInEffect } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { renderBlockKit, type SlackContent } from '../../model/view/block-kit.js';
import { type Block, buttons, mention, note, paragraph, type Span } from '../../model/view/view.js';
import { copiedButtons, undoView } from './run-message.js';

// The messages about a run, besides its own.

const MOST_MENTIONED = 9;

/** The requester and those who approved. Where nobody did, those who could have. */
export function peopleToAlert(run: StoredRun): string[] {
  const { requester, approverIds } = run;
  const approvers = allApprovers(run);
  const others = approvers.length > 0 ? approvers.map(({ id }) => id) : approverIds;
  return unique([...requesterIds({ requester }), ...others]).slice(0, MOST_MENTIONED);
}

/** For the channel, since neither an edit nor a reply in a thread is sure to notify anyone. */
export function alertView(run: StoredRun): Block[] {
  return [
    runHeading(run),
    paragraph(...mentionsOf(peopleToAlert(run)), 'Kedge has stopped, and a person must take over.'),
    ...resultView(run),
    note(`Run ${run.id} · /kedge runs ${run.id}`),
  ];
}

/** It leaves the result out, since the config may limit that to some channels. */
export function directAlertView(run: StoredRun): Block[] {
  return [
    runHeading(run),
    paragraph(
      'Kedge has stopped, and a person must take over. It could not say so in ',
      { channel: run.message.channel },
      `. To see what was written: /kedge runs ${run.id}`,
    ),
  ];
}

const UNSTARTED: Partial<Record<RunState, string>> = {
  rejected: 'was rejected',
  stale: 'no longer holds',
  expired: 'has expired',
};

/** Whether the plan ended without its requester's doing, who may still be waiting for it. */
export function needsNotice(run: StoredRun): boolean {
  return run.state in UNSTARTED && peopleToNotify(run).length > 0;
}

/** A run that stops between two stages leaves its approvers' work half done too. */
export function peopleToNotify(run: StoredRun): string[] {
  return stagesInEffect(run).length > 0 ? peopleToAlert(run) : requesterIds(run);
}

/** For the plan's thread. The mention notifies the requester, which the edit of the plan does not. */
export function noticeView(run: StoredRun): Block[] {
  // Its journal has since shown that it did run.
  if (!needsNotice(run)) return [runHeading(run), ...resultView(run)];
  return [
    paragraph(...mentionsOf(peopleToNotify(run)), `Your plan for ${addressOf(run.target)} ${UNSTARTED[run.state]}.`),
    ...resultView(run),
    ...undoView(run),
    buttons(...copiedButtons(run)),
  ];
}

/** It leaves the result out, since the config may limit that to some channels. */
export function directNoticeView({ id, state, message }: StoredRun): Block[] {
  return [
    paragraph('Your plan in ', { channel: message.channel }, ` ${UNSTARTED[state]}. To see why: /kedge runs ${id}`),
  ];
}

/** For the thread, when a run that was under way stops for a person. The edit of its message notifies nobody. */
export function askingView(run: StoredRun): Block[] {
  const isManual = run.state === 'awaiting-manual-step';
  const people = isManual
    ? peopleToAlert(run)
    : unique([...requesterIds(run), ...run.approverIds]).slice(0, MOST_MENTIONED);
  const asked = isManual
    ? 'The run waits for a person. Press Done or Abort in its message.'
    : 'The run waits until its new plan is approved. Read that in its message.';
  return [paragraph(...mentionsOf(people), asked), ...manualPromptView(run), ...resultView(run)];
}

export function pullRequestNotice({ url, person }: NonNullable<Run['pullRequest']>): Block[] {
  const lead = person ? `${describePerson(person)} opened a pull request` : 'There is a pull request';
  return [paragraph(`${lead} that makes this fix last: `, { link: url, text: url })];
}

function mentionsOf(people: string[]): Span[] {
  return people.flatMap((user): Span[] => [mention(user), ' ']);
}

export function questionMessage(run: StoredRun): SlackContent {
  const { id, requester, target } = run;
  const text = paragraph(
    ...requesterIds(run).flatMap((user): Span[] => [{ user, name: requester.name }, ' ']),
    `Slack did not confirm that it posted the plan of ${titleOf(run)} on ${addressOf(target)}.`,
    ' If you see it above with its buttons, use it. If not, post it again.',
  );
  return renderBlockKit([text, note(`Run ${id}`), buttons({ label: 'Post the plan again', action: 'repost', id })]);
}

export function replacedMessage({ id }: StoredRun): SlackContent {
  return renderBlockKit([paragraph(`This message is no longer in use. Run ${id} has another in this channel.`)]);
}
