import { ownWords } from '../analysis/explain/controllers/reported-errors.js';
import { attempt } from '../base/errors.js';
import { formatTime, truncate } from '../base/words.js';
import { Masker } from '../model/masking/masker.js';
import { placeOfRelease } from '../model/release/outline.js';
import { nameReconciler } from '../model/release/reconciler.js';
import { type Block, heading, list, note, paragraph, table } from '../model/view/view.js';
import type { Cluster } from '../platform/kube/cluster.js';
import { readSyncedObjects } from '../sources/argocd/synced-objects.js';
import { describeStaleRecord } from '../sources/helm/placement.js';
import type { Release } from '../sources/helm/release.js';
import { maskerFor, Revision } from '../sources/helm/revision.js';
import { loadRevisions } from '../sources/helm/revision-store.js';
import { describeChart, type RevisionSummary, summariseRevision } from '../sources/helm/revision-summary.js';
import { summariseSyncs, type SyncSummary } from '../sources/releases/declared-summary.js';
import { findRelease } from '../sources/releases/find-release.js';
import { applicationOf, type DeclaredRelease } from '../sources/releases/reconcilers.js';
import { readSuccessor } from '../sources/releases/stale-record.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

export const history: Handler = async (input, context) => {
  const { cluster, outline, recorded, declared } = await findRelease(
    await context.fleet(),
    input.args[0]!,
    whereOf(input, context),
  );
  const records = recorded && (await readRecords(recorded));
  const successor = recorded && (await readSuccessor(recorded));
  const syncs = declared && (!recorded || successor) ? await readSyncs(cluster, declared) : undefined;
  const stale = successor && describeStaleRecord(recorded, successor);
  const problems = records?.flatMap(({ unreadable }) => unreadable ?? []) ?? [];
  return {
    json: {
      ...placeOfRelease(outline),
      revisions: syncs ?? records,
      ...(stale && { notes: [stale] }),
      ...(syncs && records && { staleRevisions: records }),
    },
    view: () => [
      heading(`History of ${outline.address}`),
      ...(syncs ? syncsView(declared!, syncs) : []),
      ...(stale ? [paragraph(stale)] : []),
      ...(records ? [historyTable('REVISION', records)] : []),
      list(problems),
    ],
    exitCode: exitCodeOf(problems.length > 0, false),
  };
};

async function readRecords(release: Release): Promise<RevisionSummary[]> {
  const loaded = await loadRevisions(release.cluster, release.history);
  const masker = new Masker(release.cluster.access);
  const revisions = [...loaded.values()].filter((revision) => revision instanceof Revision);
  const quoting = revisions.filter(({ description }) => !/^(Install|Upgrade) complete$/.test(description));
  // An error can quote the text that a revision replaced.
  for (const revision of masker.hidesFreeText && quoting.length > 0 ? revisions : quoting)
    await attempt(maskerFor([revision], masker));
  return release.history
    .map((ref) => summariseRevision(ref, loaded.get(ref)!))
    .map((summary) => ({ ...summary, description: masker.text(summary.description) }));
}

async function readSyncs(cluster: Cluster, release: DeclaredRelease): Promise<SyncSummary[]> {
  const syncs = summariseSyncs(release);
  // Only a sync that did not succeed quotes the server.
  const quoting = syncs.some(({ revision }) => revision === null) ? [release.reconciler.object] : [];
  const masker = new Masker(cluster.access).learnObjects(
    (await readSyncedObjects(cluster, quoting)).flat().map(({ live }) => live),
  );
  return syncs.map((sync) => ({ ...sync, description: masker.text(ownWords(sync.description)) }));
}

function syncsView(release: DeclaredRelease, syncs: readonly SyncSummary[]): Block[] {
  const name = nameReconciler(release.reconciler);
  if (syncs.length === 0)
    return [paragraph(`${name} has ${applicationOf(release) ? 'never been synced' : 'installed nothing yet'}.`)];
  return [
    historyTable('SYNC', syncs),
    note(`From ${name}. Argo CD keeps no earlier sync that failed, and no self-heal.`),
  ];
}

function historyTable(numbered: string, rows: readonly (RevisionSummary | SyncSummary)[]): Block {
  return table(
    [numbered, 'UPDATED', 'STATUS', 'CHART', 'DESCRIPTION'],
    rows.map((row) => [
      String(row.revision ?? '-'),
      formatTime(row.updated),
      row.status,
      describeChart(row),
      truncate(row.description, 300),
    ]),
  );
}
