import { describe, expect, it } from 'vitest';
import { preflightCodes } from '../../../src/analysis/preflight/codes.js';
import { holdAgainstHelm, outcomes, titleOf } from './preflight-outcomes.js';

it('has an outcome for each code that preflight can give', () => {
  const held = new Set(outcomes.flatMap(({ code }) => code ?? []));
  expect([...held].sort()).toEqual(Object.keys(preflightCodes).sort());
});

describe.concurrent('what preflight predicts is what happens', () => {
  for (const outcome of outcomes)
    it(`${titleOf(outcome)}, on Helm ${outcome.helm}`, (context) => holdAgainstHelm(outcome, outcome.helm, context));
});
