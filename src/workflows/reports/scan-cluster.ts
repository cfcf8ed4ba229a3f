import { controllerCodes } from '../../analysis/explain/diagnoses/controllers/index.js';
import { explainScope } from '../../analysis/explain/explain-scope.js';
import { isUnconfirmed } from '../../analysis/explain/observation/workloads.js';
import { unique } from '../../base/collections.js';
import { describeError } from '../../base/errors.js';
import { isInScope, parseScope } from '../../model/finding/report-scope.js';
import { placeOfRelease, type ReleaseIdentity } from '../../model/release/outline.js';
import type { Config } from '../../platform/config/config.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { releasesIn, scopeOf } from '../../sources/releases/scope.js';
import { leftoversOfDeploys, leftoversOfDrift } from './leftovers.js';
import { failedScan, type KnownDrift, type Scan } from './scan.js';

/** The findings of `explain` within a report's scope, and exactly what could not be checked. */
export async function scanCluster(
  cluster: Cluster,
  scope: string,
  config: Config,
  known: KnownDrift = {},
): Promise<Scan> {
  const now = new Date();
  const { namespace } = parseScope(scope);
  const listed = await scopeOf(cluster, { namespace: namespace.includes('*') ? undefined : namespace });
  const unlisted = listed.problems.map(describeError);
  if (unlisted.length > 0 && releasesIn(listed.scope).length === 0)
    return failedScan(cluster.name, scope, unlisted.join(' '));
  const isMeant = (release: ReleaseIdentity): boolean =>
    isInScope(scope, { ...placeOfRelease(release), release: release.name });
  const meant = {
    ...listed.scope,
    releases: listed.scope.releases.filter(isMeant),
    declared: listed.scope.declared.filter(isMeant),
  };
  const explained = await explainScope(meant, { config, now });
  const { findings, unchecked, gaps, workloads, notes } = explained;
  return {
    cluster: cluster.name,
    scope,
    at: now.toISOString(),
    namespaces: cluster.access.namespaces,
    // What may not be listed any more has not been resolved.
    gaps: [...gaps, ...(meant.unlisted.length > 0 ? [{ codes: controllerCodes }] : [])],
    listedOnly: unlisted.length > 0 ? releasesIn(meant).map(({ label }) => label) : undefined,
    unchecked: [...unlisted, ...listed.elsewhere, ...unchecked.map(({ reason }) => reason)],
    unconfirmed: unique(workloads.filter(isUnconfirmed).map(({ release }) => release)),
    notes,
    releases: explained.scope.observations.length + meant.declared.length,
    findings: findings.filter((finding) => isInScope(scope, finding)),
    leftovers: [...leftoversOfDeploys(explained), ...(await leftoversOfDrift(meant, known, explained, config))],
  };
}
