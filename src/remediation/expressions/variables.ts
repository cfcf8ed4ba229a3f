import { SnapshotReader } from '../../analysis/health/read-snapshot.js';
import { KedgeError, refusal } from '../../base/errors.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { setField } from '../../model/manifest/fields.js';
import type { Json, JsonObject } from '../../model/manifest/json.js';
import { formatObject, refOf } from '../../model/manifest/object-ref.js';
import { Masker } from '../../model/masking/masker.js';
import { OptionalReads } from '../../platform/kube/optional-reads.js';
import { LAST_APPLIED } from '../../sources/argocd/synced-objects.js';
import { maskerFor } from '../../sources/helm/revision.js';
import { hasPods } from '../engine/pod-changes.js';
import { TargetReader } from '../engine/target-reader.js';
import { toCel } from './cel-values.js';
import type { Declarations } from './cel.js';

const RELEASE_FIELDS = {
  cluster: 'string',
  namespace: 'string',
  name: 'string',
  revision: 'int',
  status: 'string',
  chart: 'string',
  chartVersion: 'string',
  appVersion: 'string',
};

/** What the expressions of a runbook may read, besides its inputs. */
export const TARGET_VARIABLES: Record<'release' | 'object', Declarations> = {
  release: {
    release: RELEASE_FIELDS,
    findings: 'list<Finding>',
    objects: 'map<string, dyn>',
    manifest: 'map<string, dyn>',
    pods: 'list<dyn>',
  },
  object: { object: 'dyn', pods: 'list<dyn>' },
};

const readers: Record<string, (reader: TargetReader, shownThrough?: Masker) => Promise<unknown>> = {
  release: async (reader) => toCel(await describeRelease(reader)),
  findings: async (reader) => toCel(await readFindings(reader)),
  objects: async (reader, shown) => byName(reader, await readObjects(reader), shown),
  manifest: async (reader, shown) => byName(reader, await reader.recordedObjects(), shown),
  object: async (reader, shown) => (await withoutSecrets(reader, await readObjects(reader), shown))[0] ?? null,
  pods: async (reader, shown) => withoutSecrets(reader, await readPods(reader), shown),
};

/** As a CEL value. Undefined if the name is none of the target's, such as that of a loop's item. */
export async function readVariable(reader: TargetReader, name: string, shownThrough?: Masker): Promise<unknown> {
  const declared = TARGET_VARIABLES[reader.target.object ? 'object' : 'release'];
  return Object.hasOwn(declared, name) ? readers[name]!(reader, shownThrough) : undefined;
}

type Body = Pick<ManifestObject, 'ref' | 'body'>;

/** An Application has no chart here, since it has no record. */
async function describeRelease({ target }: TargetReader): Promise<JsonObject> {
  const { release, declared, name } = target;
  const { number, status } = (release ?? declared)!.newest;
  const chart = release && (await release.revision(release.newest)).chart;
  return {
    cluster: name.cluster,
    namespace: name.namespace,
    name: name.name,
    revision: number,
    status,
    ...(chart && { chart: chart.name, chartVersion: chart.version, appVersion: chart.appVersion }),
  };
}

/** A list with gaps would make "there is no such finding" true by mistake. */
async function readFindings({ scope, config }: TargetReader): Promise<Json> {
  const { explainScope } = await import('../../analysis/explain/explain-scope.js');
  const { findings, unchecked } = await explainScope(scope, { config, now: new Date() });
  if (unchecked[0])
    throw refusal(
      `The runbook decides by the release's findings, and part of the release could not be checked: ${unchecked[0].reason}`,
      'Run explain to see what could be.',
    );
  return findings.map(({ code, severity, subject, summary, outage = false }) => ({
    code,
    severity,
    subject,
    summary,
    outage,
  }));
}

async function readObjects(reader: TargetReader): Promise<Body[]> {
  const refs = reader.target.object ? [reader.target.object] : (await reader.recordedObjects()).map(({ ref }) => ref);
  const isServed = await Promise.all(
    refs.map(({ apiVersion, kind }) => reader.cluster.discovery.resource(apiVersion, kind)),
  );
  const read = await Promise.all(
    refs.filter(({ name }, index) => name && isServed[index]).map((ref) => reader.read(ref)),
  );
  return read.flatMap(({ ref, live }) => (live ? { ref, body: live } : []));
}

/** By name, so that the first is the same when the run is planned again. */
async function readPods(reader: TargetReader): Promise<Body[]> {
  const optional = new OptionalReads();
  const workloads = (await readObjects(reader)).filter(({ ref }) => hasPods(ref));
  const snapshots = await Promise.all(
    workloads.map(({ ref, body }) => new SnapshotReader(reader.cluster, optional, ref.namespace!).snapshot(body)),
  );
  if (snapshots.some(({ pods }) => !pods))
    throw new KedgeError('forbidden', "The runbook decides by the pods, and Kedge's account may not list them.");
  return snapshots
    .flatMap(({ pods }) => pods!.map((body) => ({ ref: refOf(body), body })))
    .sort((a, b) => a.ref.name.localeCompare(b.ref.name));
}

async function byName(reader: TargetReader, objects: readonly Body[], shownThrough?: Masker): Promise<unknown> {
  const values = await withoutSecrets(reader, objects, shownThrough);
  const refs = objects.map(({ ref }) => ref);
  const home = reader.target.name.namespace;
  return Object.fromEntries(refs.map((ref, index) => [formatObject(ref, home, refs), values[index]]));
}

/** Unless they are to be shown, free text stays, so that a runbook decides the same in Slack and in a terminal. */
async function withoutSecrets(
  reader: TargetReader,
  objects: readonly Body[],
  shownThrough?: Masker,
): Promise<unknown[]> {
  const { release } = reader.target;
  const bodies = objects.map(({ body }) => body);
  const masker = new Masker({ readsFreeText: true }).learnObjects(bodies);
  if (release) await maskerFor([await release.revision(release.baseline ?? release.newest)], masker);
  return bodies.map((body) => {
    const whole = [['metadata', 'managedFields'], LAST_APPLIED].reduce(
      (object, path) => setField(object, { path }),
      body,
    );
    const masked = masker.field(whole, []);
    return shownThrough ? toCel(shownThrough.field(masked, [])) : toCel(whole, masked);
  });
}
