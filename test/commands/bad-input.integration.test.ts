import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { freePort } from '../../lab/processes.js';
import { limits } from '../../src/base/limits.js';
import { runCommand } from '../support/in-process.js';
import { kedge } from '../support/kedge.js';
import { lab } from '../support/lab.js';
import { service } from '../support/objects.js';
import { writeRecords } from '../support/written-records.js';

let namespace;
const fine = { objects: [service()] };
const fails = (words) =>
  runCommand([...words, '-n', namespace]).then(
    ({ text }) => expect.unreachable(text),
    (error) => `${error.code}: ${error.message} ${error.hint} ${error.terminalHint ?? ''}`,
  );

beforeAll(async () => {
  namespace = await lab.namespace('bad-input');
  await writeRecords(namespace, {
    shop: [
      { ...fine, number: 4 },
      { ...fine, number: 6 },
    ],
    single: [fine],
    truncated: [fine, { bytes: gzipSync('{}').subarray(0, 12) }],
    'not-json': [fine, { bytes: gzipSync('hello') }],
    'not-helm': [fine, { bytes: gzipSync('[]') }],
    'not-yaml': [fine, { manifest: 'a: b\npassword: [hunter2\n' }],
    deep: [fine, { bytes: gzipSync(`{"info": {}, "config": ${'{"a":'.repeat(50_000)}1${'}'.repeat(50_001)}`) }],
    bomb: [fine, { bytes: gzipSync(Buffer.alloc(limits.recordBytes + 1)) }],
  });
});

describe('the CLI', () => {
  const refuses = async (words, message) => {
    const { code, stdout, stderr } = await kedge(words);
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr).toMatch(message);
    expect(stderr).toMatch(/^Error: .+\n.+\n$/);
  };

  it.each([
    ['history shopp', /no release named shopp .*\nDid you mean shop\?/],
    ['diff shop 5', /has no revision 5\.\nStored revisions: 4 and 6\./],
    ['blame shop Service/webb', /has no Service\/webb\.\nDid you mean Service\/web\?/],
    ['blame shop Service/web spec.tpye', /has no field spec\.tpye\.\nDid you mean spec\.type\?/],
    ['diff truncated', /revision 2 of .* is corrupt: it does not decompress/],
  ])('refuses %s with the cause and the next step', (line, message) =>
    refuses([...line.split(' '), '-n', namespace], message),
  );

  it('names the permission that a forbidden namespace needs', async () => {
    const kubeconfig = await lab.account([{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }], [namespace]);
    await refuses(['diff', `${namespace}/shop`, '--kubeconfig', kubeconfig], new RegExp(`list secrets.*${namespace}`));
  });

  it('names a cluster that does not answer', async () => {
    const server = `https://127.0.0.1:${await freePort()}`;
    const text = (await readFile(lab.plane.kubeconfig, 'utf8')).replace(/https:\/\/[\d.:]+/, server);
    await refuses(['history', 'shop', '--kubeconfig', join(await lab.folder({ text }), 'text')], /127\.0\.0\.1/);
  });
});

it.each([
  ['diff not-json', /^corrupt-record: .*it is not JSON/],
  ['blame not-helm Service/web', /^corrupt-record: .*not a Helm release/],
  ['diff not-yaml', /^corrupt-record: (?!.*hunter2).*its manifest, line \d: invalid YAML/],
  ['diff bomb', /^limit: .*expands past the limit of 64 MiB/],
  ['diff deep', /^corrupt-record: .*nests past 200 levels/],
  ['diff shop 4 5 6', /two revisions of one release, or two releases/],
  ['diff single', /only revision 1/],
  ['diff shop rendered.yaml', /not a revision number.*--against/],
  ['diff shop --context lots', /--context takes a number/],
  ['diff shop 4 6 --against a.yaml', /takes the place of TO/],
  ['diff shop --against no-such-file.yaml', /Cannot read no-such-file.yaml/],
  ['blame shop web', /does not name an object/],
  ['blame shop Service/web spec.ports[', /not a field path/],
  ['audit --since 2027-02-31', /--since is not a time/],
  ['audit --until 2027-04-31T09:00Z', /--until is not a time/],
  ['history a/b/c/d/e', /^usage/],
  ['history other/shop', /namespace is given twice/],
])('refuses %s', async (line, message) => {
  expect(await fails(line.split(' '))).toMatch(message);
});

it.each([
  ['nothing but comments', '---\n# Source: a\n', /holds no Kubernetes objects/],
  ['a values file', 'replicas: 2\n', /line 1: this document is not a Kubernetes object/],
  ['a template', '---\n# a\n---\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}\n', /line 6: .*unrendered/],
  ['a pasted block', '```yaml\nkind: Service\n```\n', /Line 1 has a Markdown fence/],
  ['a pasted space', '---\nkind:\xa0Service\nspec: {}\n', /Line 2 has a no-break space/],
  ['UTF-16', Buffer.from('\ufeffkind: Service\n', 'utf16le'), /not UTF-8/],
])('refuses --against %s', async (_name, file, message) => {
  expect(await fails(['diff', 'shop', '--against', join(await lab.folder({ file }), 'file')])).toMatch(message);
});

it('lists a corrupt record among the sound ones, and exits with 1', async () => {
  const history = await runCommand(['history', `${namespace}/not-json`]);
  expect(history).toMatchObject({
    code: 1,
    json: { revisions: [{ chart: 'app' }, { chart: null, status: 'deployed' }] },
  });
  const releases = await runCommand(['releases', '-n', namespace]);
  expect(releases.code).toBe(1);
  expect(releases.text).toMatch(/shop +6 +deployed/);
});
