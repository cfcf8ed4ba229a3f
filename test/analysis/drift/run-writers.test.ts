import { brotliCompressSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { buildObservation } from '../../../lab/builders/observation.js';
import { toDriftEntry } from '../../../src/analysis/drift/drift-report.js';
import { describeWriter } from '../../../src/analysis/drift/drift-words.js';
import { RunWriters } from '../../../src/analysis/drift/run-writers.js';
import { configMap } from '../../support/objects.js';
import { forbidden, hotfix } from '../explain/diagnoses/releases.js';

const withMode = (mode) => configMap({ mode });
const revisions = [{ objects: [withMode('old')], applyMethod: 'ssa' }];
const underHelm = { revisions, applied: [withMode('new')] };
const path = ['data', 'mode'];
const pack = (content) => brotliCompressSync(JSON.stringify({ format: 1, ...content })).toString('base64');

/** The journal of run `rN`, which ended N days into 2020. */
function journal(day, write, run = {}) {
  const id = `r${day}`;
  const finishedAt = `2020-01-0${day}T00:00:00.000Z`;
  const stored = { id, state: 'succeeded', runbook: { name: 'fix' }, requester: { name: 'ann' }, finishedAt, ...run };
  return {
    metadata: { name: `kedge.journal.${id}` },
    data: {
      run: pack({ run: stored, progress: { createdUids: write.body ? { 0: 'u1' } : {} } }),
      plan: pack({ plan: { writes: [{ verb: 'update', uid: 'u1', ...write }] } }),
    },
  };
}
const setting = (before, after) => ({ fields: [{ path, before, after }] });
const taking = (manager, member = '["f:data","f:mode"]') => ({
  ...setting('new', 'new'),
  claims: { before: [{ entry: { manager }, members: [member] }] },
});

async function nameIn(spec, list, failed = []) {
  const seen = await buildObservation(spec);
  seen.objects[0].live.metadata.uid = 'u1';
  const scan = await new RunWriters({ list }).nameIn(seen, async () => failed);
  return { scan, writer: describeWriter(toDriftEntry(scan.drift[0], scan)) };
}

const byRun = (day, runbook = 'fix') => `Kedge run r${day} (${runbook}, asked by ann, 2020-01-0${day} 00:00:00 UTC)`;
const unknown = 'Written by helm or Kedge. Both use that field manager, and Kedge found no run that wrote this.';

// prettier-ignore
it.each(Object.entries({
  'a patch': [[journal(1, setting('old', 'new'))], `Written by ${byRun(1)}.`],
  'the later of two runs': [[journal(2, setting('old', 'new'), { undoes: 'r1' }), journal(1, setting('old', 'new'))], `Written by ${byRun(2, 'undo')}.`],
  'a run that made the object anew': [[journal(1, { verb: 'recreate', uid: 'u0', body: withMode('new') })], `Written by ${byRun(1)}.`],
  'a run whose pods did not get ready': [[journal(1, setting('old', 'new'), { state: 'needs-attention', result: { applied: true } })], `Written by ${byRun(1)}.`],
  'the person, and then the run that took the field': [[journal(1, taking('kubectl-edit'))], `Written by kubectl-edit. Later, ${byRun(1)} gave the field to Helm.`],
  'the patch behind a run that left the value alone': [[journal(1, setting('old', 'new')), journal(2, taking('helm'))], `Written by ${byRun(1)}.`],
  'no run without a journal': [[], unknown],
  'no run that wrote another value': [[journal(1, setting('old', 'other'))], unknown],
  'no run whose value a later run replaced': [[journal(1, setting('old', 'new')), journal(2, setting('new', 'old'))], unknown],
  'no run that wrote another field': [[journal(1, { fields: [{ path: ['data', 'level'], after: 'new' }] })], unknown],
  'no run that wrote an earlier object of this name': [[journal(1, { ...setting('old', 'new'), uid: 'u0' })], unknown],
  'no run that was reverted': [[journal(1, setting('old', 'new'), { state: 'reverted' })], unknown],
  'no run from a mangled journal': [[{ metadata: {}, data: { run: 'AAAA' } }, journal(1, { fields: 3 }), journal(2, taking('x', '["k:{"]'))], unknown],
}))('names %s', async (_name, [journals, expected]) => {
  expect((await nameIn(underHelm, async () => journals)).writer).toBe(expected);
});

it('leaves to Helm a value that a failed revision sent after the run', async () => {
  const failed = [[{ ref: { apiVersion: 'v1', kind: 'ConfigMap', name: 'settings' }, body: withMode('new') }]];
  const { writer } = await nameIn(underHelm, async () => [journal(1, setting('old', 'new'))], failed);
  expect(writer).toMatch(/^Written by helm, which/);
});

it('still answers without the right to list journals', async () => {
  const { scan, writer } = await nameIn(underHelm, () => Promise.reject(forbidden));
  expect([writer, scan.lacksJournals, scan.unreadable]).toEqual([unknown, true, []]);
});

it("reads no journal for a person's edit", async () => {
  const { writer } = await nameIn({ revisions, edits: [hotfix] }, () => expect.unreachable());
  expect(writer).toMatch(/^Written by kubectl-edit/);
});
