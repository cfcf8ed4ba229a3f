import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { limits } from '../../../src/base/limits.js';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { parseYaml, toYaml } from '../../../src/model/manifest/yaml.js';
import { scalars } from './yaml-samples.js';

const read = (text) => parseYaml(text, { name: 'file' })[0];

describe('reading', () => {
  it('points near a quote that is never closed', () => {
    expect(() => read('a: 1\nb: "c\nd: 1\ne: 2\nf: 3\n')).toThrow(/line 3/);
  });

  it('gives the line within the whole manifest, and never its text', () => {
    const manifest = '---\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\n---\ndata:\n  password: *hunter2\n';
    expect(() => parseManifest(manifest, 'file')).toThrow(/^file, line 7: invalid YAML: (?!.*hunter2)/);
  });
});

describe('limits', () => {
  it('refuses aliases that multiply', () => {
    const levels = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
    expect(() => read(['a0: &a0 x', ...levels].join('\n'))).toThrow(/aliases expand past the limit/);
  });

  it('refuses aliases that multiply a long text', () => {
    const text = `a: &a ${'x'.repeat(100_000)}\nb: &b [${Array(100).fill('*a')}]\nc: [${Array(100).fill('*b')}]`;
    expect(() => read(text)).toThrow(/aliases expand past the limit/);
  });

  it('refuses an alias that holds itself', () => {
    expect(() => read('a: &a [*a]')).toThrow(/^file/);
  });

  it('refuses deep nesting', () => {
    expect(() => read('['.repeat(limits.yamlDepth * 100))).toThrow(/line 1: .*nesting/);
  });

  it('allows one anchor to be used a thousand times', () => {
    expect(read(`a: &a {b: 1}\nc: [${Array(1000).fill('*a')}]`).c).toHaveLength(1000);
  });
});

it('reads back whatever it writes', () => {
  const text = fc.oneof(fc.constantFrom(...scalars), fc.string({ unit: fc.constantFrom(...'a1 \n\t#:-"\'é') }));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.array(tie('value')),
      fc.dictionary(text, tie('value')),
    ),
  }));
  const property = fc.property(
    value,
    fc.boolean(),
    (a, flow) => void expect(read(toYaml({ a }, { flow }))).toEqual({ a }),
  );
  fc.assert(property, { seed: 1, numRuns: 400 });
});
