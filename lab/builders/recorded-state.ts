import { judgeDeclared, judgeRelease } from '../../src/analysis/drift/scan.js';
import type { AnyObservation, Observation } from '../../src/analysis/explain/observation/observation.js';
import { toDeclaredObservation, toObservation } from '../../src/analysis/explain/observation/observer.js';
import type { ManifestObject } from '../../src/model/manifest/documents.js';
import { parsePath } from '../../src/model/manifest/field-path.js';
import { setField } from '../../src/model/manifest/fields.js';
import type { Json, JsonObject } from '../../src/model/manifest/json.js';
import { refOf } from '../../src/model/manifest/object-ref.js';
import { fullAccess } from '../../src/platform/kube/access.js';
import { trackedResources } from '../../src/sources/argocd/application.js';
import { nameOnly, withSyncedBody } from '../../src/sources/argocd/synced-objects.js';
import { fluxReconciler } from '../../src/sources/flux/helm-release.js';
import type { LiveObject } from '../../src/sources/helm/live-objects.js';
import { recordBytes } from '../../src/sources/helm/record-codec.js';
import { type RecordRef, toRecordRef } from '../../src/sources/helm/record-ref.js';
import { toReleaseState } from '../../src/sources/helm/release-state.js';
import { parseRevision, Revision } from '../../src/sources/helm/revision.js';
import { declaredBy } from '../../src/sources/releases/reconcilers.js';
import { readState } from '../gitops/states.js';
import { toLiveObject } from './live-object.js';
import { buildConfig } from './observation.js';

const NAMES = { namespace: 'shop', fluxNamespace: 'flux-system', name: 'web' };
const NOW = new Date('2026-03-02T08:00:00Z');

/** By kind, the fields to set. Undefined removes a field, and null the whole object. */
export type StateEdits = Record<string, Record<string, Json | undefined> | null>;

/** What a real controller left of an incident, as shop/web, with some changes. */
export function buildState(incident: string, edits: StateEdits = {}): JsonObject[] {
  return readState(incident, NAMES, NOW.getTime())
    .filter(({ kind }) => edits[String(kind)] !== null)
    .map((object) =>
      Object.entries(edits[String(object.kind)] ?? {}).reduce(
        (result, [field, value]) => setField(result, { path: parsePath(field), value }),
        object,
      ),
    );
}

/** Its Helm record if it has one, and otherwise its Application or HelmRelease. It needs no cluster. */
export async function observeState(incident: string, edits?: StateEdits): Promise<AnyObservation> {
  const state = buildState(incident, edits);
  const find = (kind: string, name: string): JsonObject | undefined =>
    state.find((object) => object.kind === kind && refOf(object).name === name);
  const beside = (object: ManifestObject): LiveObject =>
    toLiveObject(object, find(object.ref.kind, object.ref.name), NAMES.namespace);
  const request = { config: buildConfig(), now: NOW };
  const autoscalers = { allowing: async () => undefined };
  const helmRelease = find('HelmRelease', NAMES.name);
  const records = state
    .filter(({ kind }) => kind === 'Secret')
    .map((secret) => new Revision(toRecordRef(secret)!, recordBytes(secret, 'secret')));
  const options = { ...request.config, reader: fullAccess };
  if (records.length === 0) {
    const release = declaredBy('prod', helmRelease ?? find('Application', NAMES.name)!);
    const objects = trackedResources(release.reconciler.object).map(({ ref }) => withSyncedBody(beside(nameOnly(ref))));
    return toDeclaredObservation(await judgeDeclared(release, objects, autoscalers, options), request);
  }
  const revisions = new Map(records.map((each) => [each.ref, each]));
  const stored = toReleaseState('prod', [...revisions.keys()] as [RecordRef]);
  const release: Observation['release'] = {
    ...stored,
    namespace: NAMES.namespace,
    reconciler: helmRelease && fluxReconciler(helmRelease),
  };
  const baseline = await parseRevision(revisions.get(release.baseline!)!);
  const objects = 'objects' in baseline ? baseline.objects.map(beside) : [];
  const scan = await judgeRelease(release, baseline, objects, { autoscalers, failedWrites: async () => [] }, options);
  return toObservation(scan, revisions, request);
}
