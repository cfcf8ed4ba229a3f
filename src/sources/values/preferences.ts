import { startsWith } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { type JsonObject, same } from '../../model/manifest/json.js';
import { EARLIER_BASIS, type Goal, type ValuesChoice } from './goals.js';
import { nameFit, placeWords, topicOf } from './names.js';
import type { ChartInputs, ObjectField } from './rendering.js';
import { defaultsOf } from './supplied.js';
import { changedLines } from './texts.js';

/**
 * No choice may delete or rename an object unasked. A value may feed other fields, or bring an object along, as more
 * replicas bring a PodDisruptionBudget. A switch may do no more than was asked, unless it was set that way before.
 */
export function areTolerable(
  effects: readonly ObjectField[],
  { paths, values, basis }: ValuesChoice,
  goal: Goal,
): boolean {
  if (effects.some(({ path, change }) => path.length === 0 && change === 'removed')) return false;
  // A workload's selector cannot change, so the deploy would fail.
  if (
    effects.some(
      ({ object, path }) => startsWith(path, ['spec', 'selector']) && /Deployment|Set$/.test(object.ref.kind),
    )
  )
    return false;
  const turnsSwitch = paths.some((path) => typeof (getField(values, path) ?? false) === 'boolean');
  return (
    !turnsSwitch || basis === EARLIER_BASIS || effects.every((effect) => same(changedLines(effect), changedLines(goal)))
  );
}

/** Among values that do the same, a person would take one that they supply already, or that the chart documents. */
export function naturalness({ paths, values }: ValuesChoice, goal: Goal, inputs: ChartInputs): number {
  const path = paths.at(-1)!;
  const isDeletion = getField(values, path) === null;
  const isSupplied = getField(inputs.values, path) !== undefined;
  const isDocumented = getField(defaultsOf(inputs), path) !== undefined;
  return (
    nameFit(topicOf(path, goal.object), placeWords(goal)) +
    (isDeletion ? -10 : isSupplied ? 10 : isDocumented ? 0.5 : 0)
  );
}

/** Turning a switch that nobody has touched, or deleting a default, counts as a few side effects. */
export function bluntness({ paths, values }: ValuesChoice, current: JsonObject): number {
  const [old, fresh] = [current, values].map((each) => getField(each, paths.at(-1)!));
  return fresh === null ? 4 : typeof fresh === 'boolean' && old === undefined ? 3 : 0;
}
