import { type JsonObject, textAt } from '../../model/manifest/json.js';
import {
  describeCommits,
  isSyncing,
  sourcesIn,
  type Sync,
  syncOperationOf,
  syncsOf,
  syncVerdictOf,
} from '../argocd/syncs.js';
import type { RevisionSummary } from '../helm/revision-summary.js';
import { applicationOf, type DeclaredRelease } from './reconcilers.js';

/** A line of `history`. `chart` is a path in Git or a chart's name, and `chartVersion` a short commit or a version. */
export interface SyncSummary extends Omit<RevisionSummary, 'revision'> {
  /** Null for a sync that has not succeeded. */
  revision: number | null;
  commits: string[];
}

/** A line of `releases`. `sync` and `health` are Argo CD's own verdicts. */
export interface DeclaredSummary extends Omit<RevisionSummary, 'description'> {
  sync?: string;
  health?: string;
}

/** The syncs that succeeded, and after them the last one if it has not. Descriptions are not masked. */
export function summariseSyncs(release: DeclaredRelease): SyncSummary[] {
  const application = applicationOf(release) ?? {};
  const syncs = syncsOf(application).map(summariseSync);
  const last = syncOperationOf(application);
  if (!last || last.phase === 'Succeeded') return syncs;
  const { commits, message: description, finishedAt, startedAt } = last;
  const status = isSyncing(application) ? 'pending-sync' : 'failed';
  const updated = finishedAt ?? startedAt ?? null;
  return [
    ...syncs,
    { revision: null, status, updated, ...chartIn(sourcesIn(application.spec), commits), commits, description },
  ];
}

function summariseSync({ number, status, modifiedAt, commits, sources, by }: Sync): SyncSummary {
  const updated = Number.isNaN(modifiedAt) ? null : new Date(modifiedAt).toISOString();
  const description = `Synced ${describeCommits(commits)}${by ? `, by ${by}` : ''}`;
  return { revision: number, status, updated, ...chartIn(sources, commits), commits, description };
}

function chartIn(
  sources: JsonObject[],
  commits: string[],
): Pick<RevisionSummary, 'chart' | 'chartVersion' | 'appVersion'> {
  // With several sources, one may only hold values.
  const nameOf = (source: JsonObject | undefined): string | undefined =>
    textAt(source, 'chart') ?? textAt(source, 'path');
  const index = Math.max(0, sources.findIndex(nameOf));
  const chartVersion = commits[index]?.replace(/^([\da-f]{7})[\da-f]{33,}$/, '$1') ?? '';
  return { chart: nameOf(sources[index]) ?? '', chartVersion, appVersion: '' };
}

export function summariseDeclared(release: DeclaredRelease): DeclaredSummary {
  const application = applicationOf(release);
  const { number: revision, status } = release.newest;
  const { updated = null, chart = '', chartVersion = '' } = summariseSyncs(release).at(-1) ?? {};
  const verdicts = application && {
    sync: syncVerdictOf(application),
    health: textAt(application, 'status', 'health', 'status') ?? 'Unknown',
  };
  return { revision, status, updated, chart, chartVersion, appVersion: '', ...verdicts };
}
