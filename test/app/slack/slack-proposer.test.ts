import { expect, it } from 'vitest';
import { slackProposer } from '../../../src/app/slack/slack-proposer.js';
import { fitView } from '../../../src/model/view/fit.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { requester } from '../../support/runs.js';
import { draftOf } from '../../workflows/proposals/support.js';

async function confirm(draft, confirmed = undefined) {
  const posted = [];
  const messenger = { post: async (_place, view) => posted.push(renderTerminal(view)) };
  return { answer: await slackProposer({ messenger }, requester, 'C0OPS', confirmed).confirm(draft), posted };
}

it('takes a click only for the diff that it was shown with', async () => {
  const draft = await draftOf('replicas: 2\n');
  expect((await confirm(draft, draft.digest)).answer).toBe('yes');
  const { answer } = await confirm(await draftOf('replicas: 2 # new\n'), draft.digest);
  expect(renderTerminal(answer)).toMatch(/has moved on[^]*\+replicas: 3 # new/);
});

it('posts all of a long diff before the button', async () => {
  const hosts = Array.from({ length: 800 }, (_, index) => `web-${index}.example.com`);
  const { answer, posted } = await confirm(await draftOf('', { supplied: {}, wanted: { hosts } }));
  expect(posted).toEqual([expect.stringContaining('web-799.example.com')]);
  expect(fitView(answer).shown.at(-1)).toMatchObject({ buttons: [{ label: 'Open the pull request' }] });
});
