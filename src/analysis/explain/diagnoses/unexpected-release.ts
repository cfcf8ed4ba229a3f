import { matchesGlob } from '../../../base/collections.js';
import { attempt, KedgeError } from '../../../base/errors.js';
import { formatTime, listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { matchesAddress, parseAddress } from '../../../model/release/address.js';
import { admits } from '../../../model/release/versions.js';
import { type ReleaseExpectation, releaseExpectations } from '../../../platform/config/expectations.js';
import { allowsNamespace } from '../../../platform/kube/access.js';
import { listReleases } from '../../../sources/helm/list-releases.js';
import type { Revision } from '../../../sources/helm/revision.js';
import { proveGeneratedName } from '../../../sources/operator/generated-name.js';
import { isRollback, lastVersionChange } from '../history/chart-history.js';
import { describeWhen } from '../history/steps.js';
import { perRelease, perScope, type PlacedConclusion } from '../observation/diagnosis.js';
import { readerOf } from '../observation/flux.js';
import type { Observation, Survey } from '../observation/observe.js';
import { code, codes, versionsExpectedOf } from '../versions/expected-versions.js';
import { fixRelease, versionHolder } from '../versions/pin-remedies.js';

export const unexpectedRelease = perRelease<{ unmet: string[]; holder?: JsonObject }>({
  codes,
  async observe(seen, survey) {
    const running = seen.baseline?.chart.version;
    if (running === undefined) return { unmet: [] };
    const unmet = (await versionsExpectedOf(seen, survey)).filter((constraint) => !admits(constraint, running));
    return { unmet, holder: unmet.length > 0 ? await versionHolder(seen, survey) : undefined };
  },
  diagnose(seen, { unmet, holder }): Conclusion[] {
    const [wanted] = unmet;
    if (wanted === undefined) return [];
    const { chart, number, deployedAt } = seen.baseline!;
    const attempted = seen.history.findLast(
      ({ revision }) => revision.number > number && admits(wanted, revision.chart.version),
    )?.revision;
    return [
      {
        code,
        severity: 'critical',
        subject: 'chart version',
        summary: `${seen.release.name} runs chart ${chart.name} ${chart.version}, not the expected ${listOf(unmet)}.`,
        cause: whyUnexpected(seen, attempted),
        evidence: [
          `Revision ${number}, of ${formatTime(deployedAt)}, has ${chart.version}.`,
          `Kedge's config expects ${listOf(unmet)}.`,
        ],
        ...(attempted ? { advice: `Settle revision ${attempted.number} first.` } : fixRelease(seen, holder, wanted)),
      },
    ];
  },
});

function whyUnexpected(seen: Observation, attempted: Revision | undefined): string {
  const { chart } = seen.baseline!;
  const change = lastVersionChange(seen);
  if (attempted)
    return `Revision ${attempted.number} was to deploy ${attempted.chart.version}, but is ${attempted.status}.`;
  if (change)
    return `The chart went from ${change.before.revision.chart.version} to ${chart.version} ${describeWhen(change)}, by ${isRollback(change.after.revision) ? 'a rollback' : 'an upgrade'}. The record does not say why.`;
  return 'No earlier revision that was read had another version. Either the deploy is yet to come, or the expectation is out of date.';
}

export const absentRelease = perScope({
  codes,
  async observe(survey) {
    const results = await Promise.all(
      releaseExpectations(survey.config).map((expectation) => attempt(findAbsence(expectation, survey))),
    );
    return results.filter((result) => result !== undefined);
  },
  diagnose: (_survey, results) => results,
});

async function findAbsence(
  { release, chartVersion }: ReleaseExpectation,
  survey: Survey,
): Promise<PlacedConclusion | undefined> {
  const { scope, config } = survey;
  const { cluster, namespace, name } = parseAddress(release);
  const isCovered =
    !scope.single &&
    matchesGlob(cluster ?? '*', scope.cluster.name) &&
    (scope.namespace ?? namespace) === namespace &&
    (namespace === undefined || allowsNamespace(scope.cluster.access, namespace));
  // A wildcard asks something of the releases that there are, and not that there be one.
  if (!isCovered || `${namespace}/${name}`.includes('*')) return undefined;

  const isNamed = (seen: Observation, as: string): boolean =>
    matchesAddress(release, { cluster: scope.cluster.name, namespace: seen.release.namespace, name: as });
  for (const seen of survey.observations) {
    const { deployer } = seen;
    if (isNamed(seen, seen.release.name)) return undefined;
    const mayBeOwners = deployer.kind === 'operator' && isNamed(seen, deployer.owner.name);
    if (mayBeOwners && (await proveGeneratedName(readerOf(survey), seen.release.name, deployer))) return undefined;
  }
  // The scope may lack a release that could not be listed, or that a report's pattern left out.
  const { releases, problems } = await listReleases(scope.cluster, namespace, name);
  if (problems[0]) throw new KedgeError(problems[0].code, `${release}: ${problems[0].message}`, problems[0]);
  if (releases.some(({ isUninstalled }) => !isUninstalled)) return undefined;

  const mayRunElsewhere = cluster === undefined && Object.keys(config.clusters).length > 1;
  return {
    about: { namespace: namespace ?? null },
    code,
    severity: mayRunElsewhere ? 'info' : 'warning',
    subject: `release ${name}`,
    summary: `Release ${name} is expected at ${chartVersion}, but is not installed.`,
    cause: releases[0]
      ? `It was uninstalled; its last revision is ${releases[0].newest.number}.`
      : `There is no Helm record of that name ${namespace ? `in namespace ${namespace}` : 'in any namespace that was searched'}.`,
    evidence: [`Kedge's config expects ${release} at ${chartVersion}.`],
    advice: mayRunElsewhere
      ? 'If it is meant for another cluster, name that cluster in the expect entry.'
      : 'Install it, or correct the expect entry. If an operator deploys it without a Helm record, expect its resource instead, with object, field and equals.',
  };
}
