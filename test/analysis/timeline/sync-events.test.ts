import { expect, it } from 'vitest';
import { buildState } from '../../../lab/builders/recorded-state.js';
import { declaredBy } from '../../../src/sources/releases/reconcilers.js';
import { timelineOf } from './support.js';

// What real controllers wrote.
async function tell(incident, edits, options) {
  const object = buildState(incident, edits).find(({ kind }) => kind === 'Application' || kind === 'HelmRelease');
  const traces = {
    release: declaredBy('prod', object),
    revisions: new Map(),
    objects: [],
    candidates: [],
    skipped: [],
  };
  const found = await timelineOf(traces, { window: { since: 0, until: Infinity }, ...options });
  return { ...found, told: found.events.filter(({ type }) => type !== 'edit').map(({ summary }) => summary) };
}

it('tells each sync, and which objects the last one changed', async () => {
  const { told, forgotten } = await tell('argocd-pods-fail');
  expect(told).toEqual([
    'Argo CD synced commit 462542f (sync 0, automated).',
    'Argo CD synced commit 14f27e0 (sync 1, automated). Deployment/web changed, with registry.example.com/web:1.1.0-missing. Before that: commit 462542f.',
  ]);
  expect(forgotten).toEqual([]);
});

it('tells a failed sync, with what it wrote before it failed', async () => {
  expect((await tell('argocd-sync-failed')).told[1]).toMatch(
    /^Argo CD failed to sync commit 60b6aab\. Error: .*field is immutable\. Service\/web changed\.$/,
  );
});

it('tells a sync that the history does not list', async () => {
  const later = { 'status.operationState.startedAt': '2026-03-02T09:00:00Z' };
  expect((await tell('argocd-pods-fail', { Application: later })).told[2]).toContain('as a self-heal or on request');
});

it('says what Argo CD has dropped from the history', async () => {
  const { forgotten } = await tell('argocd-synced', { Application: { 'status.history[0].id': 12 } });
  expect(forgotten).toEqual([expect.stringContaining('before sync 12')]);
});

it("masks a change of the Application's parameters", async () => {
  const parameters = (password, note) => [
    { name: 'db.password', value: password },
    { name: 'note', value: note },
  ];
  const edits = {
    Application: {
      'status.history[0].source.helm.parameters': parameters('quiet-harbour-4471', 'an old remark'),
      'status.history[1].source.helm.parameters': parameters('calm-meadow-9921', 'a new remark'),
    },
  };
  const shown = JSON.stringify(await tell('argocd-pods-fail', edits));
  expect(shown).toContain('a new remark');
  expect(shown).not.toMatch(/harbour|meadow/);
  const hidden = await tell('argocd-pods-fail', edits, { reader: { readsFreeText: false } });
  expect(JSON.stringify(hidden)).not.toMatch(/remark|harbour|meadow/);
});

it('tells a failure of Flux that left no record', async () => {
  expect((await tell('flux-render-failed')).told).toEqual([
    expect.stringMatching(/^flux-system\/HelmRelease\/web .*InstallFailed\. .*Set a hostname\.$/),
  ]);
});

it('tells who suspended a HelmRelease, and none of the work of Flux', async () => {
  expect((await tell('flux-suspended')).events.map(({ summary }) => summary)).toContain(
    'flux-system/HelmRelease/web edited with kubectl-patch. spec.suspend is now true.',
  );
});
