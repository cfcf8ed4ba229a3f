import type { Proposer } from '../../commands/command.js';
import type { Person } from '../../model/run/run.js';
import { fitView, MESSAGE_CHARACTERS } from '../../model/view/fit.js';
import { buttons, paragraph } from '../../model/view/view.js';
import { draftView } from '../../workflows/proposals/proposal-view.js';
import type { SlackParts } from './request.js';

/** Posts the diff with a button. `confirmed` is the digest of the diff whose button was pressed. */
export function slackProposer(parts: SlackParts, person: Person, channel: string, confirmed?: string): Proposer {
  return {
    env: parts.env,
    admit: (run) => parts.access.assertMayPropose(person, run),
    async confirm(draft) {
      const { run, digest } = draft;
      if (confirmed === digest) return 'yes';
      const movedOn = 'The file or the fix has moved on since that diff was shown, so nothing was committed.';
      const view = [
        ...(confirmed ? [paragraph({ strong: movedOn }, ' This is the diff now.')] : []),
        ...draftView(draft),
      ];
      const button = buttons({
        label: 'Open the pull request',
        action: 'propose',
        id: `${run.id}#${digest}`,
        style: 'primary',
      });
      if (!fitView([...view, button], MESSAGE_CHARACTERS / 2).cut) return [...view, button];
      // A message that is cut loses its button. So a long diff goes first, and what does not fit is in its thread.
      await parts.messenger.post({ channel }, view, `diff-${run.id}`);
      return [paragraph(`The diff for run ${run.id} is in the message above. Read all of it first.`), button];
    },
  };
}
