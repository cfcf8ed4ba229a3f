import { commandLine, formatTime, listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { expectedVersions } from '../../../platform/config/expectations.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import { changedChartDefaults, chartDifferences } from '../../../sources/values/chart-changes.js';
import { revisionsAtThisVersion } from '../history/chart-history.js';
import { perRelease } from '../observation/diagnosis.js';

export const chartChangedInPlace = perRelease({
  codes: { 'chart-changed-in-place': 'The stored chart differs from what was first deployed under the same version.' },
  diagnose(seen): Conclusion[] {
    const { config, release, deployer } = seen;
    const revisions = revisionsAtThisVersion(seen).map(({ revision }) => revision);
    const [first, current] = [revisions[0], revisions.at(-1)];
    if (!first || !current || first === current) return [];
    // Held against the first, so that going back to it ends the finding.
    const differences = chartDifferences(first, current);
    if (differences.length === 0) return [];

    const { name, version } = current.chart;
    const since = revisions[revisions.findLastIndex((each) => chartDifferences(each, current).length > 0) + 1]!;
    const defaults = changedChartDefaults(first, current);
    // A chart that lives beside its application is often deployed without ever getting a new version.
    const isReliedOn = ownsRecord(deployer) || expectedVersions(config, release.clusterName, release).length > 0;
    const diff = commandLine(['diff', release.label, first.number, current.number]);
    return [
      {
        code: 'chart-changed-in-place',
        severity: isReliedOn ? 'warning' : 'info',
        subject: 'chart',
        state: `${version} in revision ${since.number}`,
        summary: `Chart ${name} ${version} has changed since revision ${first.number} deployed it, but its version is the same. So the version does not tell you what is running.`,
        cause: `Its content changed in revision ${since.number}, of ${formatTime(since.deployedAt)}. Either its source follows a branch or a tag that moves, or the same version was published again.`,
        evidence: [
          `Revisions ${first.number} and ${current.number} differ in ${listOf(differences)}.`,
          ...(defaults.length > 0 ? [`Default values that differ: ${listOf(defaults.map(formatPath))}.`] : []),
          ...(first.manifest === current.manifest ? ['They rendered the same manifest.'] : []),
        ],
        advice:
          (deployer.kind === 'flux'
            ? 'Pin its source to a tag. Flux deploys a changed chart of the same version from Git only if reconcileStrategy is Revision. '
            : '') + `Give each change of the chart a new version. To see what this change did: kedge ${diff}`,
      },
    ];
  },
});
