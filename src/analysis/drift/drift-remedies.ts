import type { Remedy } from '../../model/finding/finding.js';
import { type Deployer, ownsRecord } from '../../sources/helm/deployer.js';
import { isPending } from '../../sources/helm/record-ref.js';
import type { DriftEntry } from './drift-report.js';

/** The two ways to end a drift: make live match the record, or the record match live. */
export function driftRemedies(
  { object, path, change, oneWay }: DriftEntry,
  deployer: Deployer,
  newestStatus: string,
): Remedy[] {
  // A pending revision allows no write, and a failed one no repair of the record.
  if (isPending(newestStatus) || newestStatus.startsWith('uninstall')) return [];
  if (path === null) return [{ runbook: 'reapply', inputs: { object }, label: 'Create it again' }];
  // A deletion cannot be called off, and an object that another release has claimed is for a person to settle.
  if (/^metadata\.(deletionTimestamp|annotations\["meta\.helm\.sh\/)/.test(path)) return [];
  const inputs = { object, field: path };
  const reapply = { runbook: 'reapply', inputs, label: change === 'added' ? 'Remove it' : 'Re-apply the record' };
  const keepLive = { runbook: 'keep-live', inputs, label: 'Keep it live' };
  return [...(oneWay ? [] : [reapply]), ...(ownsRecord(deployer) || newestStatus !== 'deployed' ? [] : [keepLive])];
}
