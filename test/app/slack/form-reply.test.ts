import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { modalView } from '../../../lab/slack/block-kit.js';
import { textOf } from '../../../lab/slack/reading.js';
import { FormReply } from '../../../src/app/slack/form-reply.js';
import { KedgeError } from '../../../src/base/errors.js';

const plain = (text) => ({ type: 'plain_text', text });
const input = {
  type: 'input',
  block_id: 'until',
  label: plain('Until'),
  element: { type: 'datepicker', action_id: 'until' },
};
const view = {
  title: plain('Snooze'),
  submit: plain('Submit'),
  close: null,
  callback_id: 'offer',
  private_metadata: '{}',
  blocks: [input],
};
const past = new KedgeError('usage', '2020-01-01 has passed.');

let acks, updates, reply;
beforeEach(() => {
  vi.useFakeTimers();
  [acks, updates] = [[], []];
  reply = new FormReply(
    view,
    async (answer) => void acks.push(answer),
    async (next) => updates.push(modalView.parse(next)),
  );
});
afterEach(() => vi.useRealTimers());

it('closes the form once, when its work is done in time', async () => {
  await reply.finish();
  await reply.finish();
  vi.runAllTimers();
  expect([acks, updates]).toEqual([[undefined], []]);
});

it('puts an error under the field whose answer it quotes, and any other above the form', async () => {
  await reply.refuse(past, { until: ['2020-01-01'], reason: ['later'] });
  await new FormReply(view, async (answer) => void acks.push(answer)).refuse(past, { until: ['2030-01-01'] });
  expect(acks[0]).toEqual({ response_action: 'errors', errors: { until: past.message } });
  expect(textOf(acks[1].view)).toBe(`Snooze\n${past.message}\nUntil`);
});

it.each([
  ['fails', () => reply.refuse(past, {}), `Snooze\n${past.message}\nUntil`],
  ['succeeds', () => reply.finish(), 'Snooze\nDone. The answer is in the channel.'],
])('answers Slack in time, and keeps the inputs while slow work goes on that %s', async (_what, end, text) => {
  vi.advanceTimersByTime(2500);
  expect(acks.map((answer) => textOf(answer.view))).toEqual(['Snooze\nWorking on it…\nUntil']);
  await end();
  expect([acks.length, updates.map((each) => textOf(each))]).toEqual([1, [text]]);
});

it('says so when a late refusal finds the form closed', async () => {
  const closed = new FormReply(
    view,
    async () => {},
    () => Promise.reject(new Error('not_found')),
  );
  vi.advanceTimersByTime(2500);
  expect([await closed.refuse(past, {}), await reply.refuse(past, {})]).toEqual([false, true]);
});
