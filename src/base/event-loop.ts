import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 8;
let sliceStart = 0;
let lastTurn: Promise<void> = Promise.resolve();

/**
 * Await this between pieces of heavy work. Once a time slice is spent it lets the event loop
 * run, so that a scan never holds up Slack's acknowledgements or a job's lock renewal.
 * Callers take turns: let through together, they would all see a slice that none had spent yet.
 */
export function yieldToEventLoop(): Promise<void> {
  return (lastTurn = lastTurn.then(() => (performance.now() - sliceStart > SLICE_MS ? startSlice() : undefined)));
}

async function startSlice(): Promise<void> {
  await setImmediate();
  sliceStart = performance.now();
}
