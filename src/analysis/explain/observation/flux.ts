import { remember } from '../../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../../base/errors.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatLink, linkAddress, linkTo } from '../../../model/manifest/link.js';
import type { ReleaseName } from '../../../model/release/marks.js';
import { type FluxLineage, traceLineage } from '../../../sources/flux/deliveries.js';
import { helmReleases, recordOf } from '../../../sources/flux/links.js';
import { ReleaseError } from './diagnosis.js';
import type { Observation } from './observation.js';
import type { Observer } from './observer.js';

/** A HelmRelease, and all that decides what it deploys. */
export interface FluxRelease extends FluxLineage {
  /** Undefined when its Helm record does not exist, or is out of scope. */
  observation: Observation | undefined;
}

export interface FluxObservation {
  releases: FluxRelease[];
  of: Map<Observation, FluxRelease>;
  /** HelmReleases that could not be read. */
  problems: KedgeError[];
}

const observed = new WeakMap<Observer, Promise<FluxObservation>>();

/** The HelmReleases that drive the scope's releases and, unless one release was named, those that lie in its scope. */
export function observeFlux(observer: Observer): Promise<FluxObservation> {
  return remember(observed, observer, () => readFlux(observer));
}

async function readFlux({ scope, reader }: Observer): Promise<FluxObservation> {
  const { observations } = scope;
  const problems: KedgeError[] = [];
  const driven = observations.filter(({ deployer }) => deployer.kind === 'flux');
  const isUnlabelled = ({ deployer }: Observation): boolean => deployer.kind === 'flux' && !deployer.helmRelease;

  const listing = !scope.single || driven.some(isUnlabelled) ? await attempt(reader.list(helmReleases)) : [];
  // An account that was never meant for Flux may still check the releases that show no sign of it.
  const isBesideThePoint =
    hasCode(listing, 'forbidden') && observations.length + scope.declared.length > 0 && driven.length === 0;
  if (listing instanceof KedgeError && !isBesideThePoint) problems.push(listing);
  const listed = listing instanceof KedgeError ? [] : listing;
  const keyOf = (record: ReleaseName | undefined): string => `${record?.namespace}/${record?.name}`;
  const byRecord = new Map(listed.map((helmRelease) => [keyOf(recordOf(helmRelease)), helmRelease]));

  const helmReleaseOf = async (observation: Observation): Promise<JsonObject | undefined> => {
    const { deployer, release } = observation;
    if (release.reconciler) return release.reconciler.object;
    if (deployer.kind !== 'flux') return byRecord.get(release.label);
    // A HelmRelease on another cluster can deploy to one that has no Flux.
    if (!(await reader.resource(helmReleases))) return undefined;
    const link = deployer.helmRelease && { ...helmReleases, ...deployer.helmRelease };
    const helmRelease = link ? await reader.get(link) : byRecord.get(release.label);
    if (helmRelease) return helmRelease;
    throw new KedgeError(
      'not-found',
      link
        ? `Its objects name ${formatLink(link)}, which does not exist on this cluster.`
        : 'Flux wrote its record, but no HelmRelease in scope claims it.',
    );
  };
  const driving = await Promise.all(observations.map((observation) => attempt(helmReleaseOf(observation))));

  const found = new Map<string, { helmRelease: JsonObject; observation?: Observation }>(
    scope.single ? [] : listed.map((helmRelease) => [linkAddress(linkTo(helmRelease)), { helmRelease }]),
  );
  for (const [index, helmRelease] of driving.entries()) {
    const observation = observations[index]!;
    if (helmRelease instanceof KedgeError) {
      const { code, message, hint } = helmRelease;
      problems.push(new ReleaseError(observation.release, code, `its source is unknown. ${message}`, hint));
    } else if (helmRelease) found.set(linkAddress(linkTo(helmRelease)), { helmRelease, observation });
  }
  const releases = await Promise.all(
    [...found.values()].map(async ({ helmRelease, observation }) => ({
      ...(await traceLineage(reader, helmRelease)),
      observation,
    })),
  );
  const of = new Map(releases.flatMap((each) => (each.observation ? [[each.observation, each] as const] : [])));
  return { releases, of, problems };
}
