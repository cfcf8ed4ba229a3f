import { describe, it } from 'vitest';
import { holdAgainstHelm, outcomes, titleOf } from './preflight-outcomes.js';

describe.concurrent('what preflight predicts is what happens with the other Helm major', () => {
  for (const outcome of outcomes.filter(({ only }) => !only)) {
    const major = outcome.helm === 3 ? 4 : 3;
    it(`${titleOf(outcome)}, on Helm ${major}`, (context) => holdAgainstHelm(outcome, major, context));
  }
});
