import { attempt, KedgeError } from '../../base/errors.js';
import type { Json, Value } from '../../model/manifest/json.js';
import { parseObject } from '../../model/manifest/object-ref.js';
import type { Inputs } from '../../model/run/run.js';
import { actions } from '../actions/index.js';
import { fieldParameter, objectParameter } from '../engine/parameters.js';
import type { Planner } from '../engine/plan/planner.js';
import type { Evaluator } from '../expressions/evaluator.js';
import { withSampleValues } from '../expressions/template.js';
import type { Runbook } from './catalogue.js';
import { evaluatorOf } from './runbook-evaluator.js';
import type { RunbookStep } from './schema.js';

/** An action finds its secret inputs as it is planned. This also finds those of steps that are skipped, or planned later. */
export async function noteSecretInputs(runbook: Runbook, inputs: Inputs, planner: Planner): Promise<void> {
  const evaluator = evaluatorOf(runbook, inputs, planner);
  for (const step of runbook.steps) {
    for (const key of actions.find(({ name }) => name === step.action)?.fieldValues ?? []) {
      const given = evaluator.inputsIn(step.with[key]);
      if (given.length === 0) continue;
      const isSecret = await secretTestOf(step, evaluator, planner);
      const value = await filled(step, key, evaluator);
      planner.secretLiterals.push(...given.filter((input) => isSecret(value ?? input)));
    }
  }
}

/** Whether a value would be masked in the step's field, as far as that can be told before the object exists. */
async function secretTestOf(
  step: RunbookStep,
  evaluator: Evaluator,
  planner: Planner,
): Promise<(value: Json) => boolean> {
  const nameOf = async (key: string): Promise<Value> => {
    const written = step.with[key];
    return (await filled(step, key, evaluator)) ?? (typeof written === 'string' ? withSampleValues(written) : written);
  };
  const object = objectParameter.safeParse(await nameOf('object')).data;
  const path = fieldParameter.safeParse(await nameOf('field')).data ?? ['data', 'NAME'];
  const subject = await attempt(planner.object(object));
  if (subject instanceof KedgeError)
    return (value) => planner.masker.hides(object ? parseObject(object).kind : '', path, value);
  return (value) => planner.masker.hides(subject.ref.kind, path, value, subject.live);
}

async function filled(step: RunbookStep, key: string, evaluator: Evaluator): Promise<Value> {
  const values = await attempt(evaluator.parameters({ [key]: step.with[key] }));
  return values instanceof KedgeError ? undefined : values[key];
}
