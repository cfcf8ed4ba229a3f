import { unique } from '../../base/collections.js';
import type { FleetCluster } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import type { Environment } from '../../platform/config/schema.js';
import { type Access, allowsNamespace } from '../../platform/kube/access.js';
import { reachOfReleases } from '../../sources/releases/reach.js';
import { environmentFor } from './rules.js';

/** The cluster within its environment's limits on namespaces and kinds. */
export function limitCluster(config: Config, member: FleetCluster): FleetCluster {
  const environment = environmentFor(config, member);
  return {
    ...member,
    async open() {
      const account = await member.open();
      const limits = accessIn(environment, account.access);
      return account.with({
        access: { ...limits, ...(limits.namespaces && { reachesBeyond: reachOfReleases(account, limits) }) },
      });
    },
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
    readsFreeText: !environment.hideFreeText,
  };
  if (!account?.namespaces) return access;
  const within = (names: readonly string[] = [], other: Access): string[] =>
    names.filter((name) => allowsNamespace(other, name));
  return {
    ...access,
    namespaces: unique([...within(account.namespaces, access), ...within(namespaces, account)]),
  };
}
