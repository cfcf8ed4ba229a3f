import { managersOf } from '../../model/field-ownership/managed-fields.js';
import { dig, type Json, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { RevisionRef } from '../../model/release/outline.js';
import { configMaps, secrets } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';

export type Storage = 'secret' | 'configmap';
export const storageResources: Record<Storage, Resource> = { secret: secrets, configmap: configMaps };

/** One revision's record as its metadata describes it. This, not the body, says whose record it is. */
export interface RecordRef extends RevisionRef {
  namespace: string;
  release: string;
  storage: Storage;
  uid: string;
  resourceVersion: string;
  /** By the API server's clock, in milliseconds. */
  createdAt: number;
  managers: string[];
  ownerReferences: Json[];
}

export function recordName(release: string, number: number): string {
  return `sh.helm.release.v1.${release}.v${number}`;
}

export function recordObjectRef(ref: Pick<RecordRef, 'namespace' | 'release' | 'number' | 'storage'>): ObjectRef {
  const { apiVersion, kind } = storageResources[ref.storage];
  return { apiVersion, kind, namespace: ref.namespace, name: recordName(ref.release, ref.number) };
}

/** Undefined for an object that merely carries Helm's labels. */
export function toRecordRef(object: JsonObject): RecordRef | undefined {
  const metadata = (key: string): string => textAt(object, 'metadata', key) ?? '';
  const label = (key: string): string => textAt(object, 'metadata', 'labels', key) ?? '';
  const [release, number] = [label('name'), Number(label('version'))];
  if (metadata('name') !== recordName(release, number)) return undefined;
  const createdAt = Date.parse(metadata('creationTimestamp'));
  const ref = {
    namespace: metadata('namespace'),
    release,
    number,
    status: label('status'),
    storage: object.kind === 'ConfigMap' ? 'configmap' : 'secret',
    uid: metadata('uid'),
    resourceVersion: metadata('resourceVersion'),
    modifiedAt: Math.max(Number(label('modifiedAt')) * 1000 || 0, ...contentWriteTimes(object)) || createdAt,
    managers: managersOf(object).map(({ manager }) => manager),
    ownerReferences: listAt(object, 'metadata', 'ownerReferences'),
  } satisfies Omit<RecordRef, 'createdAt'>;
  // A plan copies the keys of its newest record, and a new key would change the digest of every stored plan.
  return Object.defineProperty(ref, 'createdAt', { value: createdAt }) as RecordRef;
}

/** Helm copies the label `modifiedAt` from revision to revision, so it can hold the time of the install for years. */
function contentWriteTimes(object: JsonObject): number[] {
  return managersOf(object).flatMap(
    ({ time, fieldsV1 }) => (dig(fieldsV1, 'f:data', 'f:release') && Date.parse(time ?? '')) || [],
  );
}

export function isPending(status: string): boolean {
  return status.startsWith('pending-');
}
