import { attempt, KedgeError } from '../../../base/errors.js';
import { yieldToEventLoop } from '../../../base/event-loop.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import { ScopeReader } from '../../../platform/kube/scope-reader.js';
import { detectDeployer } from '../../../sources/helm/deployer.js';
import type { RecordRef } from '../../../sources/helm/record-ref.js';
import type { ReleaseState } from '../../../sources/helm/release-state.js';
import { maskerFor, type ParsedRevision, type Revision } from '../../../sources/helm/revision.js';
import { loadRevisions } from '../../../sources/helm/revision-store.js';
import type { Scope } from '../../../sources/releases/scope.js';
import { scanDrift } from '../../drift/scan.js';
import type { ExplainRequest, Observation, ScopeObservation } from './observation.js';

/** As many as Helm keeps by default. */
const REVISIONS_READ = 10;

/** What was seen of a scope, and the way to read more. Only a diagnosis's `observe` is given one. */
export interface Observer {
  scope: ScopeObservation;
  cluster: Cluster;
  /** One for all diagnoses, so that each object is read once. */
  reader: ScopeReader;
}

export async function observeScope(scope: Scope, request: ExplainRequest): Promise<Observer> {
  const scans = await scanDrift(scope, { ignore: request.config.ignore });
  const revisions = await loadRevisions(
    scope.cluster,
    scans.flatMap(({ release }) => recordsToRead(release)),
    !scope.namespace,
  );
  const observations: Observation[] = [];
  for (const scan of scans) {
    await yieldToEventLoop();
    const { release, masker } = scan;
    const history: ParsedRevision[] = [];
    // Having no baseline is for a diagnosis to explain; no read failed.
    const unreadable = release.baseline ? [...scan.unreadable] : [];
    for (const ref of recordsToRead(release)) {
      const revision = revisions.get(ref)!;
      const objects =
        revision instanceof KedgeError ? revision : await attempt(revision.objects(history.at(-1)?.objects));
      if (!(objects instanceof KedgeError)) history.push({ revision: revision as Revision, objects });
      else if (ref !== release.baseline) unreadable.push({ object: undefined, problem: objects });
    }
    await attempt(
      maskerFor(
        history.map(({ revision }) => revision),
        masker,
      ),
    );
    masker.learnObjects(request.candidate?.map(({ body }) => body) ?? []);
    observations.push({ ...scan, ...request, unreadable, history, deployer: detectDeployer(release, scan.objects) });
  }
  const { cluster, namespace, single } = scope;
  return {
    scope: { ...request, clusterName: cluster.name, namespace, single, observations },
    cluster,
    reader: new ScopeReader(scope),
  };
}

function recordsToRead({ history, baseline }: ReleaseState): RecordRef[] {
  return history.filter((ref, index) => ref === baseline || index >= history.length - REVISIONS_READ);
}
