import { attempt } from '../../base/errors.js';
import { runView } from '../../model/run/run-view.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { fitPages } from '../../model/view/fit.js';
import { type Block, type Button, buttons, note } from '../../model/view/view.js';
import { asksPerson, copiedButtons, waitingView } from '../../workflows/runs/run-message.js';
import { dialog, showDialog } from './dialog.js';
import { errorView } from './error-view.js';
import type { SlackParts, SlackRequest } from './request.js';

/** A dialog holds 100 blocks, and far more text than a message. */
const PAGE = { characters: 40_000, blocks: 90 };

/** The whole plan in a dialog. Its last page has the buttons, so that nobody approves what they cannot read. */
export async function review(parts: SlackParts, request: SlackRequest, id: string, page: number): Promise<void> {
  const stored = await parts.store.runs.get(id);
  // From any other channel, the rules of the App Home hold.
  const channel = request.channel === stored?.message.channel ? request.channel : undefined;
  const { run } = await parts.approvals.authorise('review', id, { ...request, channel, message: undefined });
  const pages = fitPages(runView(run), PAGE.characters, PAGE.blocks);
  const at = Math.min(page, pages.length - 1);
  const isLast = at === pages.length - 1;
  const turn = (label: string, to: number): Button => ({ label, action: `review:${to}`, id });
  const view = [
    ...pages[at]!,
    ...(pages.length > 1
      ? [note(`Page ${at + 1} of ${pages.length}.${isLast ? '' : ' The last page has the buttons.'}`)]
      : []),
    buttons(...(at > 0 ? [turn('Previous page', at - 1)] : []), ...(isLast ? [] : [turn('Next page', at + 1)])),
    ...(isLast ? await answersView(parts, request.user, run) : []),
  ];
  await showDialog(parts, request, dialog('Review the plan', view, { channel }));
}

/** Only the buttons that this person may press. */
async function answersView({ policy }: SlackParts, user: string, run: StoredRun): Promise<Block[]> {
  if (!asksPerson(run)) return [];
  const denied = await attempt(policy.assertMayAnswer(user, run));
  const own = copiedButtons(run).filter(({ action }) =>
    action.startsWith('cancel') ? user === run.requester.id : !denied,
  );
  return [...(denied ? errorView(denied) : [waitingView(run)]), buttons(...own)];
}
