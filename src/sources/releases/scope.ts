import { attempt, describeError, KedgeError } from '../../base/errors.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { membersIn, type Where } from '../../platform/clusters/where.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { OptionalReads } from '../../platform/kube/optional-reads.js';
import type { ClusterScope } from '../../platform/kube/scope-reader.js';
import { type NamedRelease, readAddress } from './find-release.js';
import { type Inventory, takeInventory } from './inventory.js';

/** The part of one cluster that a command covers. */
export interface Scope extends ClusterScope, Pick<Inventory, 'releases' | 'declared' | 'unlisted'> {
  /** When the releases of a wide scope were listed, in milliseconds. */
  listedAt?: number;
}

/** A place that could not be checked. It is never passed off as healthy. */
export interface Unchecked {
  cluster: string;
  reason: string;
}

/** The release, namespace or cluster that is named, or else the releases of `-n` or `-A` in each cluster. */
export async function resolveScopes(
  fleet: Fleet,
  release: string | undefined,
  where: Where,
): Promise<{ scopes: Scope[]; unchecked: Unchecked[] }> {
  if (release !== undefined) {
    const { release: found, place } = await readAddress(fleet, release, where);
    if (place) return resolveScopes(fleet, undefined, place);
    if (found instanceof KedgeError) throw found;
    return { scopes: [scopeOfNamed(found)], unchecked: [] };
  }
  const members = membersIn(fleet, where.cluster);
  const results = await Promise.all(
    members.map(async (member) => {
      const found = await attempt(member.open().then((cluster) => scopeOf(cluster, where)));
      const failed = { scope: undefined, elsewhere: [] };
      return { name: member.name, ...(found instanceof KedgeError ? { ...failed, problems: [found] } : found) };
    }),
  );
  const [only] = results;
  if (results.length === 1 && only?.problems.length === 1 && !(only.scope && releasesIn(only.scope).length > 0))
    throw only.problems[0]!;
  return {
    scopes: results.flatMap(({ scope }) => scope ?? []),
    unchecked: results.flatMap(({ name, problems, elsewhere }) =>
      [...problems.map(describeError), ...elsewhere].map((reason) => ({ cluster: name, reason })),
    ),
  };
}

export function scopeOfNamed({ cluster, outline, recorded, declared }: NamedRelease): Scope {
  const [releases, twins] = [recorded ? [recorded] : [], declared ? [declared] : []];
  return { cluster, releases, declared: twins, unlisted: [], namespace: outline.namespace, single: true };
}

export async function scopeOf(
  cluster: Cluster,
  where: Where,
): Promise<{ scope: Scope } & Pick<Inventory, 'problems' | 'elsewhere'>> {
  const namespace =
    where.namespace ?? (where.prefersContextNamespace ? (cluster.context.namespace ?? 'default') : undefined);
  const listedAt = Date.now();
  const { problems, elsewhere, ...found } = await takeInventory(cluster, namespace);
  return { scope: { cluster, ...found, namespace, single: false, listedAt }, problems, elsewhere };
}

export function releasesIn({ releases, declared }: Scope): ReleaseOutline[] {
  return [...releases, ...declared];
}

/** Begins with what the listing of these scopes had to do without. */
export function optionalReadsOf(scopes: readonly Scope[]): OptionalReads {
  const optional = new OptionalReads();
  for (const what of scopes.flatMap(({ unlisted }) => unlisted))
    optional.lack(`list ${what}`, `check what ${what === 'applications' ? 'Argo CD' : 'Flux'} deploys`);
  return optional;
}
