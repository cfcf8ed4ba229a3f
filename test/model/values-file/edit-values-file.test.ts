import { diffLines } from 'diff';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { describeError } from '../../../src/base/errors.js';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { getField, setField } from '../../../src/model/manifest/fields.js';
import { parseYaml, toYaml } from '../../../src/model/manifest/yaml.js';
import { editValuesFile } from '../../../src/model/values-file/edit-values-file.js';

const read = (text) => parseYaml(text, { name: 'test' })[0] ?? {};
const withFields = (values, fields) =>
  Object.entries(fields).reduce((all, [field, value]) => setField(all, { path: parsePath(field), value }), values);

/** By default the release was deployed from just this file. */
function edit(text, fields, { supplied = read(text), path = undefined, name = 'values.yaml' } = {}) {
  const file = { name, text, path: path && parsePath(path), release: { name: 'web', namespace: 'shop' } };
  return editValuesFile(file, { supplied, wanted: withFields(supplied, fields) });
}

function refusalOf(...args: Parameters<typeof edit>) {
  try {
    return `No refusal: ${edit(...args).text}`;
  } catch (error) {
    return describeError(error);
  }
}

describe('changes only the lines that must change', () => {
  it.each([
    ['keeps the comment on a changed line', 'a:   1   # why\nb: 2\n', { a: 30 }, 'a:   30   # why\nb: 2\n'],
    ['keeps quotes', `a: 'x'\nb: "z"\n`, { a: "it's", b: 'v' }, `a: 'it''s'\nb: "v"\n`],
    ['drops quotes for a number', 'a: "1"\n', { a: 1 }, 'a: 1\n'],
    [
      'quotes what Helm would misread',
      'a: x\n',
      { a: '1.10', b: 'yes', c: '0644' },
      'a: "1.10"\nb: "yes"\nc: "0644"\n',
    ],
    ["uses the file's quotes", "a: 'x'\n", { b: '1e3', on: 1 }, "a: 'x'\nb: '1e3'\n'on': 1\n"],
    ['keeps a mode octal', 'mode: 0644\n', { mode: 0o755 }, 'mode: 0755\n'],
    [
      'keeps a large number beside it',
      'a: {b: 1, id: 9007199254740993}\n',
      { 'a.b': 2 },
      'a: {b: 2, id: 9007199254740993}\n',
    ],
    [
      'follows the indentation',
      'a:\n    b: 1\n',
      { 'c.d.e': [1] },
      'a:\n    b: 1\nc:\n    d:\n        e:\n            - 1\n',
    ],
    ['follows the style of lists', 'a:\n- 1\n', { b: [{ c: 1, d: [2] }] }, 'a:\n- 1\nb:\n- c: 1\n  d:\n  - 2\n'],
    ['adds below the comments of the last key', 'a: {}\n  # b: 1\n# end\n', { c: 1 }, 'a: {}\n  # b: 1\nc: 1\n# end\n'],
    [
      'follows the gap after a dash',
      'a:\n-   b: 1\n',
      { 'a[1]': { b: 2, c: 3 } },
      'a:\n-   b: 1\n-   b: 2\n    c: 3\n',
    ],
    ['fills an empty file', '', { 'a.b': 1 }, 'a:\n  b: 1\n'],
    ['fills a file of comments', '# prod\n', { a: 1 }, '# prod\na: 1\n'],
    ['fills an empty document', '---\n# prod\n', { a: 1, b: 2 }, '---\n# prod\na: 1\nb: 2\n'],
    ['fills a file of {}', '# prod\n{} # none\n', { a: 1 }, '# prod\n# none\na: 1\n'],
    ['fills {}', 'a: {}  # none\nb: 1\n', { 'a.c': 1 }, 'a:  # none\n  c: 1\nb: 1\n'],
    ['fills []', 'a: []\n  # - x\n', { a: ['z'] }, 'a:\n  - z\n  # - x\n'],
    ['fills a null', 'a: # none\nb: ~\nc:\n', { a: 1, 'b.x': 2, c: 3 }, 'a: 1 # none\nb:\n  x: 2\nc: 3\n'],
    [
      'adds to flow style',
      'a: {b: 1} # c\nd: [x]\n',
      { 'a.c': 'p,q', d: ['w', 'x', 'z'] },
      'a: {b: 1, c: "p,q"} # c\nd: [w, x, z]\n',
    ],
    [
      'removes from flow style',
      'a: { b: 1, c: 2 }\nd: [x, z]\n',
      { 'a.c': undefined, d: ['z'] },
      'a: { b: 1 }\nd: [z]\n',
    ],
    ['adds a line to flow style', 'a: [\n  "x" # first\n]\n', { a: ['x', 'z'] }, 'a: [\n  "x", # first\n  "z"\n]\n'],
    [
      'keeps JSON',
      '{\n  "a": 1,\n  "b": 2\n}\n',
      { a: 'x', b: undefined, 'c.d': 'z' },
      '{\n  "a": "x",\n  "c": {"d": "z"}\n}\n',
    ],
    ['adds an item', 'a:\n  - "x" # one\n  - "z"\n', { a: ['x', 'w', 'z'] }, 'a:\n  - "x" # one\n  - "w"\n  - "z"\n'],
    ['adds a first item above the comment', 'a:\n  # on x\n  - x\n', { a: ['w', 'x'] }, 'a:\n  - w\n  # on x\n  - x\n'],
    [
      'changes within an item',
      'e:\n- name: A # a\n  value: "1"\n',
      { e: [{ name: 'B' }, { name: 'A', value: '2' }] },
      'e:\n- name: B\n- name: A # a\n  value: "2"\n',
    ],
    ['finds a dash before an anchor', 'a:\n  - &my-x x\n  - z\n', { a: ['z'] }, 'a:\n  - z\n'],
    [
      "removes an item's first key",
      'a:\n- b: 1\n  # on c\n  c: 2\n',
      { 'a[0].b': undefined },
      'a:\n-\n  # on c\n  c: 2\n',
    ],
    [
      'changes one line of a block',
      'a: | # c\n    x\n    \n    z\nb: 1\n',
      { a: 'x\n\nw\n' },
      'a: | # c\n    x\n    \n    w\nb: 1\n',
    ],
    ["changes a block's ending", 'a: |\n  x\n  z\n', { a: 'x\nz' }, 'a: |-\n  x\n  z\n'],
    [
      'changes one word of a folded text',
      'a: >-\n  -Xmx1g\n  -Da=1\n',
      { a: '-Xmx2g -Da=1' },
      'a: >-\n  -Xmx2g\n  -Da=1\n',
    ],
    ['writes lines as a block', 'a: "" # c\n', { a: 'x\nz\n' }, 'a: | # c\n  x\n  z\n'],
    ['quotes lines that would swallow a comment', 'a: ""\n  # c\n', { a: 'x\nz\n' }, 'a: "x\\nz\\n"\n  # c\n'],
    ['removes a key and the maps that it empties', 'a:\n  b:\n    c: 1\nd: 2\n', { a: undefined }, 'd: 2\n'],
    ['leaves {} and no null', 'a: # x\n  # z\n  b: 1\n', { 'a.b': undefined }, 'a: {} # x\n  # z\n'],
    ['removes the last key', '# prod\na: 1\n', { a: undefined }, '# prod\n'],
    ['removes a repeated key whole', 'a: 1\nb: 1\na: 2\n', { a: undefined }, 'b: 1\n'],
    [
      'keeps CRLF and a BOM',
      '\ufeffa: 1\r\nb: |\r\n  x\r\n',
      { 'c.d': 1 },
      '\ufeffa: 1\r\nb: |\r\n  x\r\nc:\r\n  d: 1\r\n',
    ],
    ['keeps mixed line ends', 'a: 1\nb: 1\r\nc: 1\n', { c: 2 }, 'a: 1\nb: 1\r\nc: 2\r\n'],
    ['keeps a missing last newline', 'a: 1', { b: 2 }, 'a: 1\nb: 2'],
    [
      'keeps a template that the chart fills in',
      'a: "{{ .Release.Name }}"\nb: 1\n',
      { b: 2 },
      'a: "{{ .Release.Name }}"\nb: 2\n',
    ],
    ['changes such a template', 'a: "{{ .Release.Name }}"\n', { a: 'x' }, 'a: "x"\n'],
    ['replaces an alias', 'a: &x 1\nb: *x # c\n', { b: 2 }, 'a: &x 1\nb: 2 # c\n'],
    [
      'merges an aliased map',
      'a: &x\n  p: 1\n  q: 1\nb: *x\n',
      { 'b.q': 2 },
      'a: &x\n  p: 1\n  q: 1\nb:\n  <<: *x\n  q: 2\n',
    ],
    ['overrides a merged key', 'a: &x {p: 1}\nb:\n  <<: *x\n', { 'b.p': 2 }, 'a: &x {p: 1}\nb:\n  <<: *x\n  p: 2\n'],
    [
      'changes an anchor that all should follow',
      'a: &x [1]\nb: *x\n',
      { a: [1, 2], b: [1, 2] },
      'a: &x [1, 2]\nb: *x\n',
    ],
  ])('%s', (_name, before, fields, after) => expect(edit(before, fields)).toMatchObject({ text: after, warnings: [] }));

  it('leaves what others have changed in the file since the deploy', () => {
    const supplied = { a: { b: 1 }, c: 1, d: 1 };
    expect(edit('a:\n  b: 1\n  new: 1\nc: 9\n', { a: undefined }, { supplied }).text).toBe('a:\n  new: 1\nc: 9\n');
  });

  it('gives the same text if the file has the change already', () => {
    expect(edit('a: 2', { a: 2 }, { supplied: { a: 1 } })).toMatchObject({ text: 'a: 2', warnings: [] });
  });

  it('warns of values that the release got from elsewhere, and writes such a list whole', () => {
    const supplied = { a: ['x'], b: { c: 1 }, other: 1 };
    const { text, warnings } = edit('z: 1\n', { a: ['x', 'w'], b: undefined }, { supplied });
    expect(text).toBe('z: 1\na:\n  - x\n  - w\n');
    expect(warnings).toEqual([
      expect.stringContaining('got a from somewhere else'),
      expect.stringContaining('copies all of a.'),
      expect.stringContaining('removes b.c,'),
    ]);
  });
});

describe('in a list or a text that the file has changed too', () => {
  const env = (text) => text.split(' ').map((pair) => ({ name: pair[0], value: pair.slice(1) }));
  const words = (text) => text.split(' ');
  const lines = (text) => `${text.replaceAll(' ', '\n')}\n`;
  const given = (as, held, before, after) =>
    [toYaml({ a: as(held) }), { a: as(after) }, { supplied: before ? { a: as(before) } : {} }] as const;

  it.each([
    ['both add an item', env, 'A1 B1', 'A1', 'A1 C1', 'A1 B1 C1'],
    ['both start the list', env, 'B1', undefined, 'C1', 'B1 C1'],
    ['the file has an earlier fix', env, 'A1 B1', 'A1', 'A1 B1 C1', 'A1 B1 C1'],
    ['the file has the fix and more', env, 'A1 C1 B1', 'A1', 'A1 C1', 'A1 C1 B1'],
    ['the file has more and the fix', env, 'A1 B1 C1', 'A1', 'A1 C1', 'A1 B1 C1'],
    ['the file has the fix in another order', env, 'A1 C1 B1', 'A1', 'A1 B1 C1', 'A1 C1 B1'],
    ['each changes an item', env, 'A2 B1', 'A1 B1', 'A1 B2', 'A2 B2'],
    ['the fix removes an item', env, 'A1 B1 C1', 'A1 B1', 'A1', 'A1 C1'],
    ['the file removes an item', env, 'A1', 'A1 B1', 'A1 B1 C1', 'A1 C1'],
    ['the fix replaces an item without a name', words, 'w p q', 'p', 'r', 'w r q'],
    ['each changes a line', lines, 'w p q r', 'p q r', 'p q s', 'w p q s'],
  ])('keeps both where %s', (_name, as, held, before, after, merged) =>
    expect(read(edit(...given(as, held, before, after)).text)).toEqual({ a: as(merged) }),
  );

  it('warns of it', () =>
    expect(edit(...given(env, 'A1 B1', 'A1', 'A2')).warnings).toEqual([expect.stringContaining('other parts of a')]));

  it.each([
    ['both change an item', env, 'A2 B1', 'A1', 'A3'],
    ['both add one name', env, 'A1 B1', 'A1', 'A1 B2'],
    ['the file removes what the fix changes', env, 'A1', 'A1 B1', 'A1 B2'],
    ['the file changes what the fix removes', env, 'A1 B2', 'A1 B1', 'A1'],
    ['the file has another list altogether', env, 'B1', 'A1', 'A1 C1'],
    ['the fix may have removed a default', env, 'A1 B1', undefined, 'B1'],
    ['both replace an item without a name', words, 'p r', 'p q', 'p s'],
    ['both add arguments that share a word', words, 'p --set q', 'p', 'p --set r'],
    ['both add a line at one place', lines, 'p q', 'p', 'p r'],
  ])('refuses where %s', (_name, as, held, before, after) =>
    expect(refusalOf(...given(as, held, before, after))).toMatch(/moved on/),
  );
});

describe('with a path', () => {
  const release = (name, values = '  values:\n    a: 1\n') =>
    `kind: HelmRelease\nmetadata: {name: ${name}}\nspec:\n  interval: 1m\n${values}`;
  const at = (path, text) => edit(text, { a: 2 }, { path, supplied: { a: 1 } }).text;

  it('edits the one document that has it', () => {
    const text = `---\n# none\n---\nkind: Namespace\n---\n${release('other')}...\n---\nkind: X\n`;
    expect(at('spec.values', text)).toBe(text.replace('a: 1', 'a: 2'));
  });

  it("goes by the release's name among several, also where it has no values yet", () => {
    expect(at('spec.values', `${release('api')}---\n${release('web', '')}`)).toBe(
      `${release('api')}---\n${release('web').replace('a: 1', 'a: 2')}`,
    );
  });

  it('edits YAML within a block of text, in a list item', () => {
    const text = 'sources:\n- ref: x\n- helm:\n    values: |\n      # why\n      a: 1 # one\n      b: 1\n';
    expect(at('sources[1].helm.values', text)).toBe(text.replace('a: 1', 'a: 2'));
  });

  it('edits a list item that it picks by name', () => {
    const text = 'releases:\n- name: api\n  values:\n  - a: 1\n- name: web\n  values:\n  - a: 1\n';
    expect(at('releases[name=web].values[0]', text)).toBe(text.replace(/1\n$/, '2\n'));
  });

  it.each([
    ['spec.values', `${release('api')}---\n${release('db')}`, /2 documents of values.yaml have spec.values/],
    ['spec.valeus', release('web'), /has no spec.valeus/],
    ['spec.values', release('web', '  values: [1]\n'), /spec.values of values.yaml does not hold values/],
    ['spec.values', release('web', '  values: ${VALUES}\n'), /is a template/],
    [undefined, `apiVersion: v2\n${release('web')}`, /such as path: spec.values/],
    [undefined, 'a: 1\n---\nb: 1\n', /has 2 documents/],
  ])('refuses %s in %j', (path, text, message) =>
    expect(refusalOf(text, { a: 2 }, { path, supplied: { a: 1 } })).toMatch(message),
  );
});

describe('refuses', () => {
  it.each([
    ['a: ENC[AES256_GCM,data:x]\nsops:\n  mac: ENC[x]\n', /encrypted with SOPS/],
    ['\0GITCRYPT\0\ufffd', /encrypted with git-crypt/],
    ['$ANSIBLE_VAULT;1.1;AES256\n6162\n', /encrypted with Ansible Vault/],
    ['a: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  6162\n', /encrypted at a/],
    ['\ufffd\ufffda\0:\0', /not text in UTF-8/],
    ['version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n', /Git LFS/],
    ['b: 1\na: {{ .Values.a }}\n', /a template: line 2/],
    ['{{- if .x }}\na: 1\n{{- end }}\n', /a template: line 1/],
    ['a: 1\n{% if x %}\nb: 1\n{% endif %}\n', /a template: line 2/],
    ['a: "{{ replicas }}"\n', /a template: a is filled in/],
    ['a: ${REPLICAS}\n', /a template: a is filled in/],
    ['a: ref+vault://kv/web#/a\n', /a template: a is filled in/],
    ['a: 1\n b: [\n', /values.yaml, line 2: invalid YAML/],
    ['a: 3\n', /has moved on: its a is neither/],
    ['a:\n', /has moved on/],
    ['a: &x 1\nb: *x\n', /would also change b in values.yaml, through a YAML anchor/],
  ])('%j', (text, message) => expect(refusalOf(text, { a: 2 }, { supplied: { a: 1 } })).toMatch(message));

  it('a HelmRelease without a path, wherever it stands in the file', () =>
    expect(refusalOf('apiVersion: v1\nkind: Namespace\n---\napiVersion: v2\nkind: HelmRelease\n', { a: 2 })).toMatch(
      /such as path: spec.values/,
    ));

  it('a template by its name', () =>
    expect(refusalOf('a: 1\n', { a: 2 }, { name: 'v.yaml.gotmpl' })).toMatch(/a template/));

  it('to remove a key that a merge brings', () =>
    expect(refusalOf('a: &x {p: 1}\nb:\n  <<: *x\n  q: 1\n', { 'b.p': undefined })).toMatch(/no way to edit/));

  it('a script that has moved on, whatever variables it has', () =>
    expect(refusalOf('a: |\n  echo ${X}\n  two\n', { a: 'x' }, { supplied: { a: 'echo ${X}\none\n' } })).toMatch(
      /moved on/,
    ));
});

describe('for any values', () => {
  const words = [
    'x',
    'yes',
    '1.10',
    '0644',
    '',
    'a: b # c',
    'one\ntwo\n',
    ' x\n\n',
    "it's",
    '- x',
    'a,b',
    '\u0085',
    '<<',
  ];
  const { map, value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...words, 7, 1.5, true),
      fc.array(tie('value'), { maxLength: 3 }),
      tie('map'),
    ),
    map: fc.dictionary(fc.constantFrom('a', 'b', 'name', 'on', 'c.d', '1'), tie('value'), {
      maxKeys: 4,
      noNullPrototype: true,
    }),
  }));
  const writers = [
    (values) => toYaml(values),
    (values) => toYaml(values, { flow: true }),
    (values) => JSON.stringify(values, null, 2),
  ];

  it('turns one file into any other', () => {
    const property = fc.property(map, map, fc.constantFrom(...writers), (supplied, wanted, write) => {
      const { text } = editValuesFile({ name: 'values.yaml', text: write(supplied) }, { supplied, wanted });
      expect(read(text)).toEqual(wanted);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  const file = `# head
replicas: 2 # how many

image:
    tag: '1.10'   # pinned
    flow: {p: 1, q: [r, s]} # brackets
# between
script: |
    one
    # two

env:
# the first
- name: A
  value: yes # a switch
-   value: b
    name: B
none: # nothing
last: z
`;
  const own = {
    replicas: /replicas/,
    'image.tag': /tag/,
    'image.flow.q[0]': /flow/,
    'image.new': /^$/,
    script: /script|one|two/,
    'env[0].value': /yes/,
    'env[2]': /^$/,
    none: /none/,
    'new.key': /^$/,
  };

  it('keeps every other line and every comment', () => {
    const property = fc.property(
      fc.constantFrom(...Object.keys(own)),
      value,
      fc.constantFrom('\n', '\r\n'),
      (field, wanted, end) => {
        const before = file.replaceAll('\n', end);
        const { text } = edit(before, { [field]: wanted });
        expect(getField(read(text), parsePath(field))).toEqual(wanted);
        expect(text.replace(/\r?\n/g, end)).toBe(text);
        for (const comment of file.match(/# (?!two).*/g)) expect(text).toContain(comment);
        const lost = diffLines(before, text).flatMap(({ removed, value }) =>
          removed ? value.trimEnd().split(end) : [],
        );
        for (const line of lost) expect(line).toMatch(own[field]);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 150 });
  });
});
