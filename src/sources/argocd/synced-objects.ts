import { fieldOwnersOf, managersOf } from '../../model/field-ownership/managed-fields.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { isObject, type JsonObject, textAt } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import { ARGOCD_MANAGER } from '../../model/release/tracking.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { type LiveObject, LiveReader, type ManifestAt } from '../helm/live-objects.js';
import { destinationNamespaceOf, trackedResources } from './application.js';

export const LAST_APPLIED = ['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration'] as const;

/** Each Application's live objects, beside what Argo CD last synced to them where they still hold that. */
export async function readSyncedObjects(
  cluster: Cluster,
  applications: readonly JsonObject[],
): Promise<LiveObject[][]> {
  const lives = await new LiveReader(cluster, { byHelm: false }).read(applications.map(manifestOfApplication));
  return lives.map((objects) => objects.map(withSyncedBody));
}

export function manifestOfApplication(application: JsonObject): ManifestAt {
  const objects = trackedResources(application).map(({ ref }) => nameOnly(ref));
  return { home: destinationNamespaceOf(application), objects };
}

export function nameOnly(ref: ObjectRef): ManifestObject {
  const { apiVersion, kind, ...metadata } = ref;
  const body = { apiVersion, kind, metadata };
  return { ref, body, template: undefined, document: { text: '', offset: 0 }, within: [] };
}

export function withSyncedBody(object: LiveObject): LiveObject {
  const body = object.live ? syncedBodyOf(object.live) : 'the object is not there';
  return typeof body === 'string'
    ? { ...object, unknownBody: body }
    : { ...object, recorded: { ...object.recorded, body } };
}

/** The body, or why the cluster does not hold it. */
export function syncedBodyOf(live: JsonObject): JsonObject | string {
  if (managersOf(live).some(({ manager, operation }) => manager === ARGOCD_MANAGER && operation === 'Apply'))
    return 'Argo CD applies it server-side, which keeps no copy';
  const writer = fieldOwnersOf(live, LAST_APPLIED).find(({ exact }) => exact)?.entry.manager ?? ARGOCD_MANAGER;
  if (writer !== ARGOCD_MANAGER) return `${writer} has overwritten the copy that Argo CD left on it`;
  try {
    const body: unknown = JSON.parse(textAt(live, ...LAST_APPLIED) ?? '');
    if (isObject(body)) return body;
  } catch {
    // An absent copy and a damaged one tell equally little.
  }
  return 'it holds no copy of what was synced';
}
