import { KedgeError } from '../../base/errors.js';
import { groupOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import type { TargetName } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { agreed, membersIn, type Where } from '../../platform/clusters/where.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import type { Release } from '../../sources/helm/release.js';
import { findRelease, type NamedRelease } from '../../sources/releases/find-release.js';
import type { DeclaredRelease } from '../../sources/releases/reconcilers.js';
import { readSuccessor } from '../../sources/releases/stale-record.js';

/** What a runbook runs on. It has a release or an object, never both. */
export interface RunTarget {
  cluster: Cluster;
  name: TargetName;
  release?: Release;
  /** In place of `release`, where no Helm record is in use. */
  declared?: DeclaredRelease;
  /** An Application has taken over from a Helm record of the same name. */
  hasStaleRecord?: boolean;
  object?: ObjectRef;
}

export async function resolveTarget(
  fleet: Fleet,
  kind: 'release' | 'object',
  text: string,
  where: Where,
): Promise<RunTarget> {
  if (kind === 'release') return targetOfRelease(await findRelease(fleet, text, where, true));
  const parts = text.split('/');
  const [inNamespace, inCluster] = parts.slice(0, -2).reverse();
  const namespace = agreed('namespace', inNamespace, where.namespace);
  if (!namespace || parts.length < 2 || parts.length > 4) {
    const lack = parts.length === 2 ? 'does not say its namespace' : 'does not name one';
    throw new KedgeError('usage', `This runbook runs on an object, and "${text}" ${lack}.`, {
      hint: 'Write [cluster/]namespace/Kind/name.',
    });
  }
  const [member, other] = membersIn(fleet, agreed('cluster', inCluster, where.cluster));
  if (!member || other) {
    const hint = `Put one of these first: ${fleet.names.join(', ')}.`;
    throw new KedgeError('ambiguous', `${text} does not say which cluster you mean.`, { hint });
  }
  const cluster = await member.open();
  const object = await resolveObject(cluster, namespace, parts.slice(-2).join('/'));
  const kindAndGroup = [object.kind, groupOf(object.apiVersion)].filter(Boolean).join('.');
  return { cluster, object, name: { cluster: cluster.name, namespace, name: `${kindAndGroup}/${object.name}` } };
}

async function targetOfRelease({ cluster, outline, recorded, declared }: NamedRelease): Promise<RunTarget> {
  const { namespace, storageNamespace } = outline;
  const name = {
    cluster: cluster.name,
    namespace,
    ...(storageNamespace !== namespace && { storageNamespace }),
    name: outline.name,
  };
  // Planning will need both, and they can be on their way while the request is admitted.
  cluster.discovery.preload(cluster.signal);
  void recorded?.revision(recorded.newest).catch(() => {});
  const hasStaleRecord = !!recorded && !!declared && !!(await readSuccessor(recorded));
  return { cluster, name, declared, hasStaleRecord, release: hasStaleRecord ? undefined : recorded };
}

export function kindOfTarget({ name }: TargetName): 'release' | 'object' {
  return name.includes('/') ? 'object' : 'release';
}
