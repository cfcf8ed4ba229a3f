import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseManifest, parseManifestAsync } from '../../../src/model/manifest/documents.js';

const padding = `  padding: ${'x'.repeat(9000)}\n`;
const crd = (version, { head = '', spec = '', tail = '' } = {}) =>
  `apiVersion: v1\nkind: Thing\nmetadata:\n  name: a\n  labels: {version: v${version}}\n${head}spec:\n${padding}${spec}${tail}`;

it('parses a large spec once, whatever its labels', async () => {
  const before = await parseManifestAsync(crd(1), 'One');
  const [after] = await parseManifestAsync(crd(2), 'Two', before);
  expect(after.body.metadata.labels).toEqual({ version: 'v2' });
  expect(after.body.spec).toBe(before[0].body.spec);
});

it('gives what parsing the whole document gives, or the same error', async () => {
  const lines = (...choices) =>
    fc.array(fc.constantFrom(...choices), { maxLength: 3 }).map((some) => some.map((line) => `${line}\n`).join(''));
  const top = [
    'a: &x 1',
    'b: *x',
    'c: "open',
    'shut"',
    'd: [1,',
    '2]',
    'e: |+',
    '  text',
    '',
    '# note',
    '...',
    'kind: Other',
  ];
  const merges = ['<<: {spec: 1, kind: Merged}', 'spec: {early: 1}', 'data:', '- item', 'f: plain', '? key'];
  const parts = fc.record({
    head: lines(...top, ...merges),
    spec: lines('  g: *x', '  h: &x 2', '  i: yes', '  j: "open', '  <<: {k: 1}'),
    tail: lines(...top, ...merges),
  });
  const outcome = (parsing) =>
    parsing.then(
      (objects) => objects.map(({ body }) => body),
      (error) => error.message,
    );
  const property = fc.asyncProperty(parts, parts, async (one, other) => {
    const known = await parseManifestAsync(crd(1, { ...one, head: other.head }), 'It').catch(() => []);
    const whole = Promise.resolve().then(() => parseManifest(crd(2, one), 'It'));
    const [expected, got] = await Promise.all([whole, parseManifestAsync(crd(2, one), 'It', known)].map(outcome));
    expect(got).toEqual(expected);
  });
  await fc.assert(property, { seed: 13, numRuns: 300 });
});
