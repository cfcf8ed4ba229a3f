import { expect, it } from 'vitest';
import { isProposable } from '../../../src/workflows/runs/pull-request-offer.js';
import { finishedRun } from '../proposals/support.js';

it.each([
  [{}, true],
  [{ state: 'needs-attention', result: { applied: true } }, true],
  [{ state: 'reverted' }, false],
  [{ lasting: null }, false],
  [{ lasting: undefined }, false],
  [{ undoneBy: 'r222222222' }, false],
  [{ pullRequest: { url: 'https://git.example' } }, false],
  [{ target: { cluster: 'staging', namespace: 'shop', name: 'gitlab' } }, false],
])('for a run with %j: %s', (facts, isOffered) =>
  expect(isProposable({ repositories: [{ release: 'prod/*/*' }] }, finishedRun(facts))).toBe(isOffered),
);
