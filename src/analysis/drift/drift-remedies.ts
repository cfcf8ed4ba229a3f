import { truncate } from '../../base/words.js';
import type { Remedy } from '../../model/finding/finding.js';
import { type Deployer, ownsRecord } from '../../sources/helm/deployer.js';
import { isPending } from '../../sources/helm/record-ref.js';
import type { DriftEntry } from './drift-report.js';

const SYNC_FROM_GIT: Remedy = { runbook: 'reconcile', inputs: {}, label: 'Sync from Git' };

/** The two ways to end a drift: put back what was deployed, or keep what is live. */
export function driftRemedies(entry: DriftEntry, deployer: Deployer, newestStatus: string): Remedy[] {
  // A pending revision allows no write, and a failed one no repair of the record.
  if (isPending(newestStatus) || newestStatus.startsWith('uninstall')) return [];
  const { object, path, change, oneWay } = entry;
  if (deployer.kind === 'argocd')
    return newestStatus === 'failed' ? [] : [...syncRemedies(entry), ...pauseRemedies(entry)];
  if (path === null) return [{ runbook: 'reapply', inputs: { object }, label: 'Create it again' }];
  // A deletion cannot be called off, and an object that another release has claimed is for a person to settle.
  if (/^metadata\.(deletionTimestamp|annotations\["meta\.helm\.sh\/)/.test(path)) return [];
  const inputs = { object, field: path };
  const reapply = { runbook: 'reapply', inputs, label: change === 'added' ? 'Remove it' : 'Re-apply the record' };
  const keepLive = { runbook: 'keep-live', inputs, label: 'Keep it live' };
  const mayKeep = !ownsRecord(deployer) && newestStatus === 'deployed';
  return [...(oneWay ? [] : [reapply]), ...(mayKeep ? [keepLive] : pauseRemedies(entry))];
}

/** As opposed to keeping what is live. */
export function putsBack({ runbook }: Remedy): boolean {
  return runbook === 'reapply' || runbook === 'reconcile';
}

/** A sync would undo all that a pause holds. */
function syncRemedies({ nextUpgrade, controller }: DriftEntry): Remedy[] {
  return nextUpgrade === 'revert' && !controller?.paused ? [SYNC_FROM_GIT] : [];
}

function pauseRemedies({ object, path, controller }: DriftEntry): Remedy[] {
  if (!path || !controller?.selfHeals || controller.paused) return [];
  const reason = truncate(`To keep a live edit of ${object}`, 200);
  return [{ runbook: 'pause', inputs: { reason }, label: `Keep it: pause ${controller.tool}` }];
}
