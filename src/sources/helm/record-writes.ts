import { type JsonObject, objectAt } from '../../model/manifest/json.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { encodeRecord } from './record-codec.js';
import { parseRecord, stringifyRecord } from './record-draft.js';
import { recordObjectRef, type RecordRef } from './record-ref.js';

type RecordPlace = Pick<RecordRef, 'namespace' | 'release' | 'number' | 'storage'>;

const seconds = (): string => String(Math.floor(Date.now() / 1000));

/** Creates the record after `newest` as `pending-upgrade`, which makes `helm upgrade` refuse to start. */
export async function createPendingRecord(
  cluster: Cluster,
  newest: RecordPlace,
  json: string,
  description: string,
  dryRun?: boolean,
): Promise<JsonObject> {
  const status = 'pending-upgrade';
  const ref = recordObjectRef({ ...newest, number: newest.number + 1 });
  // Upgrades inherit a record's labels, so it has its predecessor's and no new ones.
  const { modifiedAt, ...inherited } = objectAt(await cluster.get(recordObjectRef(newest)), 'metadata', 'labels');
  const labels = {
    ...inherited,
    owner: 'helm',
    name: newest.release,
    version: String(newest.number + 1),
    status,
    createdAt: seconds(),
  };
  const content = withInfo(json, { status, description, last_deployed: new Date().toISOString() });
  const body = {
    apiVersion: ref.apiVersion,
    kind: ref.kind,
    ...(newest.storage === 'secret' && { type: 'helm.sh/release.v1' }),
    metadata: { name: ref.name, namespace: ref.namespace, labels },
    data: { release: encodeRecord(content, newest.storage) },
  };
  return cluster.create(ref, body, { dryRun });
}

/** Sets the status in label and body. It is a conflict if the record changed since `ref` was read. */
export function rewriteRecord(
  cluster: Cluster,
  ref: RecordRef,
  json: string,
  info: JsonObject & { status: string },
  dryRun?: boolean,
): Promise<JsonObject> {
  const { uid, resourceVersion, storage } = ref;
  const patch = {
    metadata: { uid, resourceVersion, labels: { status: info.status, modifiedAt: seconds() } },
    data: { release: encodeRecord(withInfo(json, info), storage) },
  };
  return cluster.patch(recordObjectRef(ref), 'merge', patch, { dryRun });
}

export function deleteRecord(cluster: Cluster, ref: RecordRef): Promise<JsonObject> {
  return cluster.delete(recordObjectRef(ref), { uid: ref.uid, resourceVersion: ref.resourceVersion });
}

function withInfo(json: string, info: JsonObject): string {
  const record = parseRecord(json);
  return stringifyRecord({ ...record, info: { ...objectAt(record, 'info'), ...info } });
}
