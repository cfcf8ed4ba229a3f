import { matchesGlob } from '../../../base/collections.js';
import { attempt, KedgeError } from '../../../base/errors.js';
import { matchesAddress, parseAddress } from '../../../model/release/address.js';
import type { Config } from '../../../platform/config/config.js';
import { type ReleaseExpectation, releaseExpectations } from '../../../platform/config/expectations.js';
import { allowsNamespace } from '../../../platform/kube/access.js';
import { listReleases } from '../../../sources/helm/list-releases.js';
import { proveGeneratedName } from '../../../sources/operator/generated-name.js';
import { perScope, type PlacedConclusion } from '../observation/diagnosis.js';
import type { ReleaseSummary, ScopeSummary } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { UNEXPECTED_VERSION, unexpectedVersionCodes } from '../versions/expected-versions.js';

/** A release that the config expects in this scope, and that is not installed. */
interface Absence {
  expectation: ReleaseExpectation;
  /** Set when it was uninstalled with its history kept. */
  lastRevision: number | undefined;
}

export const absentRelease = perScope<(Absence | KedgeError)[]>({
  codes: unexpectedVersionCodes,
  async observe(observer) {
    const results = await Promise.all(
      releaseExpectations(observer.scope.config).map((expectation) => attempt(findAbsence(expectation, observer))),
    );
    return results.filter((result) => result !== undefined);
  },
  diagnose: ({ config }, absences) =>
    absences.map((each) => (each instanceof KedgeError ? each : conclude(each, config))),
});

async function findAbsence(
  expectation: ReleaseExpectation,
  { scope, cluster, reader }: Observer<ScopeSummary>,
): Promise<Absence | undefined> {
  const { release } = expectation;
  const { cluster: pattern = '*', namespace, name } = parseAddress(release);
  const isCovered =
    !scope.single &&
    matchesGlob(pattern, cluster.name) &&
    (scope.namespace ?? namespace) === namespace &&
    (namespace === undefined || allowsNamespace(cluster.access, namespace));
  // A wildcard asks something of the releases that there are, and not that there be one.
  if (!isCovered || `${namespace}/${name}`.includes('*')) return undefined;

  const isNamed = (seen: ReleaseSummary, as: string): boolean =>
    matchesAddress(release, { ...seen.release, cluster: cluster.name, name: as });
  for (const seen of scope.observations) {
    const { deployer } = seen;
    if (isNamed(seen, seen.release.name)) return undefined;
    const mayBeOwners = deployer.kind === 'operator' && isNamed(seen, deployer.owner.name);
    if (mayBeOwners && (await proveGeneratedName(reader, seen.release.name, deployer))) return undefined;
  }

  // The scope may lack a release that could not be listed, or that a report's pattern left out.
  const { releases, problems } = await listReleases(cluster, namespace, name);
  if (problems[0]) throw new KedgeError(problems[0].code, `${release}: ${problems[0].message}`, problems[0]);
  if (releases.some(({ isUninstalled }) => !isUninstalled)) return undefined;
  return { expectation, lastRevision: releases[0]?.newest.number };
}

function conclude({ expectation: { release, chartVersion }, lastRevision }: Absence, config: Config): PlacedConclusion {
  const { cluster, namespace, name } = parseAddress(release);
  const mayRunElsewhere = cluster === undefined && Object.keys(config.clusters).length > 1;
  return {
    about: { namespace: namespace ?? null },
    code: UNEXPECTED_VERSION,
    severity: mayRunElsewhere ? 'info' : 'warning',
    subject: `release ${name}`,
    summary: `Release ${name} is expected at ${chartVersion}, but is not installed.`,
    cause:
      lastRevision === undefined
        ? `There is no Helm record of that name ${namespace ? `in namespace ${namespace}` : 'in any namespace that was searched'}.`
        : `It was uninstalled; its last revision is ${lastRevision}.`,
    evidence: [`Kedge's config expects ${release} at ${chartVersion}.`],
    advice: mayRunElsewhere
      ? 'If it is meant for another cluster, name that cluster in the expect entry.'
      : 'Install it, or correct the expect entry. If an operator deploys it without a Helm record, expect its resource instead, with object, field and equals.',
  };
}
