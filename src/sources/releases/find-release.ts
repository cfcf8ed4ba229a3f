import { KedgeError, suggest } from '../../base/errors.js';
import { parseAddress } from '../../model/release/address.js';
import { askEach } from '../../platform/clusters/ask-each.js';
import type { Fleet, FleetCluster } from '../../platform/clusters/fleet.js';
import { agreed, membersIn, type Where } from '../../platform/clusters/where.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { listReleases, type ReleaseListing } from '../helm/list-releases.js';
import type { Release } from '../helm/release.js';

/**
 * The one release that `text` names, or else that is proven to be named after it. With `certain`, a cluster that
 * cannot be searched is an error even when another has a match, since the name might be meant for it.
 */
export async function findRelease(
  fleet: Fleet,
  text: string,
  where: Where,
  certain: boolean = false,
): Promise<Release> {
  const address = parseAddress(text);
  const namespace = agreed('namespace', address.namespace, where.namespace);
  const members = membersIn(fleet, agreed('cluster', address.cluster, where.cluster));
  const spell = (release: Release): string => (members.length > 1 ? release.address : release.label);
  const choose = (releases: Release[], problems: KedgeError[]): Release | undefined => {
    const inContext = releases.filter(
      (release) => where.prefersContextNamespace && release.namespace === release.cluster.context.namespace,
    );
    const matches = members.length === 1 && inContext.length > 0 ? inContext : releases;
    if (matches.length > 1) {
      throw new KedgeError('ambiguous', `${text} names ${matches.length} releases.`, {
        hint: `Choose from: ${matches.map(spell).join(', ')}.`,
      });
    }
    if (problems[0] && certain && members.length > 1) throw problems[0];
    return matches[0];
  };

  const named = await search(members, namespace, address.name);
  const match = choose(named.releases, named.problems);
  if (match) return match;

  // An operator may have named the release after its resource, and a suffix that nobody can remember.
  const others = (await search(named.reached, namespace)).releases;
  const { releasesNamedAfter } = await import('../operator/generated-name.js');
  const owned = await releasesNamedAfter(address.name, others);
  const problems = [...named.problems, ...owned.problems];
  // A candidate that cannot be read may be the one that is meant.
  const generated = owned.problems.length === 0 && choose(owned.releases, problems);
  if (generated) return generated;
  if (problems[0]) throw problems[0];

  const place = namespace ? `in namespace ${namespace}` : `on ${members.map(({ name }) => name).join(' or ')}`;
  const hint =
    suggest(
      address.name,
      others.map(({ name }) => name),
    ) ??
    `List them all with: releases -A. For what keeps no Helm record, use: explain ${namespace ? `-n ${namespace}` : '-A'}`;
  throw new KedgeError('not-found', `There is no release named ${address.name} ${place}.`, { hint });
}

/** `reached` leaves out the clusters that are not worth asking again. */
async function search(
  members: readonly FleetCluster[],
  namespace: string | undefined,
  name?: string,
): Promise<ReleaseListing & { reached: FleetCluster[] }> {
  const list = (cluster: Cluster): Promise<ReleaseListing> => listReleases(cluster, namespace, name);
  const answers = await askEach(members, list, ({ releases }) => releases.length > 0);
  const listings = answers.map((answer) =>
    answer instanceof KedgeError ? { releases: [], problems: [answer] } : answer,
  );
  return {
    releases: listings.flatMap(({ releases }) => releases),
    problems: listings.flatMap(({ problems }) => problems),
    reached: members.filter((_, index) => listings[index]!.problems.every(({ code }) => code === 'forbidden')),
  };
}
