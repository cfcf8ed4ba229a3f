import { groupBy, unique } from '../../base/collections.js';
import { choices, KedgeError, suggest } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { linkTo } from '../../model/manifest/link.js';
import { parseAddress } from '../../model/release/address.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import { askEach } from '../../platform/clusters/ask-each.js';
import type { Fleet, FleetCluster } from '../../platform/clusters/fleet.js';
import { agreed, membersIn, type Where } from '../../platform/clusters/where.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Release } from '../helm/release.js';
import { type Inventory, takeInventory } from './inventory.js';
import type { DeclaredRelease } from './reconcilers.js';

/** What one address stands for. It has both where Argo CD deploys what Helm once did, under the same name. */
export interface NamedRelease {
  cluster: Cluster;
  /** Either of the two. */
  outline: ReleaseOutline;
  recorded?: Release;
  declared?: DeclaredRelease;
}

interface Search extends Pick<Inventory, 'problems' | 'elsewhere' | 'unlisted'> {
  found: NamedRelease[];
  /** Without the clusters that are not worth asking again. */
  reached: readonly FleetCluster[];
}

/** What a person named where a release is due. */
export interface Located {
  /** The release, for a command that takes one. Or else why there is none, with the choices. */
  release: NamedRelease | KedgeError;
  /** The namespace or cluster, if the text names that and not a release. */
  place?: Where;
}

/** Why no release was found. */
export interface Miss extends Pick<Search, 'reached'> {
  error: KedgeError;
  /** The address has a namespace with other releases in it, so it is a release's address with a wrong name. */
  hasNeighbours?: boolean;
}

/** The one release that has this address, or else that is proven to be named after it. */
export async function findByName(
  fleet: Fleet,
  text: string,
  where: Where,
  certain: boolean = false,
): Promise<NamedRelease | Miss> {
  const address = parseAddress(text);
  const namespace = agreed('namespace', address.namespace, where.namespace);
  const members = membersIn(fleet, agreed('cluster', address.cluster, where.cluster));
  const spell = ({ outline }: NamedRelease): string => (members.length > 1 ? outline.address : outline.label);
  const choose = (releases: NamedRelease[], problems: KedgeError[]): NamedRelease | undefined => {
    const inContext = releases.filter(
      ({ outline, cluster }) =>
        where.prefersContextNamespace &&
        [outline.namespace, outline.storageNamespace].includes(cluster.context.namespace ?? ''),
    );
    const matches = members.length === 1 && inContext.length > 0 ? inContext : releases;
    if (matches.length > 1) {
      throw new KedgeError('ambiguous', `${text} names ${matches.length} releases.`, {
        hint: choices(matches.map(spell)),
      });
    }
    if (problems[0] && certain && members.length > 1) throw problems[0];
    return matches[0];
  };

  const named = await searchReleases(members, namespace, address.name);
  // A Helm record's own address means that record, whatever else answers to it.
  const exact = named.found.filter(
    ({ recorded }) =>
      recorded?.name === address.name && (namespace ?? recorded.storageNamespace) === recorded.storageNamespace,
  );
  const match = choose(exact.length > 0 ? exact : named.found, named.problems);
  if (match) return match;
  if (named.elsewhere[0])
    throw new KedgeError('refused', named.elsewhere[0], { hint: 'Look at it with: argocd app get' });

  // An operator may have named the release after its resource, and a suffix that nobody can remember.
  const others = (await searchReleases(named.reached, namespace)).found;
  const { releasesNamedAfter } = await import('../operator/generated-name.js');
  const owned = await releasesNamedAfter(
    address.name,
    others.flatMap(({ recorded }) => recorded ?? []),
  );
  const problems = [...named.problems, ...owned.problems];
  const candidates = others.filter(({ recorded }) => recorded && owned.releases.includes(recorded));
  // A candidate that cannot be read may be the one that is meant.
  const generated = owned.problems.length === 0 && choose(candidates, problems);
  if (generated) return generated;
  const miss = { reached: named.reached, hasNeighbours: address.namespace !== undefined && others.length > 0 };
  if (problems[0]) return { ...miss, error: problems[0] };

  const place = namespace ? `in namespace ${namespace}` : `on ${members.map(({ name }) => name).join(' or ')}`;
  const names = others.map(({ outline: { name, reconciler } }) => (reconciler ? linkTo(reconciler.object).name : name));
  const hint =
    suggest(address.name, names) ??
    `List them all with: releases -A. To check objects that belong to no Helm release, use: explain ${namespace ? `-n ${namespace}` : '-A'}`;
  const unlisted = named.unlisted.length > 0 ? ` Kedge may not list ${listOf(named.unlisted)}.` : '';
  const message = `There is no release named ${address.name} ${place}.${unlisted}`;
  return { ...miss, error: new KedgeError('not-found', message, { hint }) };
}

export async function searchReleases(
  members: readonly FleetCluster[],
  namespace: string | undefined,
  name?: string,
): Promise<Search> {
  const list = async (cluster: Cluster): Promise<Omit<Search, 'reached'>> => {
    const inventory = await takeInventory(cluster, namespace, name);
    return { ...inventory, found: byAddress(cluster, inventory) };
  };
  const answers = await askEach(members, list, ({ found }) => found.length > 0);
  const listings = answers.map((answer) =>
    answer instanceof KedgeError ? { found: [], problems: [answer], elsewhere: [], unlisted: [] } : answer,
  );
  return {
    found: listings.flatMap(({ found }) => found),
    problems: listings.flatMap(({ problems }) => problems),
    elsewhere: listings.flatMap(({ elsewhere }) => elsewhere),
    unlisted: unique(listings.flatMap(({ unlisted }) => unlisted)),
    reached: members.filter((_, index) => listings[index]!.problems.every(({ code }) => code === 'forbidden')),
  };
}

function byAddress(cluster: Cluster, { releases, declared }: Inventory): NamedRelease[] {
  const twins = groupBy(declared, ({ label }) => label);
  const twinOf = ({ label }: Release): DeclaredRelease | undefined => twins.get(label)?.[0];
  const paired = new Set(releases.map(twinOf));
  return [
    ...releases.map((recorded) => ({ cluster, outline: recorded, recorded, declared: twinOf(recorded) })),
    ...declared.filter((each) => !paired.has(each)).map((each) => ({ cluster, outline: each, declared: each })),
  ];
}
