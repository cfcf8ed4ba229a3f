import { remember } from '../../base/collections.js';
import { changeKind } from '../../model/manifest/field-diff.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Revision } from '../helm/revision.js';
import { fieldIn } from './agreement.js';
import { directEdits } from './direct-edits.js';
import type { Goal, ValuesChoice } from './goals.js';
import { markedEdits } from './marked-edits.js';
import { type Probe, probe, type ReadValue, valuesRead } from './probes.js';
import type { Output, Renderer } from './renderer.js';
import { effectiveValues, supply, upToList } from './supplied.js';

/** One template under one set of supplied values: what it reads, and what could be changed to meet a goal. */
export class TemplateChoices {
  readonly output: Output | undefined;
  readonly nodes: ReadValue[];
  private readonly memo = new Map<ReadValue, Probe[]>();
  private switched: TemplateChoices[] | undefined;

  /** With `origin`, a switch has been turned, and only what that brought to light is tried. */
  constructor(
    private readonly renderer: Renderer,
    private readonly template: string,
    private readonly inputs: { revision: Revision; values: JsonObject },
    private readonly origin?: { from: TemplateChoices; turned: ReadValue },
  ) {
    this.output = renderer.render(template, inputs.values, { logsReads: true });
    const known = new Set(origin?.from.nodes.map(({ path }) => path.join('\n')));
    const nodes = this.output ? valuesRead(this.output.reads, effectiveValues(inputs)) : [];
    this.nodes = nodes.filter(({ path }) => !known.has(path.join('\n')));
  }

  get probes(): Probe[] {
    const run = (node: ReadValue): Probe[] =>
      probe(node, this.output!, (value) => this.render(supply(this.inputs, { path: node.path, value })));
    const open = this.nodes.filter(({ isOpen }) => isOpen);
    return open.flatMap((node) => (this.renderer.budget.isSpent ? [] : remember(this.memo, node, () => run(node))));
  }

  /** The same, with each switch in turn set the other way. */
  get behindSwitches(): TemplateChoices[] {
    const switches = this.nodes.filter(({ value }) => typeof value === 'boolean');
    return (this.switched ??= switches.flatMap((turned) => {
      if (this.renderer.budget.isSpent) return [];
      const values = supply(this.inputs, { path: turned.path, value: !turned.value });
      return [new TemplateChoices(this.renderer, this.template, { ...this.inputs, values }, { from: this, turned })];
    }));
  }

  *choicesBehindSwitches(goal: Goal): Generator<ValuesChoice> {
    for (const switched of this.behindSwitches) yield* switched.choicesFor(goal);
  }

  /** None of them has been checked. Probing takes a rendering for each value that is empty, a map or a list. */
  *choicesFor(asked: Goal, { probes = true } = {}): Generator<ValuesChoice> {
    if (this.renderer.budget.isSpent) return;
    const before = fieldIn(this.output, asked)?.value;
    const goal = { ...asked, before, change: changeKind(before, asked.after) };
    const marked = probes ? this.probes.flatMap((each) => markedEdits(each, goal)) : [];
    for (const edit of [...directEdits(this.nodes, goal), ...marked]) {
      if (this.renderer.budget.isSpent) return;
      const paths = [...(this.origin ? [this.origin.turned.path] : []), edit.path].map(upToList);
      yield { values: supply(this.inputs, edit), paths, basis: `${this.template} renders the field from it` };
    }
  }

  private render(values: JsonObject): Output | undefined {
    return this.renderer.render(this.template, values);
  }
}
