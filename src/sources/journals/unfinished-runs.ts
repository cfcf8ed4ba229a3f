import { sha256 } from '../../base/hash.js';
import { textAt } from '../../model/manifest/json.js';
import type { TargetName } from '../../model/run/run.js';
import { type Cluster, secrets } from '../../platform/kube/cluster.js';

/** Fits a label, whatever the target is called. */
export function targetLabel({ name }: Pick<TargetName, 'name'>): string {
  return sha256(name).slice(0, 32);
}

/** The runs on this target that have not ended, by the labels of their journals alone. */
export async function unfinishedRuns(cluster: Cluster, target: TargetName): Promise<string[]> {
  const labelSelector = `owner=kedge,state=running,target=${targetLabel(target)}`;
  const found = await cluster.list(secrets, { namespace: target.namespace, labelSelector, metadataOnly: true });
  return found.map((secret) => textAt(secret, 'metadata', 'labels', 'run') ?? '');
}
