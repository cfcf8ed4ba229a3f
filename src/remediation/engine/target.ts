import { KedgeError } from '../../base/errors.js';
import { groupOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import type { TargetName } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { agreed, membersIn, type Where } from '../../platform/clusters/where.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import type { Release } from '../../sources/helm/release.js';
import { findRelease } from '../../sources/releases/find-release.js';

/** What a runbook runs on. It has a release or an object, never both. */
export interface RunTarget {
  cluster: Cluster;
  name: TargetName;
  release?: Release;
  object?: ObjectRef;
}

export async function resolveTarget(
  fleet: Fleet,
  kind: 'release' | 'object',
  text: string,
  where: Where,
): Promise<RunTarget> {
  if (kind === 'release') {
    const release = await findRelease(fleet, text, where, true);
    const { cluster, namespace, name } = release;
    return { cluster, release, name: { cluster: cluster.name, namespace, name } };
  }
  const parts = text.split('/');
  const [inNamespace, inCluster] = parts.slice(0, -2).reverse();
  const namespace = agreed('namespace', inNamespace, where.namespace);
  if (!namespace || parts.length < 2 || parts.length > 4) {
    throw new KedgeError('usage', `This runbook runs on an object, and "${text}" does not name one.`, {
      hint: 'Write [cluster/]namespace/Kind/name.',
    });
  }
  const [member, other] = membersIn(fleet, agreed('cluster', inCluster, where.cluster));
  if (!member || other) {
    const hint = `Put one of these first: ${fleet.names.join(', ')}.`;
    throw new KedgeError('ambiguous', `${text} does not say which cluster is meant.`, { hint });
  }
  const cluster = await member.open();
  const object = await resolveObject(cluster, namespace, parts.slice(-2).join('/'));
  const kindAndGroup = [object.kind, groupOf(object.apiVersion)].filter(Boolean).join('.');
  return { cluster, object, name: { cluster: cluster.name, namespace, name: `${kindAndGroup}/${object.name}` } };
}

export function kindOfTarget({ name }: TargetName): 'release' | 'object' {
  return name.includes('/') ? 'object' : 'release';
}
