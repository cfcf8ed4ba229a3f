import { formatTime } from '../../base/words.js';
import { diffFields } from '../../model/manifest/field-diff.js';
import { type JsonObject, listAt, same, textAt } from '../../model/manifest/json.js';
import { formatObject } from '../../model/manifest/object-ref.js';
import type { Masker } from '../../model/masking/masker.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import { refOfResource } from '../../sources/argocd/application.js';
import {
  describeCommits,
  type Sync,
  type SyncOperation,
  syncOperationOf,
  syncsOf,
} from '../../sources/argocd/syncs.js';
import { toFieldEntry } from '../diff/entries.js';
import { quoteMessage } from '../health/quote.js';
import { type EventFacts, overlapsWindow, type TimeWindow } from './event.js';
import { describeEntry } from './revision-changes.js';

/** An Application's syncs. Only the last one says which objects it wrote, or that it failed. */
export function syncEvents(application: JsonObject, home: string, masker: Masker, window: TimeWindow): EventFacts[] {
  const syncs = syncsOf(application);
  const entries = listAt(application, 'status', 'history');
  const operation = syncOperationOf(application);
  const began = Date.parse(operation?.startedAt ?? '');
  const isListed = operation?.phase === 'Succeeded' && began <= (syncs.at(-1)?.modifiedAt ?? NaN);
  const written = (): string[] => (operation ? describeResults(operation, home, masker) : []);

  const events = syncs.flatMap((sync, index): EventFacts[] => {
    const at = Date.parse(textAt(entries[index], 'deployStartedAt') ?? '') || sync.modifiedAt;
    if (!overlapsWindow(window, at, sync.modifiedAt)) return [];
    const by = sync.by === 'automated sync' ? ', automated' : sync.by ? `, by ${sync.by}` : '';
    return [
      {
        at,
        endedAt: sync.modifiedAt,
        type: 'revision',
        title: masker.typed(`Argo CD synced ${describeCommits(sync.commits)} (sync ${sync.number}${by})`),
        details: [
          ...(isListed && index === syncs.length - 1 ? written() : []),
          ...describeSources(sync, syncs.slice(0, index), masker),
        ],
        revision: sync.number,
        outcome: 'succeeded',
      },
    ];
  });
  const endedAt = Date.parse(operation?.finishedAt ?? '') || undefined;
  if (!operation || isListed) return events;
  const outcome = outcomeOfSync(operation);
  if (!overlapsWindow(window, began, outcome === 'pending' ? Infinity : endedAt)) return events;
  const commits = masker.typed(describeCommits(operation.commits));
  const title = {
    succeeded: `Argo CD synced part of ${commits}, as a self-heal or on request`,
    failed: `Argo CD failed to sync ${commits}`,
    pending: `Argo CD began to sync ${commits}, and has not finished`,
  }[outcome];
  const said = `${outcome === 'failed' ? 'Error' : 'Status'}: ${quoteMessage(masker, operation.message)}`;
  const details = [...(outcome !== 'succeeded' && operation.message ? [said] : []), ...written()];
  return [...events, { at: began, endedAt, type: 'revision', title, details, outcome }];
}

function outcomeOfSync({ phase }: SyncOperation): 'succeeded' | 'failed' | 'pending' {
  if (phase === 'Succeeded') return 'succeeded';
  return phase === 'Failed' || phase === 'Error' ? 'failed' : 'pending';
}

function describeResults({ results }: SyncOperation, home: string, masker: Masker): string[] {
  return results.flatMap((result) => {
    // A server-side apply says the same of every object, changed or not.
    const verb = /(?:^| )(created|configured|replaced|pruned)(?:$|\.)/.exec(textAt(result, 'message') ?? '')?.[1];
    if (!verb || result.hookType || result.status === 'SyncFailed') return [];
    const images = listAt(result, 'images').join(', ');
    const did = verb === 'configured' ? 'changed' : verb === 'pruned' ? 'removed' : verb;
    return masker.typed(`${formatObject(refOfResource(result), home)} ${did}${images && `, with ${images}`}`);
  });
}

function describeSources(sync: Sync, earlier: readonly Sync[], masker: Masker): string[] {
  const before = earlier.at(-1);
  if (!before) return [];
  const again = earlier.findLast(({ commits }) => same(commits, sync.commits));
  const commit =
    again === before
      ? `The same as sync ${before.number} synced`
      : `Before that: ${describeCommits(before.commits)}${again ? `. This goes back to what sync ${again.number} had` : ''}`;
  const [old, fresh] = [before, sync].map(({ sources }) => ({
    spec: sources.length > 1 ? { sources } : { source: sources[0] },
  }));
  const ref = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', name: '' };
  const fields = diffFields(old, fresh).map((field) =>
    toFieldEntry(field, masker, field.after === undefined ? old : fresh, ref),
  );
  return [...fields.map((entry) => describeEntry('Application', entry)), masker.typed(commit)];
}

/** Set if syncs that Argo CD has dropped from its history may lie in the window. */
export function prunedSyncs(release: ReleaseOutline, application: JsonObject, window: TimeWindow): string[] {
  const [oldest] = syncsOf(application);
  if (!oldest || oldest.number === 0 || !(oldest.modifiedAt > window.since)) return [];
  return [
    `Argo CD no longer lists the syncs of ${release.address} before sync ${oldest.number}, so those before ${formatTime(oldest.modifiedAt)} may be missing.`,
  ];
}
