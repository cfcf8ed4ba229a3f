import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { Journal } from '../../../../src/remediation/engine/journal/journal.js';
import { assertSafeToResume } from '../../../../src/remediation/engine/journal/journal-reach.js';

const deployment = (name) => ({ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name });
const cluster = { name: 'prod', place: async (ref) => ref };

/** A journal that shows `step`, and would make `write`. */
function resume(step, write, everywhere = false) {
  const shown = {
    verb: 'update',
    object: 'Deployment/web',
    title: 'Update Deployment/web',
    changes: [{ change: 'changed' }],
    ...step,
  };
  const run = { id: 'r1', target: { namespace: 'shop' }, plan: { steps: [shown] } };
  const plan = { writes: [{ verb: 'update', ref: deployment('web'), ...write }] };
  return assertSafeToResume({ cluster, run, plan }, everywhere);
}

// prettier-ignore
it.each([
  ['an update', {}, {}],
  ['an ownership transfer', { title: 'Change who manages fields of Deployment/web', changes: [{ change: 'unchanged' }] }, {}],
  ['a creation', { verb: 'create', title: 'Create Deployment/web' }, { verb: 'create' }],
  ['a deletion', { verb: 'delete', title: 'Delete Deployment/web', changes: [] }, { verb: 'delete' }],
])('resumes %s that is shown as it is', async (_name, step, write) => {
  await expect(resume(step, write)).resolves.toBeUndefined();
});

// prettier-ignore
it.each([
  ['web-canary, and writes web', { object: 'Deployment/web-canary', title: 'Update Deployment/web-canary' }, {}],
  ['web, and writes web-canary', {}, { ref: deployment('web-canary') }],
  ['web-canary in the title alone', { title: 'Update Deployment/web-canary' }, {}],
  ['web-canary in the data alone', { object: 'Deployment/web-canary' }, {}],
  ['web in another namespace', { object: 'test/Deployment/web', title: 'Update test/Deployment/web' }, {}],
  ['an update, and deletes', {}, { verb: 'delete' }],
])('refuses a journal that shows %s', async (_name, step, write) => {
  await expect(resume(step, write, true)).rejects.toThrow('does not show what it would write');
});

it("goes beyond the journal's namespace only when told to", async () => {
  const step = { object: 'billing/Deployment/web', title: 'Update billing/Deployment/web' };
  const write = { ref: { ...deployment('web'), namespace: 'billing' } };
  await expect(resume(step, write)).rejects.toThrow('writes billing/Deployment/web, which reaches beyond');
  await expect(resume(step, write, true)).resolves.toBeUndefined();
});

// Rewording a step's title would otherwise lock out the journals that earlier releases left open.
it('accepts the steps of a journal of format 1', async () => {
  const journal = Journal.fromSecret(cluster, JSON.parse(readFileSync('test/fixtures/format-1/journal.json', 'utf8')));
  await expect(assertSafeToResume(journal, false)).resolves.toBeUndefined();
});

it.each([
  ['web', 'resolves'],
  ['billing', 'rejects'],
])('looks whose pod a journal deletes: that of release %s', async (release, outcome) => {
  const annotations = { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': 'shop' };
  const owner = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: 'u1' };
  const ref = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'db-0' };
  const objects = {
    Pod: { ...ref, metadata: { ...ref, ownerReferences: [owner] } },
    StatefulSet: { ...owner, metadata: { ...owner, annotations } },
  };
  const steps = [{ verb: 'delete', object: 'Pod/db-0', title: 'Delete Pod/db-0', changes: [] }];
  const journal = {
    cluster: { ...cluster, discovery: { resource: async () => ({}) }, get: async ({ kind }) => objects[kind] },
    run: { id: 'r1', target: { namespace: 'shop', name: 'web' }, plan: { steps } },
    plan: { writes: [{ verb: 'delete', ref, uid: 'u2' }] },
  };
  const resuming = assertSafeToResume(journal, false);
  if (outcome === 'resolves') await expect(resuming).resolves.toBeUndefined();
  else
    await expect(resuming).rejects.toThrow(
      'Pod/db-0 of release shop/billing, which reaches beyond the workloads of shop/web',
    );
  await expect(assertSafeToResume(journal, true)).resolves.toBeUndefined();
});
