import { unique } from '../../base/collections.js';
import { sha256 } from '../../base/hash.js';
import { listOf, truncate } from '../../base/words.js';
import type { Remedy } from '../../model/finding/finding.js';
import { type Deployer, ownsRecord } from '../../sources/helm/deployer.js';
import { isPending } from '../../sources/helm/record-ref.js';
import type { DriftEntry } from './drift-report.js';

/** The two ways to end a drift: put back what was deployed, or keep what is live. */
export const driftFixes = ['reapply', 'keep-live'] as const;
export type DriftFix = (typeof driftFixes)[number];

const SYNC_FROM_GIT: Remedy = { runbook: 'reconcile', inputs: {}, label: 'Sync from Git' };

export function driftRemedies(entry: DriftEntry, deployer: Deployer, newestStatus: string): Remedy[] {
  // A pending revision allows no write, and a failed one no repair of the record.
  if (isPending(newestStatus) || newestStatus.startsWith('uninstall')) return [];
  const { object, path, change } = entry;
  if (deployer.kind === 'argocd')
    return newestStatus === 'failed' ? [] : [...syncRemedies(entry), ...pauseRemedies(entry)];
  if (path === null) return [{ runbook: 'reapply', inputs: { object }, label: 'Create it again' }];
  if (whyNot('keep-live', entry)) return [];
  const inputs = { object, field: path };
  const reapply = { runbook: 'reapply', inputs, label: change === 'added' ? 'Remove it' : 'Re-apply the record' };
  const keepLive = { runbook: 'keep-live', inputs, label: 'Keep it live' };
  const mayKeep = !ownsRecord(deployer) && newestStatus === 'deployed';
  return [...(whyNot('reapply', entry) ? [] : [reapply]), ...(mayKeep ? [keepLive] : pauseRemedies(entry))];
}

/** Why this fix cannot end this drift, whatever state the release is in. */
export function whyNot(fix: DriftFix, { path, oneWay }: { path: string | null; oneWay?: boolean }): string | undefined {
  if (path === null) return fix === 'keep-live' ? 'a missing object has no live value to keep' : undefined;
  if (path.startsWith('metadata.deletionTimestamp')) return 'a deletion cannot be cancelled';
  if (path.startsWith('metadata.annotations["meta.helm.sh/'))
    return 'a person must decide which release owns the object';
  return oneWay && fix === 'reapply' ? 'Kubernetes does not let this field change back' : undefined;
}

/** Stands for these drifts' names, so that a fix of a whole release can refuse once they are no longer all that it has. */
export function fingerprintOf(subjects: readonly string[]): string {
  return sha256(JSON.stringify(subjects.toSorted())).slice(0, 8);
}

/** As opposed to keeping what is live. */
export function putsBack({ runbook }: Remedy): boolean {
  return runbook === 'reapply' || runbook === 'reconcile';
}

export function pauseToKeep(objects: readonly string[], tool: string): Remedy {
  const reason = truncate(`To keep a live edit of ${listOf(unique(objects))}`, 200);
  return { runbook: 'pause', inputs: { reason }, label: `Keep ${objects.length > 1 ? 'them' : 'it'}: pause ${tool}` };
}

/** A sync would undo all that a pause holds. */
function syncRemedies({ nextUpgrade, controller }: DriftEntry): Remedy[] {
  return nextUpgrade === 'revert' && !controller?.paused ? [SYNC_FROM_GIT] : [];
}

function pauseRemedies({ object, path, controller }: DriftEntry): Remedy[] {
  return path && controller?.selfHeals && !controller.paused ? [pauseToKeep([object], controller.tool)] : [];
}
