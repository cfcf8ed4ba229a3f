import { attempt, describeError, KedgeError } from '../../base/errors.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { membersIn, type Where } from '../../platform/clusters/where.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { ClusterScope } from '../../platform/kube/scope-reader.js';
import { listReleases } from '../helm/list-releases.js';
import type { Release } from '../helm/release.js';
import { findRelease } from './find-release.js';

/** The part of one cluster that a command covers. */
export interface Scope extends ClusterScope {
  releases: Release[];
}

/** A place that could not be checked. It is never passed off as healthy. */
export interface Unchecked {
  cluster: string;
  reason: string;
}

/** The named release, or else the releases of `-n` or `-A` in each cluster. */
export async function resolveScopes(
  fleet: Fleet,
  release: string | undefined,
  where: Where,
): Promise<{ scopes: Scope[]; unchecked: Unchecked[] }> {
  if (release !== undefined) {
    const found = await findRelease(fleet, release, where);
    return {
      scopes: [{ cluster: found.cluster, releases: [found], namespace: found.namespace, single: true }],
      unchecked: [],
    };
  }
  const members = membersIn(fleet, where.cluster);
  const results = await Promise.all(
    members.map(async (member) => {
      const found = await attempt(member.open().then((cluster) => scopeOf(cluster, where)));
      return { name: member.name, ...(found instanceof KedgeError ? { scope: undefined, problems: [found] } : found) };
    }),
  );
  const [only] = results;
  if (results.length === 1 && only?.problems.length === 1 && !only.scope?.releases.length) throw only.problems[0]!;
  return {
    scopes: results.flatMap(({ scope }) => scope ?? []),
    unchecked: results.flatMap(({ name, problems }) =>
      problems.map((problem) => ({ cluster: name, reason: describeError(problem) })),
    ),
  };
}

export async function scopeOf(cluster: Cluster, where: Where): Promise<{ scope: Scope; problems: KedgeError[] }> {
  const namespace =
    where.namespace ?? (where.prefersContextNamespace ? (cluster.context.namespace ?? 'default') : undefined);
  const { releases, problems } = await listReleases(cluster, namespace);
  return { scope: { cluster, releases, namespace, single: false }, problems };
}
