import { matchesGlob } from '../../base/collections.js';
import type { Address } from '../release/address.js';
import type { Finding } from './finding.js';

export type FindingLocation = Pick<Finding, 'cluster' | 'namespace' | 'targetNamespace' | 'release'>;

/** The three patterns of `cluster[/namespace[/glob]]`. `*` is a wildcard in each. */
export function parseScope(scope: string): Required<Address> {
  const [cluster = '*', namespace = '*', name = '*'] = scope.split('/');
  return { cluster, namespace, name };
}

export function clustersIn(scope: string, clusters: readonly string[]): string[] {
  return clusters.filter((name) => matchesGlob(parseScope(scope).cluster, name));
}

export function isInScope(scope: string, { cluster, namespace, targetNamespace, release }: FindingLocation): boolean {
  const pattern = parseScope(scope);
  return (
    matchesGlob(pattern.cluster, cluster) &&
    [namespace, targetNamespace ?? namespace].some((each) => matchesGlob(pattern.namespace, each ?? '')) &&
    matchesGlob(pattern.name, release ?? '')
  );
}

/** A finding's place as an address, with a dash for a part that it lacks. */
export function targetOf({
  cluster,
  namespace,
  targetNamespace,
  release,
}: FindingLocation): Required<Address> & { storageNamespace?: string } {
  const target = { cluster, namespace: namespace ?? '-', name: release ?? '-' };
  return targetNamespace ? { ...target, namespace: targetNamespace, storageNamespace: target.namespace } : target;
}
