import type { types, ViewOutput } from '@slack/bolt';
import { KedgeError } from '../../base/errors.js';
import { truncate } from '../../base/words.js';
import { plain, renderBlockKit } from '../../model/view/block-kit.js';
import type { Block } from '../../model/view/view.js';
import { slackRefusal } from '../../platform/slack-api/refusals.js';
import type { SlackParts, SlackRequest } from './request.js';

/** What a dialog remembers. Like a button's ID, it grants nothing. */
export interface DialogState {
  /** Where it was opened. Undefined for the App Home. */
  channel?: string;
}

export function dialog(title: string, view: readonly Block[], state: DialogState = {}): types.ModalView {
  return {
    type: 'modal',
    title: plain(truncate(title, 24)),
    close: plain('Close'),
    private_metadata: JSON.stringify(state),
    blocks: renderBlockKit(view).blocks,
  };
}

export function dialogStateOf<State extends DialogState>({
  private_metadata,
}: Pick<ViewOutput, 'private_metadata'>): State {
  return JSON.parse(private_metadata || '{}') as State;
}

/** In place of the dialog that the person is in, or else as a new one. */
export async function showDialog(
  { messenger }: SlackParts,
  request: SlackRequest,
  view: types.ModalView,
): Promise<void> {
  const { views } = messenger.client;
  try {
    await (request.dialog
      ? views.update({ view_id: request.dialog, view })
      : views.open({ trigger_id: request.trigger!, view }));
  } catch (error) {
    if (slackRefusal(error) !== 'expired_trigger_id') throw error;
    throw new KedgeError('unreachable', 'Kedge was too slow for Slack to open the dialog.', { hint: 'Try again.' });
  }
}
