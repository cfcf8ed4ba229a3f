import { expect, it } from 'vitest';
import { messageBlocks } from '../../../lab/slack/block-kit.js';
import { buttonsOf, textOf } from '../../../lab/slack/index.js';
import { runMessage } from '../../../src/workflows/runs/run-message.js';
import { longPlan, requester, storedRun } from '../../support/runs.js';

const details = Array.from({ length: 200 }, (_, index) => `"Deployment/web-${index}" is not ready.`);
const result = { message: 'Not all of it could be taken back.', details, commands: [] };

it.each(
  [10_000, 5000, 2500].flatMap((characters) =>
    ['awaiting-approval', 'running', 'needs-attention'].map((state) => ({ characters, state })),
  ),
)('keeps a long run that is $state within $characters characters of JSON', ({ characters, state }) => {
  const message = runMessage(
    storedRun({
      state,
      plan: longPlan(),
      reason: 'because '.repeat(60),
      result: state === 'needs-attention' ? result : undefined,
      message: { characters, attached: true },
    }),
  );
  expect(JSON.stringify(message).length).toBeLessThanOrEqual(characters);
  expect(messageBlocks.safeParse(message.blocks).error).toBeUndefined();
  expect(textOf({ ...message, ts: '1', files: [] })).toMatch(/restore-field[^]*Too long to show/);
});

it('offers Cancel while a run is running, until someone has pressed it', () => {
  const buttons = (facts) => buttonsOf(runMessage(storedRun({ state: 'running', ...facts })));
  expect([buttons({}), buttons({ cancelRequest: { person: requester } })]).toEqual([['Cancel'], []]);
});
