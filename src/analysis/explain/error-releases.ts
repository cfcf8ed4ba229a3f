import { attempt, KedgeError } from '../../base/errors.js';
import { type HelmError, objectOf } from '../../sources/helm/helm-error.js';
import { isPending } from '../../sources/helm/record-ref.js';
import { isRecordedIn } from '../../sources/helm/recorded-error.js';
import type { Release } from '../../sources/helm/release.js';
import type { Revision } from '../../sources/helm/revision.js';
import { scanRevisions } from '../../sources/helm/scan-revisions.js';
import { releaseNamedIn, stateErrorOf } from '../../sources/helm/state-errors.js';
import type { Scope } from '../../sources/releases/scope.js';
import { isReportedBy } from './controllers/reported-errors.js';
import { isNamed } from './failures/failure-causes.js';

export interface Narrowed {
  scope: Scope;
  /** Records that could not be searched. */
  problems: KedgeError[];
}

/** Keeps the releases that the errors are about: those that recorded them, or else all that they could mean. */
export async function narrowToErrors(scope: Scope, errors: readonly HelmError[]): Promise<Narrowed> {
  const names = errors.flatMap((error) => releaseNamedIn(error) ?? []);
  const isOfName = errors.some((error) => stateErrorOf(error) === 'name-in-use');
  const candidates = scope.releases.filter((release) =>
    names.length > 0 ? names.includes(release.name) : isOfName || !release.isUninstalled,
  );
  const recordsOf = ({ baseline, newest }: Release): Release['history'] =>
    baseline && baseline !== newest ? [newest, baseline] : [newest];
  const [recorded, possible, problems]: [Release[], Release[], KedgeError[]] = [[], [], []];
  const loading = scanRevisions(scope.cluster, candidates, { recordsOf, clusterWide: !scope.namespace });
  for await (const { release, revisions: loaded } of loading) {
    const records = [...loaded.values()];
    problems.push(...records.filter((record) => record instanceof KedgeError));
    const revisions = records.filter((record): record is Revision => !(record instanceof KedgeError));
    const [newest] = revisions;
    if (newest?.status === 'failed' && errors.some((error) => isRecordedIn(newest, error))) recorded.push(release);
    const fits = await attempt(couldMean(errors, release, revisions));
    if (fits instanceof KedgeError) problems.push(fits);
    else if (fits || names.length > 0) possible.push(release);
  }
  // Of several releases of one name, Helm says this only of those without a deployed revision.
  const undeployed = errors.some((error) => stateErrorOf(error) === 'no-deployed-releases')
    ? possible.filter((release) => !hasDeployed(release))
    : [];
  const releases = [recorded, undeployed].find((some) => some.length > 0) ?? possible;
  // A scan leaves out what is uninstalled, unless it is the one release in question.
  const single = releases.length === 1 && releases[0]!.isUninstalled;
  const declared = scope.declared.filter(
    (release) => names.includes(release.name) || errors.some((error) => isReportedBy(release, error)),
  );
  return { scope: { ...scope, releases, declared, single }, problems: releases.length > 0 ? [] : problems };
}

function hasDeployed({ history }: Release): boolean {
  return history.some(({ status }) => status === 'deployed');
}

async function couldMean(errors: readonly HelmError[], release: Release, revisions: Revision[]): Promise<boolean> {
  for (const error of errors) {
    if (error.type === 'operation-in-progress' && isPending(release.newest.status)) return true;

    if (stateErrorOf(error) === 'name-in-use' && !hasDeployed(release)) return true;
    // A template's path begins with the name of its chart.
    const chart = /([\w.-]+)\/(?:charts\/[\w.-]+\/)*templates\//.exec(error.text)?.[1];
    if (chart && revisions.some((revision) => revision.chart.name === chart)) return true;
    const object = objectOf(error);
    const word = object?.name ?? (error.type === 'no-matches' ? error.apiVersion : undefined);
    // Searching the text first spares parsing every manifest in the cluster.
    for (const revision of revisions.filter(({ manifest }) => word && manifest.includes(word))) {
      const listed = (await revision.objects()).some(
        ({ ref }) =>
          (!object || isNamed(ref, object, release.namespace)) &&
          (error.type !== 'no-matches' || (ref.kind === error.kind && ref.apiVersion === error.apiVersion)),
      );
      if (listed) return true;
    }
  }
  return false;
}
