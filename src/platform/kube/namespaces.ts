import { unique } from '../../base/collections.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { allowsNamespace } from './access.js';
import type { Cluster } from './cluster.js';

const namespacesResource = { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces', namespaced: false };

/** The namespaces that the caller may read, by name. */
export async function namespacesWithin(cluster: Cluster): Promise<string[]> {
  const { access } = cluster;
  if (access.namespaces?.every((pattern) => !pattern.includes('*'))) return unique(access.namespaces);
  const naming = cluster.with({ access: { ...access, readsClusterScoped: true } });
  const all = await naming.list(namespacesResource, { metadataOnly: true });
  return all.map((object) => refOf(object).name).filter((name) => allowsNamespace(access, name));
}
