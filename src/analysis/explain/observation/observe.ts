import { attempt, KedgeError } from '../../../base/errors.js';
import { yieldToEventLoop } from '../../../base/event-loop.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import type { Config } from '../../../platform/config/config.js';
import { type Deployer, detectDeployer } from '../../../sources/helm/deployer.js';
import type { RecordRef } from '../../../sources/helm/record-ref.js';
import type { Release } from '../../../sources/helm/release.js';
import { maskerFor, type ParsedRevision, type Revision } from '../../../sources/helm/revision.js';
import { loadRevisions } from '../../../sources/helm/revision-store.js';
import type { Scope } from '../../../sources/releases/scope.js';
import { type ReleaseScan, scanDrift } from '../../drift/scan.js';

/** As many as Helm keeps by default. */
const REVISIONS_READ = 10;

/** What the person brought to the question. */
export interface ExplainRequest {
  config: Config;
  /** From `--error`. Not masked. */
  pastedError?: string;
  /** From `--against`, without its hooks. */
  candidate?: ManifestObject[];
  now: Date;
}

/** One release as the cluster shows it. `objects`, `drift` and `baseline` are those of its drift scan. */
export interface Observation extends ReleaseScan, ExplainRequest {
  /** The latest revisions that could be read, and the baseline. Oldest first. */
  history: ParsedRevision[];
  deployer: Deployer;
}

/** All that was seen of one scope. */
export interface Survey extends ExplainRequest {
  scope: Scope;
  observations: Observation[];
}

export async function surveyScope(scope: Scope, request: ExplainRequest): Promise<Survey> {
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
  return { ...request, scope, observations };
}

function recordsToRead({ history, baseline }: Release): RecordRef[] {
  return history.filter((ref, index) => ref === baseline || index >= history.length - REVISIONS_READ);
}
