import { explainScope } from '../../analysis/explain/explain-scope.js';
import { isUnconfirmed } from '../../analysis/explain/observation/workloads.js';
import { unique } from '../../base/collections.js';
import { describeError } from '../../base/errors.js';
import { isInScope, parseScope } from '../../model/finding/report-scope.js';
import type { Config } from '../../platform/config/config.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { scopeOf } from '../../sources/releases/scope.js';
import { failedScan, type Scan } from './scan.js';

/** The findings of `explain` within a report's scope, and exactly what could not be checked. */
export async function scanCluster(cluster: Cluster, scope: string, config: Config): Promise<Scan> {
  const now = new Date();
  const { namespace } = parseScope(scope);
  const listed = await scopeOf(cluster, { namespace: namespace.includes('*') ? undefined : namespace });
  const unlisted = listed.problems.map(describeError);
  if (unlisted.length > 0 && listed.scope.releases.length === 0)
    return failedScan(cluster.name, scope, unlisted.join(' '));
  const releases = listed.scope.releases.filter(({ namespace, name }) =>
    isInScope(scope, { cluster: cluster.name, namespace, release: name }),
  );
  const explained = await explainScope({ ...listed.scope, releases }, { config, now });
  const { findings, unchecked, gaps, workloads, notes } = explained;
  return {
    cluster: cluster.name,
    scope,
    at: now.toISOString(),
    namespaces: cluster.access.namespaces,
    gaps,
    listedOnly: unlisted.length > 0 ? releases.map(({ label }) => label) : undefined,
    unchecked: [...unlisted, ...unchecked.map(({ reason }) => reason)],
    unconfirmed: unique(workloads.filter(isUnconfirmed).map(({ release }) => release)),
    notes,
    releases: explained.scope.observations.length,
    findings: findings.filter((finding) => isInScope(scope, finding)),
  };
}
