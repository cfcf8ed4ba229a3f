import { expect, it } from 'vitest';
import { Masker } from '../../../src/model/masking/masker.js';
import { diffValuesFile } from '../../../src/model/values-file/file-diff.js';

/** The diff of changing `replicas` from 1 to 2, or of another replacement. */
function diff(text, { from = 'replicas: 1', to = 'replicas: 2', readsFreeText = true, path = [], known = {} } = {}) {
  const masker = new Masker({ readsFreeText }).learnValues(known);
  return diffValuesFile(text, text.replace(from, to), { index: 0, path }, masker);
}

it('shows the lines of the file, with their numbers', () => {
  expect(diff('a: 1\r\nb: "x"  # why\r\nc: 1\r\nd: 1\r\nreplicas: 1\r\n')).toEqual({
    hunks: '@@ -2,4 +2,4 @@\n b: "x"  # why\n c: 1\n d: 1\n-replicas: 1\n+replicas: 2',
    secretLines: [],
  });
});

it.each([
  ['under its key', 'password: "hunter2"\n'],
  ['under a key that is out of sight', 'credentials:\n  a: 1\n  b: 1\n  c: 1\n  d: hunter2\n'],
  ['beside its name', 'env:\n- value: hunter2\n  name: DB_PASSWORD\n'],
  ['in flow style', 'db: {user: a, password: hunter2}\n'],
  ['in a comment', '# password: hunter2\n'],
  ['in comments of several lines', '# - name: DB_PASSWORD\n#   value: hunter2\n'],
  ['in a file', 'conf: |\n  a=1\n  db.password=hunter2\n'],
  ['in a folded text', 'opts: >\n  --a\n  --password=hunter2\n'],
  [
    'in a key',
    'pem: |\n  -----BEGIN PRIVATE KEY-----\n  hunter2hunter2\n  hunter2hunter2\n  -----END PRIVATE KEY-----\n',
  ],
  ['under a repeated key', 'password: hunter2\npassword: ""\n'],
  ['at an anchor', 'a: &x hunter2\npassword: *x\n'],
  ['in a merge', 'db:\n  <<: [{password: hunter2}]\n'],
])('masks a secret that no release was given: %s', (_name, context) => {
  const { hunks, secretLines } = diff(`${context}replicas: 1\n`);
  expect(hunks).toContain('(masked)');
  expect(hunks).not.toContain('hunter2');
  expect(hunks).toMatch(/\n-replicas: 1\n\+replicas: 2$/);
  expect(secretLines).toEqual([]);
});

it('masks a Secret in the next document', () => {
  const text = 'values: {replicas: 1}\n---\nstringData: {a: hunter2}\nkind: Secret\n';
  expect(diff(text, { path: ['values'] }).hunks).toContain('stringData: {a: (masked)}');
});

it('hides free text and comments from a reader who may see none', () => {
  const text = 'motd: |\n  hello there\nimage: web:1 # for Sam\nreplicas: 1\n';
  expect(diff(text, { readsFreeText: false }).hunks).toBe(
    '@@ -1,4 +1,4 @@\n motd: |\n   (hidden)\n image: web:1 # (hidden)\n-replicas: 1\n+replicas: 2',
  );
});

it('masks values within a text as values', () => {
  const text = 'values: |\n  motd: hello\n  password: hunter2\n  replicas: 1\n';
  expect(diff(text, { path: ['values'], readsFreeText: false })).toEqual({
    hunks: '@@ -1,4 +1,4 @@\n values: |\n   motd: (hidden)\n   password: (masked)\n-  replicas: 1\n+  replicas: 2',
    secretLines: [],
  });
});

it.each([
  ['a new password', 'a: 1\n', { from: 'a: 1', to: 'a: 1\npassword: hunter2' }, [2]],
  ["the release's secret", 'a: 1\n', { from: '1', to: 'x-otter-7391', known: { token: 'otter-7391' } }, [1]],
  ['a secret on the changed line', 'db: {replicas: 1, password: hunter2}\n', {}, [1]],
  ['no secret on another line of a text', 'conf: |\n  password=hunter2\n  replicas: 1\n', {}, []],
  ['no secret in free text', 'motd: hi\n', { from: 'hi', to: 'hello there', readsFreeText: false }, []],
])('finds %s among the new lines', (_name, text, options, lines) =>
  expect(diff(text, options).secretLines).toEqual(lines),
);
