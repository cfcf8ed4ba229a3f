import { type JsonObject, objectAt } from '../src/model/manifest/json.js';
import { refOf } from '../src/model/manifest/object-ref.js';
import { type ReleaseName, withOwnershipMarks } from '../src/model/release/marks.js';
import type { Cluster } from '../src/platform/kube/cluster.js';
import { readRelease } from '../src/sources/helm/list-releases.js';
import { encodeRecord } from '../src/sources/helm/record-codec.js';
import { recordObjectRef } from '../src/sources/helm/record-ref.js';
import { inParallel } from './in-parallel.js';

/** Writes what Helm 4 wrote for `original` again under other names: every record, and the objects by server-side apply. */
export async function cloneRelease(cluster: Cluster, original: ReleaseName, copies: ReleaseName[]): Promise<void> {
  const release = (await readRelease(cluster, original.namespace, original.name))!;
  const objects = await (await release.revision(release.newest)).objects();
  const records = await Promise.all(
    release.history.map(async (ref) => {
      const secret = (await cluster.get(recordObjectRef(ref)))!;
      const { name, namespace, labels } = objectAt(secret, 'metadata');
      const envelope = { ...secret, metadata: { name, namespace, labels } };
      return { envelope, json: (await release.revision(ref)).json() };
    }),
  );
  const asHelm = { manager: 'helm' };
  await inParallel(16, copies, async (copy) => {
    const rename = (text: string): string =>
      text.replaceAll(original.name, copy.name).replaceAll(original.namespace, copy.namespace);
    const renamed = (object: JsonObject): JsonObject => JSON.parse(rename(JSON.stringify(object))) as JsonObject;
    for (const { envelope, json } of records) {
      const secret = { ...renamed(envelope), data: { release: encodeRecord(rename(json), 'secret') } };
      await cluster.create(refOf(secret), secret, asHelm);
    }
    for (const { body } of objects) {
      const object = withOwnershipMarks(renamed(body), copy);
      await cluster.apply({ ...refOf(object), namespace: copy.namespace }, object, asHelm);
    }
  });
}
