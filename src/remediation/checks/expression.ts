import { z } from 'zod';
import { defineCheck } from '../engine/check.js';
import { valueParameter } from '../engine/parameters.js';
import { Evaluator } from '../expressions/evaluator.js';

/** What `check: ${{ … }}` becomes. It carries the inputs, since a journal's checks have nothing else. */
export const expressionCheck = defineCheck({
  name: 'expression',
  summary: 'A CEL expression is true.',
  parameters: z.strictObject({ condition: z.string(), inputs: z.record(z.string(), valueParameter) }),
  describe: ({ condition }) => `${condition} is true`,
  async findProblem({ condition, inputs }, reader) {
    return (await new Evaluator(reader, inputs).holds(condition)) ? undefined : `${condition} is false`;
  },
});
