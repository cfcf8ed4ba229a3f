import { sha256 } from '../../src/base/hash.js';
import { formatPath, lastKey, type Path } from '../../src/model/manifest/field-path.js';
import { setField } from '../../src/model/manifest/fields.js';
import { isBlank, isObject, type Json, type JsonObject, type Value } from '../../src/model/manifest/json.js';
import { nodesIn, type ValueNode } from '../../src/sources/values/supplied.js';

export const SORTS = ['set', 'changed', 'removed', 'switch', 'list item', 'block'] as const;

/** One supplied value before and after an upgrade. Undefined is not supplied. */
export interface ValueChange {
  sort: (typeof SORTS)[number];
  path: Path;
  before: Value;
  after: Value;
}

const WORDS = ['amber', 'birch', 'cedar', 'delta', 'ember', 'fjord', 'grove', 'heron'];
const CHOICES = [
  ['IfNotPresent', 'Always', 'Never'],
  ['ClusterIP', 'NodePort', 'LoadBalancer'],
  ['info', 'debug', 'warn'],
  ['ClusterFirst', 'Default', 'ClusterFirstWithHostNet'],
  ['OrderedReady', 'Parallel'],
  ['RollingUpdate', 'OnDelete'],
  ['text', 'json'],
  ['soft', 'hard'],
];

/** Numbers from a seed, the same on every machine. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  below(limit: number): number {
    return parseInt(sha256(`${this.seed} ${this.throws++}`).slice(0, 8), 16) % limit;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }

  word(): string {
    return `${this.pick(WORDS)}${this.below(90) + 10}`;
  }
}

export function applyChanges(
  base: JsonObject,
  changes: readonly ValueChange[],
  isMade: (change: ValueChange) => boolean,
): JsonObject {
  return changes.reduce((values, change) => {
    const value = isMade(change) ? change.after : change.before;
    return value === undefined ? values : setField(values, { path: change.path, value });
  }, base);
}

export function describeValueChange({ sort, path, before, after }: ValueChange): string {
  return `${sort} ${formatPath(path)}: ${JSON.stringify(before)} > ${JSON.stringify(after)}`.slice(0, 200);
}

/** A change of this sort to any of the chart's values. Most alter nothing, since their feature is off. */
export function drawChange(sort: ValueChange['sort'], defaults: JsonObject, dice: Dice): ValueChange | undefined {
  const nodes = nodesIn(defaults).filter(({ path }) => path.length > 0 && path.every((key) => typeof key === 'string'));
  const fitting = nodes.filter((node) => fits(sort, node));
  if (fitting.length === 0) return undefined;
  const { path, value } = dice.pick(fitting);
  const fresh = vary(value, lastKey(path), dice);
  if (sort === 'changed') return { sort, path, before: fresh, after: vary(fresh, lastKey(path), dice) };
  const isLost = sort === 'removed' || (sort !== 'set' && dice.below(3) === 0);
  return isLost ? { sort, path, before: fresh, after: undefined } : { sort, path, before: undefined, after: fresh };
}

function fits(sort: ValueChange['sort'], { value }: ValueNode): boolean {
  if (sort === 'switch') return typeof value === 'boolean';
  if (sort === 'list item') return Array.isArray(value);
  if (sort === 'block') return isObject(value) && isBlank(value);
  return value === null || typeof value === 'string' || typeof value === 'number';
}

/** Another value of the kind that a person would give. */
function vary(value: Json, key: string, dice: Dice): Json {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return value + 1 + dice.below(3);
  if (Array.isArray(value)) return [...value, itemFor(value, key, dice)];
  if (isObject(value)) return blockFor(key, dice);
  if (!value) return /replica|seconds|port$|limit$/i.test(key) ? 2 + dice.below(8) : dice.word();
  if (value.includes('\n')) return `${value.trimEnd()}\n# ${dice.word()}\n`;
  const choices = CHOICES.find((each) => each.includes(value));
  if (choices) return dice.pick(choices.filter((choice) => choice !== value));
  const counted = value.replace(/\d+(?=\D*$)/, (digits) => String(Number(digits) + 1 + dice.below(3)));
  return counted === value ? `${value}-${dice.word()}` : counted;
}

function itemFor([first]: readonly Json[], key: string, dice: Dice): Json {
  const name = dice.word();
  const shapes: [RegExp, Json][] = [
    [/envFrom/i, { secretRef: { name } }],
    [/env/i, { name: name.toUpperCase(), value: dice.word() }],
    [/mounts/i, { name, mountPath: `/${name}` }],
    [/volumes/i, { name, emptyDir: {} }],
    [/containers|sidecars/i, { name, image: `example/${name}:1.0` }],
    [/tolerations/i, { key: name, operator: 'Exists' }],
    [/pullSecrets/i, { name }],
    [/spread/i, { maxSkew: 1, topologyKey: name }],
    [/aliases/i, { ip: `192.0.2.${dice.below(250)}`, hostnames: [name] }],
    [/ranges|IPs/, `192.0.2.${dice.below(250)}/32`],
    [/ports/i, { name, port: 7000 + dice.below(999) }],
    [/rules/i, { apiGroups: [''], resources: [name], verbs: ['get'] }],
    [/args|flags/i, `--${name}=${dice.below(9)}`],
  ];
  const shape = shapes.find(([pattern]) => pattern.test(key))?.[1];
  return typeof first === 'string' ? name : (shape ?? (isObject(first) ? { ...first, name } : name));
}

function blockFor(key: string, dice: Dice): Json {
  if (/resources/i.test(key))
    return { limits: { cpu: `${(1 + dice.below(9)) * 100}m`, memory: `${64 << dice.below(5)}Mi` } };
  if (/securityContext/i.test(key)) return { runAsUser: 2000 + dice.below(99), runAsNonRoot: true };
  if (/strategy/i.test(key)) return { type: 'Recreate' };
  return { [dice.word()]: dice.word() };
}
