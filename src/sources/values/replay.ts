import { remember } from '../../base/collections.js';
import type { FieldChange } from '../../model/manifest/field-diff.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { type JsonObject, same, type Value } from '../../model/manifest/json.js';
import type { Revision } from '../helm/revision.js';
import { agrees, countUnknowns, fieldIn } from './agreement.js';
import { type Output, Renderer } from './renderer.js';
import type { ObjectField } from './rendering.js';
import { changedInputs, copyInputs, itemChanges } from './supplied.js';
import { Budget } from './templates/budget.js';

/** For all the fields of one upgrade. A large Deployment takes about 3,000 steps to render. */
const REPLAY_STEPS = 1_000_000;

/** What a field is once these of the changed values are taken back. Undefined if the template then fails. */
type Trial = (inputs: readonly FieldChange[]) => { value: Value } | undefined;

/** Those of the `inputs` that alone make a difference to a trial. Halving spares a trial of each. */
export function decisiveInputs(inputs: readonly FieldChange[], trial: Trial): FieldChange[] {
  const untouched = trial([]);
  const search = (group: readonly FieldChange[]): FieldChange[] => {
    const result = trial(group);
    if (result && same(result.value, untouched?.value)) return [];
    if (group.length <= 1) return result ? [...group] : [];
    const half = Math.ceil(group.length / 2);
    return [...search(group.slice(0, half)), ...search(group.slice(half))];
  };
  return search(inputs);
}

/** One upgrade, rendered again with some of its changed values taken back. */
class Replay {
  private readonly inputs: FieldChange[];
  private readonly outputs = new Map<string, Output | undefined>();
  private readonly budget = new Budget(REPLAY_STEPS);

  constructor(
    readonly before: Revision,
    private readonly after: Revision,
  ) {
    this.inputs = changedInputs(before.values, after.values);
  }

  explain(field: ObjectField): FieldChange[] | undefined {
    const { template } = field.object;
    if (!template) return undefined;
    const isWhole = field.path.length === 0;
    // Of an object that comes or goes, only that counts, and not what is in it.
    const reduce = (value: Value): Value => (isWhole ? value && true : value);
    const see = (output: Output | undefined): ReturnType<Trial> => {
      const found = fieldIn(output, field);
      return found && { value: reduce(found.value) };
    };
    const oldOutput = this.render('before', template, () => this.before.values, this.before);
    const newOutput = this.takenBack(template, []);
    const [was, is] = [see(oldOutput), see(newOutput)];
    if (!was || !is || same(was.value, is.value)) return undefined;
    if (!agrees(was.value, reduce(field.before)) || !agrees(is.value, reduce(field.after))) return undefined;

    const trial: Trial = (inputs) => see(this.takenBack(template, inputs));
    const withOldValues = trial(this.inputs);
    if (withOldValues && same(withOldValues.value, is.value)) return countUnknowns(is.value) === 0 ? [] : undefined;

    const undoes = (input: FieldChange): boolean => {
      const result = trial([input]);
      return !!result && same(result.value, was.value);
    };
    const needed = decisiveInputs(this.inputs, trial);
    const whole = needed.filter(undoes);
    // Where each of two values is enough, taking one back changes nothing.
    const enough = (): FieldChange[] =>
      decisiveInputs(this.inputs, (kept) => trial(this.inputs.filter((input) => !kept.includes(input))));
    const inputs = whole.length > 0 ? whole : needed.length > 0 ? needed : enough();
    const narrowed = inputs.map((input) => decisiveInputs(itemChanges(input), trial).find(undoes) ?? input);
    return inputs.length > 0 ? narrowed : undefined;
  }

  private takenBack(template: string, inputs: readonly FieldChange[]): Output | undefined {
    const paths = inputs.map(({ path }) => path);
    const values = (): JsonObject => copyInputs(this.before.values, this.after.values, paths);
    return this.render(JSON.stringify(paths.map(formatPath)), template, values, this.after);
  }

  private render(key: string, template: string, values: () => JsonObject, revision: Revision): Output | undefined {
    return remember(this.outputs, `${template} ${key}`, () =>
      this.budget.isSpent ? undefined : new Renderer(revision, this.budget).render(template, values()),
    );
  }
}

/** Held weakly: it serves the many fields of one answer, and must not add to what a cached record weighs. */
const replays = new WeakMap<Revision, WeakRef<Replay>>();

/**
 * The values that changed the field: none if the old ones would have given the same. Undefined unless the stored
 * templates give the field on both sides, just as the records have it.
 */
export function replayedInputs(before: Revision, after: Revision, field: ObjectField): FieldChange[] | undefined {
  const held = replays.get(after)?.deref();
  const replay = held?.before === before ? held : new Replay(before, after);
  replays.set(after, new WeakRef(replay));
  return replay.explain(field);
}
