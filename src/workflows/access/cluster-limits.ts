import { unique } from '../../base/collections.js';
import type { FleetCluster } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import type { Environment } from '../../platform/config/schema.js';
import { type Access, allowsNamespace } from '../../platform/kube/access.js';
import { environmentFor } from './rules.js';

/** The cluster within its environment's limits on namespaces and kinds. */
export function limitCluster(config: Config, member: FleetCluster): FleetCluster {
  const environment = environmentFor(config, member);
  return {
    ...member,
    open: () => member.open().then((cluster) => cluster.with({ access: accessIn(environment, cluster.access) })),
  };
}

export function accessIn(environment: Environment, account: Access | undefined): Access {
  const { namespaces, allowClusterScopedReads, allowClusterScopedWrites, allowRbacWrites, allowLogs } = environment;
  const access = {
    namespaces,
    readsClusterScoped: allowClusterScopedReads ?? (!namespaces || allowClusterScopedWrites),
    writesClusterScoped: allowClusterScopedWrites,
    writesRbac: allowRbacWrites,
    readsLogs: allowLogs,
  };
  if (!account?.namespaces) return access;
  const within = (names: readonly string[] = [], other: Access): string[] =>
    names.filter((name) => allowsNamespace(other, name));
  return {
    ...access,
    namespaces: unique([...within(account.namespaces, access), ...within(namespaces, account)]),
  };
}
