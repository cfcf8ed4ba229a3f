import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { limits } from '../../../src/base/limits.js';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { parseYaml, toYaml } from '../../../src/model/manifest/yaml.js';
import { lab } from '../../support/lab.js';

const read = (text) => parseYaml(text, { name: 'file' })[0];

const scalars =
  String.raw`y N yes No ON off oN tRUE ~ null Null nULL 0644 0o644 0O17 089 08.5 00 -0 -0.0 +12 0x1F -0x1f 0X1f 0b101 -0b11
  0x 1_000 _1 1_ 1__0.5 ._5 .5_0 1e3 1E-2 1e e5 1. .5 . +.5 -. 1.10 1.2.3 1:30 190:20:30 2001-12-14 2001-12-14t21:59:43Z 1e400
  12345678901234567890 0xFFFFFFFFFFFFFFFFF = << 500m 1Gi a#b a:b "1" 'yes' "\x41\u00e9\e\_" 'it''s'`.split(/\s+/);
const documents = [
  ...scalars.map((scalar) => `a: ${scalar}`),
  ...[
    '!!str 1',
    '!!int "1"',
    '!!float 1',
    '!!bool "yes"',
    '!!binary aGk=',
    '!!null ""',
    '! 12',
    '!vault 12',
    '!x [1]',
    '!x {b: 1}',
  ].map((tagged) => `a: ${tagged}`),
  'a: 1\na: 2',
  'a: {b: 1}\na: {c: 2}',
  'y: a\n1: b\n0x10: c\n1.50: d\noff: e',
  'a: &x {b: 1, c: 1}\nd:\n  b: 2\n  <<: *x\n  c: 2',
  'a: &x {b: 1}\nc: &y {b: 2, d: 2}\ne: {<<: [*x, *y]}',
  'a: {"<<": 1}',
  'a: [<<]',
  '__proto__: {b: 1}\nconstructor: 2',
  'a: |+\n  b\n\nc: >-\n  d\n  e\n\n  f\ng: |2\n   h',
  'a: b\r\nc: |\r\n  d\r\n  e\r',
  'a: b\n  c\nd: "e\n  f"',
  'a:\n  b: [\n    1,\n  ]',
  'a:\n  b: {\nc: 1\n}',
  'a:\n  b: "c\nd"',
  "a:\n  - 'c\n  d'",
  'a: "b"# c',
  'a: [b]# c\nd: "#e"',
  'a:\n  b: "c\\\nd\n\n#e\n"\n  f: |\n    g',
  'a:\tb\t# c',
];

describe('reading', () => {
  it.each(helmMajors)('agrees with fromYaml of Helm %i', async (helm) => {
    const template = 'read:\n{{- range .Values.documents }}\n- {{ fromYaml . | toJson | b64enc }}\n{{- end }}';
    const texts = documents.map((text) => `${text}\n`);
    const chart = await lab.chart(template, { values: JSON.stringify({ documents: texts }) });
    const answers = (await lab.helm(helm, ['template', chart])).match(/(?<=^- ).*/gm);
    const ours = (text) => {
      try {
        return JSON.stringify(read(text));
      } catch (error) {
        return JSON.stringify(error.message);
      }
    };
    const withTexts = (jsons) =>
      jsons.map((json, index) => [texts[index], JSON.parse(json, (_key, value) => (value === 0 ? 0 : value))]);
    expect(withTexts(texts.map(ours))).toEqual(
      withTexts(answers.map((answer) => Buffer.from(answer, 'base64').toString())),
    );
  });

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
