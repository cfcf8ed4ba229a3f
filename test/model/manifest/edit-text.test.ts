import { diffLines } from 'diff';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { editManifest } from '../../../src/model/manifest/edit-text.js';
import { fieldsOf } from '../../../src/model/manifest/field-diff.js';
import { formatPath, parsePath } from '../../../src/model/manifest/field-path.js';
import { copyField, setField } from '../../../src/model/manifest/fields.js';

const head = 'apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n';
const first = (manifest) => parseManifest(manifest, 'manifest')[0];
const edit = (spec, field, value) =>
  editManifest(head + spec, first(head + spec), { path: parsePath(field), value }).slice(head.length);

// Every line is distinct, so that a textual diff has one answer.
const chart = `---
# Source: app/templates/all.yaml
${head}spec:
  # how many
  replicas: 2

  mode:   0644   # octal
  quoted: 'it''s'
  big: 9007199254740993
  flow: {p: 1, q: [r, s]}
  script: |
    one
    # two

  containers:
  - name: web
    image: "web:1"
    args:
      - --a
      - --b # - c
    env:
      # the first
      - name: A
        value: yes
      -   value: b
          name: B
  - image: side:1
    name: side
  last: z
---
# Source: app/templates/other.yaml
{apiVersion: v1, kind: Other, metadata: {name: b}}
`;
const fields = fieldsOf(first(chart).body.spec, ['spec']).filter((path) => path.at(-1) !== 'name');
const ownLines = {
  args: /args|--[ab]/,
  script: /script|one|two|^\s*$/,
  p: /flow/,
  q: /flow/,
  value: /value|name: B/,
  image: /image|name: side/,
};

it("changes only the target's lines, whatever the value and the line ends", () => {
  const values = fc.constantFrom(
    undefined,
    'yes',
    '1.10',
    '0644',
    'a: b # c',
    'one\ntwo\n',
    ' x\n\n',
    '',
    7,
    true,
    [],
    { k: ['v'] },
  );
  const property = fc.property(
    fc.constantFrom(...fields),
    values,
    fc.constantFrom('\n', '\r\n'),
    (path, value, eol) => {
      const manifest = chart.replaceAll('\n', eol);
      const [object, other] = parseManifest(manifest, 'manifest');
      const edited = editManifest(manifest, object, { path, value });
      expect(parseManifest(edited, 'edited').map(({ body }) => body)).toEqual([
        setField(object.body, { path, value }),
        other.body,
      ]);
      expect(edited.replace(/\r?\n/g, eol)).toBe(edited);
      const lost = diffLines(manifest, edited)
        .filter(({ removed }) => removed)
        .flatMap(({ value }) => value.trimEnd().split(eol));
      for (const line of lost) expect(line, formatPath(path)).toMatch(ownLines[path.at(-1)] ?? path.at(-1));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 400 });
});

it.each([
  'spec.replicas',
  'spec.mode',
  'spec.big',
  'spec.flow',
  'spec.containers[name=web].args',
  'spec.containers[name=side]',
  'spec.containers[name=side].image',
  'spec.last',
])('restores %s from a model to the letter', (field) => {
  const [model, path] = [first(chart), parsePath(field)];
  const without = editManifest(chart, model, { path });
  const object = first(without);
  const restored = editManifest(without, object, copyField(model.body, object.body, path), model);
  // A comment or blank line above a removed field stays, and the field may come back on its other side.
  const content = (text) => text.split('\n').filter((line) => !/^\s*(# how many)?$/.test(line));
  expect(content(restored)).toEqual(content(chart));
});

it.each([
  ['makes the maps on the way', 'a: 1\n', 'b.c["d.e"]', 'on', 'a: 1\nb:\n  c:\n    d.e: "on"\n'],
  ['fills an empty map', 'a: {}\nb: 1\n', 'a.c', 1, 'a:\n  c: 1\nb: 1\n'],
  ['fills a null', 'a:\nb: 1\n', 'a.c', 1, 'a:\n  c: 1\nb: 1\n'],
  ['keeps flow style', 'a: {b: 1}\n', 'a.c', 2, 'a: {b: 1, c: 2}\n'],
  ['appends an item', 'a:\n- name: x\nb: 1\n', 'a[name=z].v', 1, 'a:\n- name: x\n- name: z\n  v: 1\nb: 1\n'],
  ['removes an item', 'a:\n  - x\n  - z\n', 'a[0]', undefined, 'a:\n  - z\n'],
  ['leaves an empty map for the last key', 'a:\n  b: 1\n', 'a.b', undefined, 'a: {}\n'],
  ['edits the repeated key that counts', 'a: 1\na: 2\n', 'a', 3, 'a: 1\na: 3\n'],
  ['ends a last line', 'a: 1', 'b', 2, 'a: 1\nb: 2\n'],
])('%s', (_name, before, field, value, after) => expect(edit(before, field, value)).toBe(after));

it('leaves the other users of an anchor as they were', () => {
  expect(first(head + edit('a: &x\n  b: 1\nc: *x\n', 'a.b', 2)).body).toMatchObject({ a: { b: 2 }, c: { b: 1 } });
});

it('edits an item of a List', () => {
  const list = (value) => `kind: List\nitems:\n- apiVersion: v1\n  kind: Thing\n  metadata: {name: a}\n  a: ${value}\n`;
  expect(editManifest(list(1), first(list(1)), { path: ['a'], value: 2 })).toBe(list(2));
});

it.each([
  ['an anchor', 'a: &x\n  b: 1\nc: *x\nbig: 9007199254740993\n'],
  ['flow style', 'a: {b: 1, big: 9007199254740993}\n'],
])('refuses to round a large number beside %s', (_name, spec) => {
  expect(() => edit(spec, 'a.b', 2)).toThrow(/without changing other fields/);
});
