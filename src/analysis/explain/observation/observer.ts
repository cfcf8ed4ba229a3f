import { attempt, KedgeError } from '../../../base/errors.js';
import { yieldToEventLoop } from '../../../base/event-loop.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import type { OptionalReads } from '../../../platform/kube/optional-reads.js';
import { ScopeReader } from '../../../platform/kube/scope-reader.js';
import { hasTakenOver } from '../../../sources/helm/deployer.js';
import type { RecordRef } from '../../../sources/helm/record-ref.js';
import type { ReleaseState } from '../../../sources/helm/release-state.js';
import { maskerFor, type ParsedRevision, parseRevision, type Revision } from '../../../sources/helm/revision.js';
import { optionalReadsOf, type Scope } from '../../../sources/releases/scope.js';
import type { AnyScan, ReleaseScan } from '../../drift/scan.js';
import { releasesToScan, scanDeclared, scanRecorded } from '../../drift/scan-scope.js';
import type { AnyObservation, ExplainRequest, Observation, ScopeObservation } from './observation.js';

/** As many as Helm keeps by default. */
const REVISIONS_READ = 10;

/** What was seen of a scope, and the way to read more. Only a diagnosis's `observe` is given one. */
export interface Observer<Seen = ScopeObservation> {
  scope: Seen;
  cluster: Cluster;
  /** One for all diagnoses, so that each object is read once. */
  reader: ScopeReader;
  /** For any read that the last release did not need. */
  optional: OptionalReads;
}

/** Of a scope of which nothing is seen yet. */
export function newObserver(scope: Scope, request: ExplainRequest): Observer<ScopeObservation<never, never>> {
  const { cluster, namespace, single } = scope;
  const recordedReleases = releasesToScan(scope).length;
  const facts = { clusterName: cluster.name, reader: cluster.access, namespace, single, recordedReleases };
  return {
    scope: { ...request, ...facts, observations: [], declared: [], stale: [] },
    cluster,
    reader: new ScopeReader(scope),
    optional: optionalReadsOf([scope]),
  };
}

/** The scope's releases, a batch at a time. A single scope is always one batch, even with no release. */
export async function* observeScope(scope: Scope, request: ExplainRequest): AsyncGenerator<ObservedBatch> {
  if (!scope.single) return yield* observeBatches(scope, request);
  const whole: ObservedBatch = { observations: [], declared: [], stale: [] };
  for await (const { observations, declared, stale } of observeBatches(scope, request)) {
    whole.observations.push(...observations);
    whole.declared.push(...declared);
    whole.stale.push(...stale);
  }
  yield whole;
}

type ObservedBatch = Pick<ScopeObservation, 'observations' | 'declared' | 'stale'>;

async function* observeBatches(scope: Scope, request: ExplainRequest): AsyncGenerator<ObservedBatch> {
  const options = { ignore: request.config.ignore };
  for await (const batch of scanRecorded(scope, options, latestRecords)) {
    const all: Observation[] = [];
    for (const { scan, revisions } of batch) {
      await yieldToEventLoop();
      all.push(await toObservation(scan, revisions, request));
    }
    const stale = all.filter(({ deployer }) => hasTakenOver(deployer));
    yield { observations: all.filter((seen) => !stale.includes(seen)), declared: [], stale };
  }
  for await (const scans of scanDeclared(scope, options))
    yield { observations: [], declared: scans.map((scan) => toDeclaredObservation(scan, request)), stale: [] };
}

/** Adds a release's history to its drift scan. It reads nothing. */
export async function toObservation(
  scan: ReleaseScan,
  revisions: ReadonlyMap<RecordRef, Revision | KedgeError>,
  request: ExplainRequest,
): Promise<Observation> {
  const { release, masker } = scan;
  const history: ParsedRevision[] = [];
  // Having no baseline is for a diagnosis to explain; no read failed.
  const unreadable = release.baseline ? [...scan.unreadable] : [];
  const problems: KedgeError[] = [];
  // Newest first: the baseline is parsed already, and each revision spares parsing most of the next.
  for (const ref of latestRecords(release).reverse()) {
    const parsed = await parseRevision(revisions.get(ref)!, history[0]);
    if (!(parsed instanceof KedgeError)) history.unshift(parsed);
    else if (ref !== release.baseline) problems.unshift(parsed);
  }
  unreadable.push(...problems.map((problem) => ({ object: undefined, problem })));
  await attempt(
    maskerFor(
      history.map(({ revision }) => revision),
      masker,
    ),
  );
  masker.learnObjects(request.candidate?.map(({ body }) => body) ?? []);
  return { ...scan, ...request, unreadable, history };
}

export function toDeclaredObservation(scan: AnyScan, request: ExplainRequest): AnyObservation {
  // That nothing is installed, or that Argo CD cannot render the source, is for a diagnosis to explain.
  return { ...scan, ...request, unreadable: scan.unreadable.filter(({ object }) => object), history: [] };
}

export function latestRecords({ history, baseline }: ReleaseState): RecordRef[] {
  return history.filter((ref, index) => ref === baseline || index >= history.length - REVISIONS_READ);
}
