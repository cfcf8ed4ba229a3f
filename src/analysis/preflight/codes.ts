import { blockingStates, predictions } from './predictions.js';

/** What each of preflight's finding codes means, for the reference. */
export const preflightCodes: Record<string, string> = Object.fromEntries(
  [...blockingStates, ...predictions].flatMap(({ codes }) => Object.entries(codes)),
);
