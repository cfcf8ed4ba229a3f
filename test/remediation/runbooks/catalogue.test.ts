import { writeFile } from 'node:fs/promises';
import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { noConfig } from '../../../src/platform/config/config.js';
import { actions } from '../../../src/remediation/actions/index.js';
import { loadCatalogue, readRunbooks, selectRunbook } from '../../../src/remediation/runbooks/catalogue.js';
import { parseInputs } from '../../../src/remediation/runbooks/inputs.js';
import { folderWith, runbookText } from '../../support/files.js';

const scale =
  'inputs:\n  n: {type: integer, description: How many.}\nsteps:\n  - action: scale\n    with:\n      object: Deployment/web\n      replicas: ${{ inputs.n }}\n';
const read = async (files) => readRunbooks([await folderWith(files)]);

it('ships every runbook of the catalogue, each a page that a person can follow', async () => {
  const { runbooks, problems } = await loadCatalogue(noConfig);
  expect(problems).toEqual([]);
  expect([...new Set(runbooks.map(({ name }) => name))].join(' ')).toBe(
    'adopt-object apply-field bypass-webhook cancel-uninstall clear-failed-install delete-hook delete-pod finish-upgrade keep-live migrate-api pause pin-source pin-version reapply reclaim-fields reconcile recreate replace-stuck-pods restart restore-field rollback run-job stable-alias suspend-cronjob unpause unstick update-crd',
  );
  expect(runbooks.filter(({ verify, undo, byHand }) => !verify || !undo || byHand.length < 2)).toEqual([]);
});

it('registers every action', async () => {
  const files = readdirSync('src/remediation/actions').filter((file) => file.endsWith('.ts'));
  const exported = (
    await Promise.all(files.map((file) => import(`../../../src/remediation/actions/${file.slice(0, -3)}.ts`)))
  ).flatMap(Object.values);
  expect(new Set(exported.filter((value) => value?.plan && value.parameters))).toEqual(new Set(actions));
});

describe('lint', () => {
  it.each([
    ['an unknown key', scale.replace('steps:', 'step: []\nsteps:'), 10, 'step', 'Did you mean steps?'],
    [
      'an unknown action',
      scale.replace('action: scale', 'action: scael'),
      11,
      'steps[0].action',
      'Did you mean scale?',
    ],
    ['an unknown parameter', `${scale}      objet: x\n`, 15, 'steps[0].with.objet', 'Did you mean object?'],
    ['a missing parameter', scale.replace(/ +replicas.*\n/, ''), 12, 'steps[0].with.replicas', 'is required by scale'],
    ['an undeclared input', scale.replace('inputs.n', 'inputs.m'), 14, 'steps[0].with.replicas', 'there is no input m'],
    ['an input of the wrong type', scale.replace('integer', 'string'), 14, 'steps[0].with.replicas', 'has type string'],
    ['a bad object', scale.replace('Deployment/web', 'web'), 13, 'steps[0].with.object', 'does not name an object'],
    [
      'a bad default',
      scale.replace('integer,', 'integer, default: many,'),
      9,
      'inputs.n.default',
      'must be a whole number',
    ],
    ['an unknown check', `${scale}checks:\n  - check: rolledout\n`, 16, 'checks[0].check', 'Did you mean rolled-out?'],
    ['broken YAML', scale.replace('  - action', '\t- action'), 11, '', 'invalid YAML'],
  ])('names line and key of %s', async (_what, body, line, key, message) => {
    const { problems } = await read({ 'a.yaml': runbookText('a', body) });
    expect(problems[0]).toEqual({
      file: expect.stringMatching(/a\.yaml$/),
      line,
      key,
      message: expect.stringContaining(message),
    });
  });

  it('refuses a file past the size limit', async () => {
    expect((await read({ 'a.yaml': runbookText('a', scale) + '#\n'.repeat(200_000) })).problems[0].message).toContain(
      'limit of 256 KiB',
    );
  });
});

it('gives one digest however the file was saved', async () => {
  const text = runbookText('a', scale);
  const saved = [
    text,
    `\ufeff${text}`,
    text.replaceAll('\n', '\r\n'),
    `---\n# ours\n${text}\n\n`,
    text.trimEnd().replace('Version: 1', 'Version: "1"'),
    text.replace('None.', 'Some.'),
  ];
  const digests = await Promise.all(
    saved.map(async (content) => (await read({ 'a.yaml': content })).runbooks[0].digest),
  );
  expect(digests.map((digest) => digest === digests[0])).toEqual([true, true, true, true, true, false]);
});

it('selects by semantic version, and a broken file takes no other runbook away', async () => {
  const catalogue = await read({
    'a-9.yaml': runbookText('a', scale, '1.9.0'),
    'a-10.yaml': runbookText('a', scale, '1.10.0'),
    'b.yaml': runbookText('b', scale),
    'b-2.yaml': 'name: [',
  });
  expect(['a', 'a@1.9.0', 'b@1.0.0'].map((text) => selectRunbook(catalogue, text).version)).toEqual([
    '1.10.0',
    '1.9.0',
    '1.0.0',
  ]);
  expect(() => selectRunbook(catalogue, 'a@2.0.0')).toThrow(
    expect.objectContaining({ hint: expect.stringContaining('1.9.0, 1.10.0') }),
  );
  expect(() => selectRunbook(catalogue, 'b')).toThrow('b-2.yaml:1');
});

describe("a team's runbook beside a built-in one of the same name", () => {
  it.each([
    ['1.0.5', 'rollback', 'A test'],
    ['1.1.0', 'rollback', 'A test'],
    ['1.1.0', 'rollback@1.1.0', 'A test'],
    ['1.0.5', 'rollback@1.1.0', 'Return to'],
    ['2.0.0', 'rollback@1.0.0', 'Return to'],
    ['0.9.0', 'rollback', 'Return to'],
  ])('at %s stays valid, and %s is "%s"', async (version, text, summary) => {
    const runbookFolders = [await folderWith({ 'ours.yaml': runbookText('rollback', scale, version) })];
    const catalogue = await loadCatalogue({ runbookFolders });
    expect([catalogue.problems, selectRunbook(catalogue, text).summary]).toEqual([
      [],
      expect.stringContaining(summary),
    ]);
  });

  it('is still refused at the version of the first release', async () => {
    const runbookFolders = [await folderWith({ 'ours.yaml': runbookText('rollback', scale) })];
    expect((await loadCatalogue({ runbookFolders })).problems[0].message).toContain('rollback@1.0.0 is also in');
  });
});

describe('inputs', () => {
  const inputs = {
    n: { type: 'integer', min: 1, description: 'How many.' },
    tag: { type: 'string', optional: true },
    force: { type: 'boolean', default: 'false' },
  };
  const parse = (...words) => parseInputs({ name: 'a', inputs }, words);

  it('keeps text as text', () => {
    expect(parse('n=2', 'tag=1.10')).toEqual({ n: 2, tag: '1.10', force: false });
  });

  it.each([
    [[], 'needs the input n'],
    [['n=0'], 'at least 1'],
    [['n=1.5'], 'a whole number'],
    [['n=1', 'n=2'], 'given twice'],
    [['n=1', 'force=maybe'], 'true or false'],
    [['n=1', 'constructor=1'], 'no input constructor'],
    [['1'], 'key=value'],
  ])('refuses %j', (words, why) => {
    expect(() => parse(...words)).toThrow(why);
  });
});

it('parses a file again only once its text has changed', async () => {
  const body = (replicas) => runbookText('a', `steps: [{action: scale, with: {replicas: ${replicas}}}]\n`);
  const folder = await folderWith({ 'a.yaml': body(1) });
  const read = async () => (await readRunbooks([folder])).runbooks[0];
  const first = await read();
  expect(await read()).toBe(first);
  await writeFile(`${folder}/a.yaml`, body(2));
  expect((await read()).steps[0].with).toEqual({ replicas: 2 });
});
