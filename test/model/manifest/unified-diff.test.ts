import fc from 'fast-check';
import { expect, it } from 'vitest';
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

it('shows a text that is rewritten throughout as removed and added', () => {
  const file = (word) => ({ file: `${word}\n`.repeat(600) });
  expect(unifiedDiff(file('a'), file('b'), 3)).toBe(`-file: |\n${'-  a\n'.repeat(600)}+file: |${'\n+  b'.repeat(600)}`);
});
