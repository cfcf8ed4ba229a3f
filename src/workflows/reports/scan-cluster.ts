import { diagnoses } from '../../analysis/explain/diagnoses/index.js';
import { explainScope } from '../../analysis/explain/explain-scope.js';
import type { Diagnosis } from '../../analysis/explain/observation/diagnosis.js';
import { describeError, KedgeError } from '../../base/errors.js';
import { isInScope, parseScope } from '../../model/finding/report-scope.js';
import type { Config } from '../../platform/config/config.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { scopeOf } from '../../sources/releases/scope.js';
import { failedScan, type Gap, type Scan } from './scan.js';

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
  const labels = new Set(releases.map(({ label }) => label));

  // A diagnosis that fails leaves a gap for its own codes: in the release that its error names, or else everywhere.
  const gaps: Gap[] = [];
  const watched = diagnoses.map((diagnosis): Diagnosis => ({
    ...diagnosis,
    async run(survey) {
      const results = await diagnosis.run(survey);
      for (const { message } of results.filter((result) => result instanceof KedgeError)) {
        const [named = ''] = message.split(': ', 1);
        gaps.push({ release: labels.has(named) ? named : undefined, codes: Object.keys(diagnosis.codes) });
      }
      return results;
    },
  }));
  const { findings, unchecked, survey } = await explainScope({ ...listed.scope, releases }, { config, now }, watched);
  for (const { release, unreadable, baseline, objects } of survey.observations) {
    // An API that is no longer served, like a missing baseline, hides only drift.
    const isUnserved = (ref: unknown): boolean => objects.some((object) => object.unserved && object.ref === ref);
    if (unreadable.some(({ object }) => !isUnserved(object))) gaps.push({ release: release.label });
    else if (!baseline || unreadable.length > 0) gaps.push({ release: release.label, codes: ['live-drift'] });
  }
  return {
    cluster: cluster.name,
    scope,
    at: now.toISOString(),
    namespaces: cluster.access.namespaces,
    gaps,
    listedOnly: unlisted.length > 0 ? [...labels] : undefined,
    unchecked: [...unlisted, ...unchecked.map(({ reason }) => reason)],
    releases: survey.observations.length,
    findings: findings.filter((finding) => isInScope(scope, finding)),
  };
}
