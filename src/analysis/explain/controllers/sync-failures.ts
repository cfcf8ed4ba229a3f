import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import { identityOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { refOfResource } from '../../../sources/argocd/application.js';
import type { SyncOperation } from '../../../sources/argocd/syncs.js';

/** A write or a hook on which a sync failed. */
export interface SyncFailure {
  ref: ObjectRef;
  /** Not masked. */
  message: string;
  /** Such as `PreSync`, for a hook that was created and then failed. */
  hookType?: string;
}

export function failuresIn({ results }: SyncOperation): SyncFailure[] {
  return results.flatMap((result): SyncFailure[] => {
    const failure = { ref: refOfResource(result), message: textAt(result, 'message') ?? '' };
    if (result.status === 'SyncFailed') return [failure];
    const hasFailed = result.hookPhase === 'Failed' || result.hookPhase === 'Error';
    return hasFailed ? [{ ...failure, hookType: textAt(result, 'hookType') }] : [];
  });
}

/** The objects that the sync did write. */
export function writtenIn(operation: SyncOperation): ObjectRef[] {
  const failed = failuresIn(operation).map(({ ref }) => identityOf(ref));
  const isWritten = (result: JsonObject): boolean =>
    !result.hookType &&
    /^(Synced|Pruned)$/.test(String(result.status)) &&
    !String(result.message).endsWith(' unchanged');
  return operation.results
    .filter(isWritten)
    .map(refOfResource)
    .filter((ref) => !failed.includes(identityOf(ref)));
}
