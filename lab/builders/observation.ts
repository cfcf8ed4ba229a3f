import type { z } from 'zod';
import { failedWritesOf } from '../../src/analysis/drift/failed-writes.js';
import { judgeRelease, noBaseline } from '../../src/analysis/drift/scan.js';
import { type Attempt, judgeAttempt, revisionsOfAttempt } from '../../src/analysis/explain/failures/attempt.js';
import type { Observation, ScopeObservation } from '../../src/analysis/explain/observation/observation.js';
import { toObservation } from '../../src/analysis/explain/observation/observer.js';
import { KedgeError } from '../../src/base/errors.js';
import { type ManifestObject, parseManifest } from '../../src/model/manifest/documents.js';
import type { JsonObject } from '../../src/model/manifest/json.js';
import { identityOf, refOf } from '../../src/model/manifest/object-ref.js';
import type { ReleaseName } from '../../src/model/release/marks.js';
import type { Config } from '../../src/platform/config/config.js';
import { configSchema } from '../../src/platform/config/schema.js';
import { fullAccess } from '../../src/platform/kube/access.js';
import type { LiveObject } from '../../src/sources/helm/live-objects.js';
import type { RecordRef } from '../../src/sources/helm/record-ref.js';
import { toReleaseState } from '../../src/sources/helm/release-state.js';
import { type ParsedRevision, parseRevision } from '../../src/sources/helm/revision.js';
import { buildLive, type Edit, toLiveObject } from './live-object.js';
import { buildRevisions, manifestOf, type RevisionSpec } from './revision.js';

/** A release and its live objects. Only `revisions` is required. */
export interface ObservationSpec {
  revisions: RevisionSpec[];
  /** Default: prod, shop and web. */
  cluster?: string;
  namespace?: string;
  name?: string;
  /** What Helm has written to the cluster. Default: the objects of the revision that the next upgrade starts from. */
  applied?: JsonObject[];
  /** What others have changed since. */
  edits?: Edit[];
  /** By `Kind/name`, what else the read gave, such as a `problem` or `unserved`. */
  reads?: Record<string, Partial<LiveObject>>;
  /** `Kind/name` of an autoscaler that allows any number of replicas. */
  autoscaler?: string;
  /** As in the config file. */
  config?: Omit<z.input<typeof configSchema>, 'version'>;
  /** From `--error`. */
  pastedError?: string;
  /** From `--against`. */
  candidate?: JsonObject[];
}

const NOW = new Date('2026-03-02T08:00:00Z');

/** An observation without a cluster. Its drift, history, deployer and masker come from the product's own code. */
export async function buildObservation(spec: ObservationSpec): Promise<Observation> {
  const { cluster = 'prod', namespace = 'shop', name = 'web', pastedError, candidate } = spec;
  const revisions = new Map(buildRevisions({ namespace, name }, spec.revisions).map((each) => [each.ref, each]));
  const release = toReleaseState(cluster, [...revisions.keys()] as [RecordRef, ...RecordRef[]]);
  const baseline = await parseRevision(release.baseline ? revisions.get(release.baseline)! : noBaseline(release));
  const objects = baseline instanceof KedgeError ? [] : readObjects(spec, release, baseline.objects, baseline);
  const config = buildConfig(spec.config);
  const reads = {
    autoscalers: { allowing: async () => spec.autoscaler },
    failedWrites: failedWritesOf(release, async (ref) => revisions.get(ref)!),
  };
  const scan = await judgeRelease(release, baseline, objects, reads, { ...config, reader: fullAccess });
  const rendered = candidate && parseManifest(manifestOf(candidate), 'The candidate');
  return toObservation(scan, revisions, { config, pastedError, candidate: rendered, now: NOW });
}

/** For a release whose newest revision is failed or pending: that too, held against the live objects. */
export async function buildAttempt(spec: ObservationSpec): Promise<{ seen: Observation; attempt: Attempt }> {
  const seen = await buildObservation(spec);
  const { good, failed } = revisionsOfAttempt(seen)!;
  const recorded = [...(good?.objects ?? []), ...failed.objects];
  const distinct = new Map(recorded.map((object) => [identityOf(object.ref), object]));
  return { seen, attempt: judgeAttempt(seen, readObjects(spec, seen.release, [...distinct.values()], good)) };
}

/** These releases as one scope: by default every namespace of their cluster. */
export function buildScope(observations: Observation[], facts: Partial<ScopeObservation> = {}): ScopeObservation {
  const { config = buildConfig(), release } = observations[0] ?? {};
  const clusterName = release?.clusterName ?? 'prod';
  return {
    config,
    now: NOW,
    clusterName,
    reader: fullAccess,
    namespace: undefined,
    single: false,
    recordedReleases: observations.length,
    observations,
    declared: [],
    stale: [],
    ...facts,
  };
}

export function buildConfig(settings: ObservationSpec['config'] = {}): Config {
  return { path: undefined, ...configSchema.parse({ version: 1, ...settings }) };
}

function readObjects(
  spec: ObservationSpec,
  release: ReleaseName,
  recorded: readonly ManifestObject[],
  deployed: ParsedRevision | undefined,
): LiveObject[] {
  const applied = spec.applied ?? deployed?.objects.map(({ body }) => body) ?? [];
  const method = spec.revisions.at(-1)?.applyMethod ?? 'csa';
  return recorded.map((object) => {
    const body = applied.find((each) => identityOf(refOf(each)) === identityOf(object.ref));
    const live = body && buildLive(body, release, method, spec.edits);
    return {
      ...toLiveObject(object, live, release.namespace),
      ...spec.reads?.[`${object.ref.kind}/${object.ref.name}`],
    };
  });
}
