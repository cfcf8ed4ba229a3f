import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { parseObject } from '../../../src/model/manifest/object-ref.js';
import { toCel } from '../../../src/remediation/expressions/cel-values.js';
import { evaluateCel } from '../../../src/remediation/expressions/cel.js';
import { Evaluator } from '../../../src/remediation/expressions/evaluator.js';

const reader = { target: {} };
const fill = (written, inputs = {}, options = undefined) => new Evaluator(reader, inputs, options).parameters(written);
const inputs = { n: 2, tag: '1.10', on: true, 'with-dash': 'x', list: ['a', 'b'] };

// prettier-ignore
it.each([
  ['${{ inputs.n + 1 }}', 3],
  ['${{ inputs.n > 1 && inputs.on }}', true],
  [' ${{inputs.tag}} ', '1.10'],
  ['${{ {"a": {"b": [inputs.n, null]}} }}', { a: { b: [2, null] } }],
  ['web:${{ inputs.tag }}', 'web:1.10'],
  ['${{ inputs.n }}${{ inputs.on }}', '2true'],
  ['{"n":${{ inputs.n }}}', '{"n":2}'],
  ['a-${{ inputs.with-dash }}', 'a-x'],
  ['${{ "}}" }} and ${{ "${{" }} github.sha }}', '}} and ${{ github.sha }}'],
  ['${{ inputs.?absent.orValue(7) }}', 7],
  ['${{ inputs.?absent }}', undefined],
  ['${{ inputs.absent }}', undefined],
  ['{{ .Values.x }} $HOME', '{{ .Values.x }} $HOME'],
])('fills %s', async (value, filled) => {
  expect(await fill({ value }, inputs)).toStrictEqual(filled === undefined ? {} : { value: filled });
});

it('puts a value in once, and never reads it as YAML or as an expression', async () => {
  const written = { a: '${{ inputs.x }}', b: [{ c: 'is ${{ inputs.y }}' }, '${{ inputs.z }}'], d: '<${{ inputs.x }}>' };
  expect(await fill(written, { x: '${{ inputs.y }}', y: 'k: v\n- w' })).toEqual({
    a: '${{ inputs.y }}',
    b: [{ c: 'is k: v\n- w' }],
    d: '<${{ inputs.y }}>',
  });
});

it('gives an expression a multiple input as a list, also if it was given once', async () => {
  const written = { count: '${{ size(inputs.field) }}', plain: '${{ inputs.field }}' };
  expect(await fill(written, { field: 'spec' }, { lists: ['field'] })).toEqual({ count: 1, plain: 'spec' });
});

it.each([
  ['x-${{ inputs.absent }}', 'No such key: absent'],
  ['x-${{ inputs.list }}', 'is a list or a map'],
  ['${{ inputs.n / 0 }}', 'division by zero'],
  ['${{ duration("1s") }}', 'not one that JSON can hold'],
  ['${{ 9007199254740993 }}', 'not one that JSON can hold'],
])('refuses %s', async (value, message) => {
  await expect(fill({ value }, inputs)).rejects.toThrow(message);
});

it('takes nothing but true or false for a condition', async () => {
  await expect(new Evaluator(reader, inputs).holds('inputs.tag')).rejects.toThrow('neither true nor false');
});

describe('a value within a name or a path', () => {
  const hostile = fc.string({ unit: fc.constantFrom(...'ab./[]="\' ,\\*\n', '\u{f0000}'), minLength: 1 });
  const check = (property) => fc.assert(fc.asyncProperty(hostile, property), { seed: 15, numRuns: 200 });

  it('is one segment of a path, whatever it holds', () =>
    check(async (x) => {
      const { field } = await fill({ field: 'data.${{ inputs.x }}.items[name=${{ inputs.x }}].value' }, { x });
      expect(parsePath(field)).toEqual(['data', x, 'items', { name: x }, 'value']);
    }));

  it("is an object's name or is refused, and never gives it a namespace or a group", () =>
    check(async (x) => {
      const filled = await fill({ object: 'Service/${{ inputs.x }}' }, { x }).catch((error) => error);
      if (/[/\s]/.test(x)) expect(filled.message).toContain('has more parts');
      else expect(parseObject(filled.object)).toEqual({ kind: 'Service', name: x });
    }));

  it('may be the index of a list, and may follow an object', async () => {
    const field = ['Service/${{ inputs.x }} spec.ports[${{ inputs.n }}].port'];
    expect(await fill({ field }, { x: 'web', n: 1 })).toEqual({ field: ['Service/web spec.ports[1].port'] });
  });

  it.each([
    [{ object: '${{ inputs.x }}/web' }, 'Deployment.other.io', 'has more parts'],
    [{ field: 'data.${{ inputs.x }}' }, '', 'An empty value'],
  ])('is refused in %j as %j', async (written, x, message) => {
    await expect(fill(written, { x })).rejects.toThrow(message);
  });
});

describe('the cost', () => {
  const items = toCel(Array.from({ length: 1000 }, (_, index) => index));
  const tenTimes = (name) => Array(10).fill(name).join(' + ');

  // prettier-ignore
  it.each([
    ['items.all(a, items.all(b, items.all(c, items.all(d, a * b * c * d >= 0))))', 'It took more than 1 s'],
    [`"${'a'.repeat(60)}!".matches("^(a+)+$")`, 'It took more than 1 s'],
    ['items.map(a, text)', 'larger than 1 MiB'],
    [`cel.bind(a, ${tenTimes('text')}, cel.bind(b, ${tenTimes('a')}, cel.bind(c, ${tenTimes('b')}, size((${tenTimes('c')}).split("")))))`, 'It builds more than'],
    ['size(text.split("").join(items.map(a, text).join()))', 'It builds more than'],
    ['size(items.map(a, text + text + text))', 'It builds more than'],
  ])('is bounded for %s', (source, message) => {
    expect(() => evaluateCel(source, { items, text: 'x'.repeat(2000) })).toThrow(message);
  });
});

describe('a masked value', () => {
  const withPassword = (password, mask = '***') => {
    const body = (secret) => ({
      only: { secret },
      data: { password: secret, user: 'app' },
      args: ['-v', `--token=${secret}`],
    });
    return toCel(body(password), body(mask));
  };
  const [object, other] = [withPassword('x'), withPassword('hunter2')];

  it.each([
    'object.data.password',
    'object.data.password == "hunter2"',
    'object.data.?password.orValue("")',
    'object.data',
    'object',
    'object.args.join(" ")',
    'object.args.exists(a, a.contains("token"))',
    '"--token=x" in object.args',
    'object.data == other.data',
    'object.only != other.only',
    'object == other',
    'object.only == {}',
    'object.data.all(key, object.data[key] == "app")',
  ])('cannot be read by %s', (source) => {
    expect(() => evaluateCel(source, { object, other })).toThrow("It reads a Secret's data or another masked value");
  });

  it('leaves its neighbours readable', () => {
    expect(evaluateCel('object.data.user + object.args[0]', { object })).toBe('app-v');
    expect(evaluateCel('["user" in object.data, size(object.data)]', { object })).toEqual([true, 2]);
  });
});
