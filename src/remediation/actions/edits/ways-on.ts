import { lastGood } from '../../../analysis/drift/transition.js';
import type { Remedy } from '../../../model/finding/finding.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import { hooksFor, unfinishedHooks } from '../../../sources/helm/hooks.js';
import type { Planner } from '../../engine/plan/planner.js';

// The runbooks that settle a revision which is failed once this plan has run. Each is left out where it would refuse.

export async function finishRemedy(planner: Planner): Promise<Remedy[]> {
  const newest = await planner.revision(planner.release.newest.number);
  if (ownsRecord(planner.deployer!) || unfinishedHooks(newest).length > 0) return [];
  return [{ runbook: 'finish-upgrade', inputs: {}, label: `Finish revision ${newest.number}` }];
}

export async function rollbackRemedy(planner: Planner): Promise<Remedy[]> {
  const to = lastGood(planner.release)?.number;
  if (!to || ownsRecord(planner.deployer!) || hooksFor(await planner.revision(to), 'rollback').length > 0) return [];
  return [{ runbook: 'rollback', inputs: { to }, label: `Roll back to revision ${to}` }];
}
