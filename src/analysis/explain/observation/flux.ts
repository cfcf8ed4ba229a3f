import { remember } from '../../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../../base/errors.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatLink, linkAddress, linkTo } from '../../../model/manifest/link.js';
import type { ReleaseName } from '../../../model/release/marks.js';
import type { ScopeReader } from '../../../platform/kube/scope-reader.js';
import { type FluxLineage, traceLineage } from '../../../sources/flux/deliveries.js';
import { helmReleases, recordOf } from '../../../sources/flux/links.js';
import { ReleaseError } from './diagnosis.js';
import type { ReleaseSummary, ScopeSummary } from './observation.js';
import type { Observer } from './observer.js';

/** A HelmRelease, and all that decides what it deploys. */
export interface FluxRelease extends FluxLineage {
  /** Undefined when its Helm record does not exist, or is out of scope. */
  observation: ReleaseSummary | undefined;
}

export interface FluxObservation {
  releases: FluxRelease[];
  of: Map<ReleaseSummary, FluxRelease>;
  /** HelmReleases that could not be read. */
  problems: KedgeError[];
}

const observed = new WeakMap<Observer<ScopeSummary>, Promise<FluxObservation>>();

/** The HelmReleases that drive the scope's releases and, unless one release was named, those that lie in its scope. */
export function observeFlux(observer: Observer<ScopeSummary>): Promise<FluxObservation> {
  return remember(observed, observer, () => readFlux(observer));
}

/** How one release is delivered, if Flux deploys it and that can be read. */
export async function lineageOf(
  seen: ReleaseSummary,
  observer: Observer<ScopeSummary>,
): Promise<FluxLineage | undefined> {
  const helmRelease = await attempt(helmReleaseOf(seen, observer));
  return helmRelease && !(helmRelease instanceof KedgeError) ? traceLineage(observer.reader, helmRelease) : undefined;
}

interface HelmReleaseListing {
  listing: JsonObject[] | KedgeError;
  /** By the `namespace/name` of the Helm record. */
  byRecord: Map<string, JsonObject>;
}

const listings = new WeakMap<ScopeReader, Promise<HelmReleaseListing>>();

function listHelmReleases(reader: ScopeReader): Promise<HelmReleaseListing> {
  return remember(listings, reader, async () => {
    const listing = await attempt(reader.list(helmReleases));
    const keyOf = (record: ReleaseName | undefined): string => `${record?.namespace}/${record?.name}`;
    const listed = listing instanceof KedgeError ? [] : listing;
    return { listing, byRecord: new Map(listed.map((helmRelease) => [keyOf(recordOf(helmRelease)), helmRelease])) };
  });
}

function isUnlabelled({ deployer }: ReleaseSummary): boolean {
  return deployer.kind === 'flux' && !deployer.helmRelease;
}

async function helmReleaseOf(
  seen: ReleaseSummary,
  { scope, reader }: Observer<ScopeSummary>,
): Promise<JsonObject | undefined> {
  const { deployer, release } = seen;
  const claimant = async (): Promise<JsonObject | undefined> =>
    (await listHelmReleases(reader)).byRecord.get(release.label);
  if (release.reconciler) return release.reconciler.object;
  if (deployer.kind !== 'flux') return scope.single ? undefined : claimant();
  // A HelmRelease on another cluster can deploy to one that has no Flux.
  if (!(await reader.resource(helmReleases))) return undefined;
  const link = deployer.helmRelease && { ...helmReleases, ...deployer.helmRelease };
  const helmRelease = await (link ? reader.get(link) : claimant());
  if (helmRelease) return helmRelease;
  throw new KedgeError(
    'not-found',
    link
      ? `Its objects name ${formatLink(link)}, which does not exist on this cluster.`
      : 'Flux wrote its record, but Kedge found no HelmRelease for it.',
  );
}

async function readFlux(observer: Observer<ScopeSummary>): Promise<FluxObservation> {
  const { scope, reader } = observer;
  const { observations } = scope;
  const problems: KedgeError[] = [];
  const driven = observations.filter(({ deployer }) => deployer.kind === 'flux');

  const listing = !scope.single || driven.some(isUnlabelled) ? (await listHelmReleases(reader)).listing : [];
  // An account that was never meant for Flux may still check the releases that show no sign of it.
  const isBesideThePoint =
    hasCode(listing, 'forbidden') && observations.length + scope.declared.length > 0 && driven.length === 0;
  if (listing instanceof KedgeError && !isBesideThePoint) problems.push(listing);
  const listed = listing instanceof KedgeError ? [] : listing;
  const driving = await Promise.all(observations.map((seen) => attempt(helmReleaseOf(seen, observer))));

  const found = new Map<string, { helmRelease: JsonObject; observation?: ReleaseSummary }>(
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
