import { applyPatch, diffArrays } from 'diff';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { unifiedDiff } from '../../../src/model/manifest/unified-diff.js';
import { parseYaml } from '../../../src/model/manifest/yaml.js';

it('writes YAML that means the value, so that no change is invisible', () => {
  const words = fc.constantFrom('yes', 'null', '1.10', '0x1f', '1_0', '--a=b', 'a:b', 'a: b', '(masked, changed)');
  const text = fc.oneof(words, fc.string({ unit: fc.constantFrom(...'a1 \n#:-",') }));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.constant(null),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const property = fc.property(value, (a) => {
    const lines = unifiedDiff(undefined, { a }, 0).split('\n').slice(1);
    expect(parseYaml(lines.map((line) => `${line.slice(1)}\n`).join(''), { name: 'diff' })).toEqual([{ a }]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

it('shows only the changed lines of an embedded file', () => {
  expect(unifiedDiff({ file: 'a\nb\nc\nd\n' }, { file: 'a\nb\nC\nd\n' }, 1)).toBe(
    '@@ -3,3 +3,3 @@\n   b\n-  c\n+  C\n   d',
  );
});

const numbered = (length, line) => Array.from({ length }, (_, index) => line(index)).flat();
const asYaml = (lines) => lines.map((line) => `- ${line}\n`).join('');

/** How many lines the diff removes and adds, once it is known to turn the one list into the other. */
function sizeOfDiff(before, after, context = 3) {
  const diff = unifiedDiff(before, after, context);
  expect(applyPatch(asYaml(before), `${diff}\n`) === asYaml(after)).toBe(true);
  return [/^-/gm, /^\+/gm].map((mark) => diff.match(mark)?.length ?? 0);
}

it('gives a shortest diff that applies, with any context', () => {
  const lines = fc.array(fc.constantFrom(...'abcde'), { minLength: 1, maxLength: 30, size: 'max' });
  const property = fc.property(lines, lines, fc.constantFrom(0, 1, 3, Infinity), (before, after, context) => {
    const kept = diffArrays(before, after).flatMap(({ added, removed, value }) => (added || removed ? [] : value));
    expect(sizeOfDiff(before, after, context)).toEqual([before.length - kept.length, after.length - kept.length]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

describe('with thousands of changed lines', () => {
  const file = numbered(5000, (index) => `line${index}`);
  const rule = (index, state = 'up') => [`rule${index}`, `state_${state}`, 'wait_5m', 'end'];
  const rules = numbered(3000, rule);

  it.each([
    ['501 appended', file, [...file, ...numbered(501, (index) => `new${index}`)], [0, 501]],
    ['every other one changed', file, file.map((line, index) => (index % 2 ? `${line}x` : line)), [2500, 2500]],
    ['all rewritten', file, file.map((line) => `${line}x`), [5000, 5000]],
    ['a block moved', file, [...file.slice(1500), ...file.slice(0, 1500)], [1500, 1500]],
    ['blocks of common lines removed', rules, numbered(3000, (index) => (index % 3 ? rule(index) : [])), [4000, 0]],
    [
      'two common values swapped',
      numbered(3000, (index) => rule(index, index % 2 ? 'up' : 'down')),
      numbered(3000, (index) => rule(index, index % 2 ? 'down' : 'up')),
      [3000, 3000],
    ],
    [
      'a common line added where no line is unique',
      numbered(3000, (index) => [`a${index % 7}`, 'end']),
      numbered(3000, (index) => [`a${index % 7}`, 'end', 'end']),
      [0, 3000],
    ],
  ])('shows only those: %s', (_name, before, after, size) => expect(sizeOfDiff(before, after)).toEqual(size));

  it('ends with a diff that applies, where the shortest would take minutes to find', () => {
    const [before, after] = [1, 2].map((seed) => fc.sample(fc.constantFrom('a', 'b'), { seed, numRuns: 40_000 }));
    expect(sizeOfDiff(before, after)[0]).toBeLessThan(before.length);
  });
});
