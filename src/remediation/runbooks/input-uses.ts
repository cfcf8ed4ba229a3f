import { z } from 'zod';
import { actions } from '../actions/index.js';
import { REVISION } from '../engine/parameters.js';
import { referencedInput } from '../expressions/template.js';
import type { Runbook } from './catalogue.js';

// What can be told about a runbook's inputs from how it declares and uses them.

/** The inputs that it needs, besides those that are `given`. */
export function missingInputs({ inputs }: Runbook, given: readonly string[]): string[] {
  return Object.keys(inputs).filter(
    (name) => !inputs[name]!.optional && inputs[name]!.default === undefined && !given.includes(name),
  );
}

/** As in `helm rollback web 3`: a lone value is for the one input that is needed. */
export function namedInputs(runbook: Runbook, words: readonly string[]): string[] {
  const bare = words.filter((word) => !word.includes('='));
  const missing = missingInputs(
    runbook,
    words.map((word) => word.split('=')[0]!),
  );
  if (bare.length !== 1 || missing.length !== 1) return [...words];
  return words.map((word) => (word === bare[0] ? `${missing[0]}=${word}` : word));
}

/** Whether a step takes this input as the number of a revision. */
export function isRevisionInput({ steps }: Runbook, input: string): boolean {
  return steps.some((step) => {
    const parameters = actions.find(({ name }) => name === step.action)?.parameters;
    if (!parameters) return false;
    const { properties = {} } = z.toJSONSchema(parameters, { io: 'input', unrepresentable: 'any' });
    return Object.entries(properties).some(
      ([key, schema]) =>
        typeof schema === 'object' && schema.title === REVISION && referencedInput(step.with[key]) === input,
    );
  });
}
