import { existsSync, readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { groupBy, remember } from '../../src/base/collections.js';
import { type Path, startsWith } from '../../src/model/manifest/field-path.js';
import { getField } from '../../src/model/manifest/fields.js';
import { type JsonObject, objectAt, same } from '../../src/model/manifest/json.js';
import { parseYaml } from '../../src/model/manifest/yaml.js';
import { isChecksumChange } from '../../src/sources/values/object-changes.js';
import { effectiveValues } from '../../src/sources/values/supplied.js';
import { decoded } from '../../src/sources/values/texts.js';
import { applyChanges, describeValueChange, Dice, drawChange, SORTS, type ValueChange } from './changes.js';
import { Chart, type Rendered } from './chart.js';
import { handEdits } from './hand-edits.js';
import {
  type ChangedField,
  changedFields,
  fieldOf,
  judgeCause,
  judgeValues,
  nameField,
  type Verdict,
} from './judge.js';

/** One value changed, and the manifest with it. */
interface Upgrade {
  change: ValueChange;
  before: Rendered;
  after: Rendered;
  fields: ChangedField[];
}

/** Changes that alter the manifest, and as many that do not, go into each upgrade with decoys. */
const TOGETHER = 3;
const DRAWS_PER_CHANGE = 12;

const { values: flags, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: {
    changes: { type: 'string', default: '48' },
    seed: { type: 'string', default: '1' },
    cache: { type: 'string' },
    verbose: { type: 'boolean' },
  },
});

class Measurement {
  readonly verdicts: (Verdict<string> & { test: string })[] = [];
  private readonly chart: Chart;
  private readonly dice: Dice;
  private readonly base: JsonObject;
  private readonly plain: Rendered;
  /** The fields that differ between two renderings of the same values. */
  private readonly random: Set<string>;
  private readonly idle: ValueChange[] = [];

  constructor(folder: string) {
    const file = `${folder}.yaml`;
    this.chart = new Chart(folder, flags.cache);
    this.dice = new Dice(`${flags.seed} ${basename(folder)}`);
    this.base = existsSync(file) ? objectAt(parseYaml(readFileSync(file, 'utf8'), { name: file })[0]) : {};
    const [plain, again] = [1, 2].map((take) => this.chart.render(this.base, take));
    if (!plain || !again) throw new Error(`Helm cannot render ${folder}.`);
    this.plain = plain;
    this.random = new Set(changedFields(plain, again).map(nameField));
  }

  run(): void {
    for (const field of handEdits(this.plain))
      this.note('values for a hand edit', judgeValues(this.chart, this.plain, [field], this.isNoise, false), []);
    let group: Upgrade[] = [];
    for (let index = 0; index < Number(flags.changes); index++) {
      const upgrade = this.drawUpgrade(SORTS[index % SORTS.length]!);
      if (!upgrade) continue;
      this.backward(upgrade);
      this.forward(upgrade);
      if (group.push(upgrade) < TOGETHER) continue;
      this.withDecoys(group);
      group = [];
    }
  }

  private drawUpgrade(sort: ValueChange['sort']): Upgrade | undefined {
    for (let draw = 0; draw < DRAWS_PER_CHANGE; draw++) {
      const change = drawChange(sort, effectiveValues(this.plain), this.dice);
      if (!change || getField(this.base, change.path) !== undefined) continue;
      const [before, after] = [false, true].map((isMade) => this.render([change], () => isMade));
      if (!before || !after) continue;
      const fields = changedFields(before, after);
      if (fields.some((field) => !this.isRandom(field))) return { change, before, after, fields };
      this.idle.push(change);
    }
    return undefined;
  }

  private backward({ change, before, after, fields }: Upgrade): void {
    const verdicts = fields.map((field) =>
      judgeCause(before, after, field, (input) => this.suspects(field, [change], input).length > 0),
    );
    const [worst] = ['wrong', 'right', 'none'].flatMap((outcome) =>
      verdicts.filter((each) => each.outcome === outcome),
    );
    this.note('one change', worst!, [change]);
  }

  private withDecoys(group: readonly Upgrade[]): void {
    const changes = [...group.map(({ change }) => change), ...this.idle.splice(-TOGETHER)].filter(
      (change, index, all) => !all.slice(0, index).some(({ path }) => startsWith(path, change.path)),
    );
    const [before, after] = [false, true].map((isMade) => this.render(changes, () => isMade));
    if (!before || !after) return;
    const renderings = new Map<string, Rendered | undefined>();
    const differs = (field: ChangedField, change: ValueChange, isAlone: boolean): boolean => {
      const other = remember(renderings, `${changes.indexOf(change)} ${isAlone}`, () =>
        this.render(changes, (each) => (each === change) === isAlone),
      );
      const [own, usual] = [other && fieldOf(other, field), isAlone ? field.before : field.after];
      return !!other && (field.path.length > 0 ? !same(own, usual) : !own !== !usual);
    };
    for (const field of changedFields(before, after)) {
      // A cause changes the field when it alone is left out, or when it alone is made.
      const isCause = (input: Path): boolean =>
        this.suspects(field, changes, input).some(
          (change) => differs(field, change, false) || differs(field, change, true),
        );
      this.note(
        this.isRandom(field) ? 'random fields' : 'fields, with decoys',
        judgeCause(before, after, field, isCause),
        [],
      );
    }
  }

  private forward({ change, before, fields }: Upgrade): void {
    const asked = fields.filter((field) => !this.isNoise(field));
    if (asked.length === 0) return;
    const all = judgeValues(this.chart, before, asked, this.isNoise, true);
    const one = [this.dice.pick(asked)];
    this.note('values for all fields', all, [change]);
    this.note(
      'values for one field',
      asked.length > 1 ? judgeValues(this.chart, before, one, this.isNoise, true) : all,
      [change],
    );
  }

  private readonly isNoise = (field: ChangedField): boolean => this.isRandom(field) || isChecksumChange(field);

  /** The changes that `input` names. A random field has no cause, but for a value that takes the place of its text. */
  private suspects(field: ChangedField, changes: readonly ValueChange[], input: Path): ValueChange[] {
    const sides = [field.before, field.after].map((side) => decoded(field, side));
    return changes
      .filter(({ path }) => startsWith(input, path))
      .filter(({ before, after }) => !this.isRandom(field) || sides.includes(before) || sides.includes(after));
  }

  private isRandom(field: ChangedField): boolean {
    return field.change === 'changed' && this.random.has(nameField(field));
  }

  private render(changes: readonly ValueChange[], isMade: (change: ValueChange) => boolean): Rendered | undefined {
    const values = applyChanges(this.base, changes, isMade);
    return same(values, this.base) ? this.plain : this.chart.render(values);
  }

  private note(test: string, verdict: Verdict<string>, changes: readonly ValueChange[]): void {
    this.verdicts.push({ test, ...verdict });
    const isShown =
      verdict.outcome === 'wrong' ||
      (flags.verbose && test !== 'random fields' && !/right|exact/.test(verdict.outcome));
    if (isShown)
      console.log(`  ${verdict.outcome} [${test}] ${changes.map(describeValueChange).join('; ')} => ${verdict.detail}`);
  }
}

function report(title: string, verdicts: Measurement['verdicts']): void {
  for (const [test, all] of groupBy(verdicts, (verdict) => verdict.test)) {
    const outcomes = [...groupBy(all, ({ outcome }) => outcome)]
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([outcome, some]) => {
        const likely = some.filter(({ confidence }) => confidence === 'likely').length;
        return `${outcome} ${some.length} (${((100 * some.length) / all.length).toFixed(1)}%${likely ? `, ${likely} likely` : ''})`;
      });
    console.log(`${title}: ${test}: ${all.length}: ${outcomes.join(', ')}`);
  }
}

const all = folders.flatMap((folder) => {
  const measurement = new Measurement(resolve(folder));
  measurement.run();
  report(basename(folder), measurement.verdicts);
  return measurement.verdicts;
});
if (folders.length > 1) report('all', all);
