import { attempt, KedgeError } from '../../../base/errors.js';
import { yieldToEventLoop } from '../../../base/event-loop.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import type { OptionalReads } from '../../../platform/kube/optional-reads.js';
import { ScopeReader } from '../../../platform/kube/scope-reader.js';
import { hasTakenOver } from '../../../sources/helm/deployer.js';
import type { RecordRef } from '../../../sources/helm/record-ref.js';
import type { ReleaseState } from '../../../sources/helm/release-state.js';
import { maskerFor, type ParsedRevision, parseRevision, type Revision } from '../../../sources/helm/revision.js';
import { loadRevisions } from '../../../sources/helm/revision-store.js';
import { optionalReadsOf, type Scope } from '../../../sources/releases/scope.js';
import { type AnyScan, type ReleaseScan, scanDeclared, scanDrift } from '../../drift/scan.js';
import type { AnyObservation, ExplainRequest, Observation, ScopeObservation } from './observation.js';

/** As many as Helm keeps by default. */
const REVISIONS_READ = 10;

/** What was seen of a scope, and the way to read more. Only a diagnosis's `observe` is given one. */
export interface Observer {
  scope: ScopeObservation;
  cluster: Cluster;
  /** One for all diagnoses, so that each object is read once. */
  reader: ScopeReader;
  /** For any read that the last release did not need. */
  optional: OptionalReads;
}

export async function observeScope(scope: Scope, request: ExplainRequest): Promise<Observer> {
  const options = { ignore: request.config.ignore };
  const [scans, declared] = await Promise.all([scanDrift(scope, options), scanDeclared(scope, options)]);
  const revisions = await loadRevisions(
    scope.cluster,
    scans.flatMap(({ release }) => recordsToRead(release)),
    !scope.namespace,
  );
  const observations: Observation[] = [];
  for (const scan of scans) {
    await yieldToEventLoop();
    observations.push(await toObservation(scan, revisions, request));
  }
  const { cluster, namespace, single } = scope;
  return {
    scope: {
      ...request,
      clusterName: cluster.name,
      reader: cluster.access,
      namespace,
      single,
      observations: observations.filter(({ deployer }) => !hasTakenOver(deployer)),
      declared: declared.map((scan) => toDeclaredObservation(scan, request)),
      stale: observations.filter(({ deployer }) => hasTakenOver(deployer)),
    },
    cluster,
    reader: new ScopeReader(scope),
    optional: optionalReadsOf([scope]),
  };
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
  for (const ref of recordsToRead(release)) {
    const parsed = await parseRevision(revisions.get(ref)!, history.at(-1));
    if (!(parsed instanceof KedgeError)) history.push(parsed);
    else if (ref !== release.baseline) unreadable.push({ object: undefined, problem: parsed });
  }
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

function recordsToRead({ history, baseline }: ReleaseState): RecordRef[] {
  return history.filter((ref, index) => ref === baseline || index >= history.length - REVISIONS_READ);
}
