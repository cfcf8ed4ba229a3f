import { formatTime, listOf } from '../../base/words.js';
import { dig, isObject, type JsonObject, listAt, same, textAt, type Value } from '../../model/manifest/json.js';
import type { RevisionRef } from '../../model/release/outline.js';

/** One entry of an Application's history. It holds no manifest. */
export interface Sync extends RevisionRef {
  /** For each source, a commit, or the version of a chart from a Helm repository. */
  commits: string[];
  sources: JsonObject[];
  /** Undefined where Argo CD did not record it. */
  by: string | undefined;
}

/** The sync that Argo CD runs now, or ran last. */
export interface SyncOperation {
  phase: string;
  /** Not masked. */
  message: string;
  commits: string[];
  startedAt: string | undefined;
  finishedAt: string | undefined;
  retries: number;
  /** The entries of its result, one for each object and hook. */
  results: JsonObject[];
}

/** An Application has `revision` and `source`, or with several sources, `revisions` and `sources`. */
function commitsIn(holder: Value): string[] {
  const several = listAt(holder, 'revisions').map(String);
  return several.length > 0 ? several : [textAt(holder, 'revision') ?? ''].filter(Boolean);
}

export function sourcesIn(holder: Value): JsonObject[] {
  const several = listAt(holder, 'sources').filter(isObject);
  return several.length > 0 ? several : [dig(holder, 'source')].filter(isObject);
}

/** Oldest first. Only syncs that succeeded are kept, and a self-heal adds none. */
export function syncsOf(application: JsonObject): Sync[] {
  return listAt(application, 'status', 'history').map((entry, index, all) => ({
    number: Number(dig(entry, 'id') ?? 0),
    status: index === all.length - 1 ? 'deployed' : 'superseded',
    modifiedAt: Date.parse(textAt(entry, 'deployedAt') ?? ''),
    commits: commitsIn(entry),
    sources: sourcesIn(entry),
    by: dig(entry, 'initiatedBy', 'automated') ? 'automated sync' : textAt(entry, 'initiatedBy', 'username'),
  }));
}

export function syncOperationOf(application: JsonObject): SyncOperation | undefined {
  const state = dig(application, 'status', 'operationState');
  if (!isObject(state)) return undefined;
  const tried = commitsIn(state.syncResult);
  return {
    phase: textAt(state, 'phase') ?? '',
    message: textAt(state, 'message') ?? '',
    commits: tried.length > 0 ? tried : commitsIn(dig(state, 'operation', 'sync')),
    startedAt: textAt(state, 'startedAt'),
    finishedAt: textAt(state, 'finishedAt'),
    retries: Number(state.retryCount ?? 0),
    results: listAt(state, 'syncResult', 'resources').filter(isObject),
  };
}

/** What Git holds now, as far as Argo CD has looked. Empty while it cannot render that. */
export function wantedCommits(application: JsonObject): string[] {
  return syncVerdictOf(application) === 'Unknown' ? [] : commitsIn(dig(application, 'status', 'sync'));
}

export function syncVerdictOf(application: JsonObject): string {
  return textAt(application, 'status', 'sync', 'status') || 'Unknown';
}

export function isSyncing(application: JsonObject): boolean {
  return isObject(application.operation) || /^(Running|Terminating)$/.test(syncOperationOf(application)?.phase ?? '');
}

/** The last sync, if it failed or is being tried again, and nothing has settled the matter since. */
export function failedSyncOf(application: JsonObject): SyncOperation | undefined {
  const operation = syncOperationOf(application);
  if (!operation) return undefined;
  const { phase, retries, commits, results } = operation;
  if (phase !== 'Failed' && phase !== 'Error' && !(phase === 'Running' && retries > 0)) return undefined;
  // After a hook that runs last has failed, every object is in sync all the same.
  const hookFailed = results.some(({ hookType, hookPhase }) => hookType && hookPhase === 'Failed');
  const isSettled =
    syncVerdictOf(application) === 'Synced' && !(hookFailed && same(commits, wantedCommits(application)));
  return isSettled ? undefined : operation;
}

/** Whether Git has moved since the last sync that succeeded. The new commit may well render the same objects. */
export function hasNewCommit(application: JsonObject): boolean {
  const wanted = wantedCommits(application);
  return wanted.length > 0 && !same(wanted, syncsOf(application).at(-1)?.commits);
}

export function describeCommits(commits: readonly string[]): string {
  const describe = (text: string): string =>
    /^[\da-f]{40,}$/.test(text) ? `commit ${text.slice(0, 7)}` : `version ${text}`;
  return listOf(commits.map(describe)) || 'an unknown commit';
}

export function describeSync({ number, commits }: Sync): string {
  return `sync ${number} of ${describeCommits(commits)}`;
}

/** Where to look in Git. One line, or none. */
export function describeLastSyncs(application: JsonObject): string[] {
  const [last, before] = syncsOf(application).toReversed();
  if (!last) return [];
  const earlier = before ? ` Before it came ${describeSync(before)}.` : '';
  return [`The last sync that succeeded is ${describeSync(last)}, at ${formatTime(last.modifiedAt)}.${earlier}`];
}
