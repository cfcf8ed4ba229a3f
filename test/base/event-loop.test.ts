import { expect, it } from 'vitest';
import { yieldToEventLoop } from '../../src/base/event-loop.js';

it('lets the event loop run between heavy pieces of work that were started together', async () => {
  const events = [];
  const work = async () => {
    await yieldToEventLoop();
    events.push('work');
    setImmediate(() => events.push('loop'));
    // Blocks for longer than a slice.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  };
  await Promise.all([work(), work(), work()]);
  expect(events).toEqual(['work', 'loop', 'work', 'loop', 'work']);
});
