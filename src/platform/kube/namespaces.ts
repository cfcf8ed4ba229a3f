import { unique } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { allowsNamespace, assertMayRead } from './access.js';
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

export function isNamespaceName(text: string): boolean {
  return /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(text);
}

/** False too where the account may not look. One outside the caller's limits is refused, whether it exists or not. */
export async function hasNamespace(cluster: Cluster, name: string): Promise<boolean> {
  if (!isNamespaceName(name)) return false;
  assertMayRead(cluster.access, name);
  const naming = cluster.with({ access: { ...cluster.access, readsClusterScoped: true } });
  const found = await attempt(naming.get({ ...namespacesResource, name }));
  return found !== undefined && !(found instanceof KedgeError);
}
