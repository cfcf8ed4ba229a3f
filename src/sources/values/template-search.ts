import { remember } from '../../base/collections.js';
import { sha256 } from '../../base/hash.js';
import type { FieldChange } from '../../model/manifest/field-diff.js';
import { covers } from '../../model/manifest/fields.js';
import { canonicalJson, type JsonObject, objectAt } from '../../model/manifest/json.js';
import type { Revision } from '../helm/revision.js';
import { agrees, counterpartIn, countUnknowns, fieldIn } from './agreement.js';
import { isFixedIn } from './fixed-field.js';
import { EARLIER_BASIS, type Goal, type Solution, type ValuesChoice } from './goals.js';
import { areTolerable, bluntness, naturalness } from './preferences.js';
import { type Output, Renderer } from './renderer.js';
import type { ObjectField, Rendering } from './rendering.js';
import { decisiveInputs } from './replay.js';
import { changesBetween } from './side-effects.js';
import { changedInputs, copyInputs, itemChanges, restoreInputs } from './supplied.js';
import { TemplateChoices } from './template-choices.js';
import { Budget } from './templates/budget.js';
import { fitsSchema } from './values-schema.js';

/** Trying values may use all of its share, and checking the best of them still has its own. */
const TRYING_STEPS = 4_000_000;
const CHECKING_STEPS = 2_000_000;
const MOST_CHECKED = 12;

interface Ranked {
  choice: ValuesChoice;
  /** How many of all the goals it meets. */
  met: number;
  cost: number;
}

/** Looks for values that meet goals by rendering the stored templates with them. It returns none that it has not rendered. */
export class TemplateSearch {
  /** The goals whose fields Kedge renders as Helm did, so that it can tell what other values would do to them. */
  readonly judged: Goal[];
  private readonly trying: Renderer;
  private readonly checking: Renderer;
  private readonly outputs = new WeakMap<JsonObject, Map<string, Output | undefined>>();
  private readonly choices = new WeakMap<JsonObject, Map<string, TemplateChoices>>();

  constructor(
    private readonly revision: Revision,
    private readonly original: JsonObject,
    goals: readonly Goal[],
  ) {
    this.trying = new Renderer(revision, new Budget(TRYING_STEPS));
    this.checking = new Renderer(revision, new Budget(CHECKING_STEPS));
    this.judged = goals.filter((goal) => this.canJudge(goal));
  }

  private canJudge(goal: Goal): boolean {
    const output = this.outputFor(goal, this.original);
    const own = fieldIn(output, goal);
    if (!own || goal.path.length === 0) return !!own && !own.value === !goal.before;
    return !!counterpartIn(output, goal.object.ref) && agrees(own.value, goal.before) && !agrees(own.value, goal.after);
  }

  /** Then what is in the cluster may count for more than any value. */
  dependsOnLookup(goal: Goal): boolean {
    const output = this.outputFor(goal, this.original);
    return !!output?.hasLookedUp && countUnknowns(fieldIn(output, goal)?.value) > 0;
  }

  isMet(goal: Goal, values: JsonObject): boolean {
    return this.meets(goal, this.outputFor(goal, values));
  }

  isFixed(goal: Goal): boolean {
    const choices = this.choicesAt(goal, this.original);
    return isFixedIn(choices, goal, this.trying.sourceOf(goal.object.template!)) && !this.trying.budget.isSpent;
  }

  solve(goal: Goal, values: JsonObject, precedent: Rendering | undefined): Solution | undefined {
    const choices = this.choicesAt(goal, values);
    const restored = precedent && this.bestOf(this.earlierChoices(goal, values, precedent), goal, values);
    const quick = restored ?? this.bestOf(choices.choicesFor(goal, { probes: false }), goal, values);
    const isBest = restored || (quick?.cost === 0 && quick.met === this.judged.length);
    const best =
      (isBest ? quick : this.bestOf(choices.choicesFor(goal), goal, values)) ??
      this.bestOf(choices.choicesBehindSwitches(goal), goal, values);
    return best && { ...best.choice, confidence: this.isSureOf(best.choice, goal) ? 'certain' : 'likely' };
  }

  /** What `values` change besides the goals that they meet. Undefined if the chart refuses them. */
  sideEffects(values: JsonObject, since: JsonObject, met: readonly Goal[]): ObjectField[] | undefined {
    const changes = this.checking.templates.map((template) =>
      changesBetween(template, this.output(template, since), this.output(template, values)),
    );
    if (changes.includes(undefined) || this.checking.budget.isSpent) return undefined;
    const isAskedFor = ({ object: { ref }, path }: ObjectField): boolean =>
      met.some(
        (goal) =>
          ref.kind === goal.object.ref.kind &&
          agrees(ref.name, goal.object.ref.name) &&
          covers(goal.path, path, goal.object.body, goal.wanted),
      );
    return changes.flatMap((each) => each!).filter((change) => !isAskedFor(change));
  }

  private earlierChoices(goal: Goal, values: JsonObject, precedent: Rendering): ValuesChoice[] {
    const takenBack = (inputs: readonly FieldChange[]): JsonObject =>
      copyInputs(
        values,
        precedent.values,
        inputs.map(({ path }) => path),
      );
    const trial = (inputs: readonly FieldChange[]): ReturnType<typeof fieldIn> =>
      this.trying.budget.isSpent
        ? undefined
        : fieldIn(this.trying.render(goal.object.template!, takenBack(inputs)), goal);
    const needed = decisiveInputs(changedInputs(values, precedent.values), trial);
    const items = needed.flatMap((input) => decisiveInputs(itemChanges(input), trial));
    return [items, needed].map((inputs) => {
      const paths = inputs.map(({ path }) => path);
      return {
        values: restoreInputs(precedent, { revision: this.revision, values }, paths),
        paths,
        basis: EARLIER_BASIS,
      };
    });
  }

  /** Of those that meet the goal: the one that meets most others too, and changes least besides. */
  private bestOf(choices: Iterable<ValuesChoice>, goal: Goal, current: JsonObject): Ranked | undefined {
    const tried = new Set<string>();
    const working: ValuesChoice[] = [];
    const isChecked = fitsSchema(this.revision, current);
    for (const choice of choices) {
      if (isChecked && !fitsSchema(this.revision, choice.values)) continue;
      const key = sha256(canonicalJson(choice.values));
      if (!tried.has(key) && this.meets(goal, this.trying.render(goal.object.template!, choice.values)))
        working.push(choice);
      tried.add(key);
    }
    const inputs = { revision: this.revision, values: current };
    working.sort((a, b) => naturalness(b, goal, inputs) - naturalness(a, goal, inputs));

    const kept = this.judged.filter((each) => this.isMet(each, current));
    const ranked = working.slice(0, MOST_CHECKED).flatMap((choice) => {
      const met = this.judged.filter((each) => this.isMet(each, choice.values));
      const effects = this.sideEffects(choice.values, current, [goal, ...met]);
      if (!effects || !kept.every((each) => met.includes(each)) || !areTolerable(effects, choice, goal)) return [];
      const cost = effects.length + Number(this.reachesSubcharts(choice)) + bluntness(choice, current);
      return [{ choice, met: met.length, cost }];
    });
    return ranked.sort((a, b) => b.met - a.met || a.cost - b.cost)[0];
  }

  /** Kedge guessed nothing in the goal's template, and could render every other that the values may reach. */
  private isSureOf(choice: ValuesChoice, goal: Goal): boolean {
    const seesAll = this.checking.templates.every((template) => this.output(template, choice.values));
    return seesAll && !this.outputFor(goal, choice.values)!.hasGuessed && !this.reachesSubcharts(choice);
  }

  /** What a value does in a subchart cannot be rendered. */
  private reachesSubcharts({ paths }: ValuesChoice): boolean {
    const subcharts = Object.keys(this.revision.chartContent().dependencies);
    const isUsed = (name: unknown): boolean => this.revision.manifest.includes(`/charts/${name}/`);
    return paths.some(([key]) => (key === 'global' ? subcharts.some(isUsed) : isUsed(key)));
  }

  private meets(goal: Goal, output: Output | undefined): boolean {
    const own = fieldIn(output, goal);
    if (!own || !agrees(own.value, goal.after) || (own.value === null && goal.after !== null)) return false;
    if (goal.path.length === 0) return countUnknowns({ ...objectAt(own.value), apiVersion: null }) === 0;
    // An unknown text agrees with any, and a field is also absent when its object is.
    const unknowns = countUnknowns(fieldIn(this.outputFor(goal, this.original), goal)?.value);
    return !!counterpartIn(output, goal.object.ref) && countUnknowns(own.value) <= unknowns;
  }

  private choicesAt({ object }: Goal, values: JsonObject): TemplateChoices {
    const byTemplate = remember(this.choices, values, () => new Map<string, TemplateChoices>());
    const inputs = { revision: this.revision, values };
    return remember(byTemplate, object.template!, () => new TemplateChoices(this.trying, object.template!, inputs));
  }

  private outputFor({ object: { template } }: Goal, values: JsonObject): Output | undefined {
    return template === undefined ? undefined : this.output(template, values);
  }

  private output(template: string, values: JsonObject): Output | undefined {
    const byTemplate = remember(this.outputs, values, () => new Map<string, Output | undefined>());
    return remember(byTemplate, template, () => this.checking.render(template, values));
  }
}
