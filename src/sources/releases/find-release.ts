import { groupBy } from '../../base/collections.js';
import { attempt, choices, hasCode, KedgeError, suggest } from '../../base/errors.js';
import { count } from '../../base/words.js';
import type { Fleet, FleetCluster } from '../../platform/clusters/fleet.js';
import { membersIn, type Where } from '../../platform/clusters/where.js';
import { hasNamespace, isNamespaceName } from '../../platform/kube/namespaces.js';
import { findByName, type Located, type Miss, type NamedRelease, searchReleases } from './find-by-name.js';
import { findByObject } from './find-by-object.js';

export type { NamedRelease } from './find-by-name.js';

/**
 * The one release that `text` stands for. With `certain`, a cluster that cannot be searched is an error even when
 * another has a match, since the text might be meant for it.
 */
export async function findRelease(
  fleet: Fleet,
  text: string,
  where: Where,
  certain: boolean = false,
): Promise<NamedRelease> {
  const { release } = await readAddress(fleet, text, where, certain);
  if (release instanceof KedgeError) throw release;
  return release;
}

/** Reads `text` as a release's address. Only where no release has it, as a namespace, a cluster or an object. */
export async function readAddress(
  fleet: Fleet,
  text: string,
  where: Where,
  certain: boolean = false,
): Promise<Located> {
  // A report's scope is printed with wildcards at its end.
  const parts = text.replace(/(\/\*)+$/, '').split('/');
  const named = await attempt(findByName(fleet, parts.join('/'), where, certain));
  if (!(named instanceof KedgeError) && 'outline' in named) return { release: named };
  if (hasCode(named, 'ambiguous', 'refused') || parts.includes('')) throw named;
  const miss: Miss = named instanceof KedgeError ? { error: named, reached: fleet.members } : named;
  // The release of that name may be in the place that did not answer.
  const isRuledOut = ['not-found', 'usage', ...(parts.length > 1 ? ['forbidden'] : [])].includes(miss.error.code);
  if (certain && !isRuledOut) throw miss.error;

  const [first, second] = parts as [string, string?];
  if (second === undefined) return (await locateWord(fleet, first, where, miss, certain)) ?? { release: miss.error };
  if (parts.length === 2 && fleet.knows(first) && first === (where.cluster ?? first)) {
    // A namespace may be named like its cluster. Then this reads as a release there, unless a namespace is so named.
    const inCluster = { ...where, cluster: first };
    if (!miss.hasNeighbours) return locateInCluster(fleet, second, inCluster, miss, certain);
    const inNamespace = !certain && (await locateNamespace(membersIn(fleet, first), second, inCluster, certain));
    return inNamespace || { release: miss.error };
  }
  if (miss.hasNeighbours) return { release: miss.error };
  return (await findByObject(fleet, miss.reached, parts, where, certain)) ?? { release: miss.error };
}

/** A namespace that has releases, or else a cluster. With `-n`, the word can only have meant a release. */
async function locateWord(
  fleet: Fleet,
  word: string,
  where: Where,
  { reached }: Miss,
  certain: boolean,
): Promise<Located | undefined> {
  if (where.namespace !== undefined) return undefined;
  const inNamespace = await locateNamespace(reached, word, where, certain);
  if (inNamespace || !fleet.knows(word) || word !== (where.cluster ?? word)) return inNamespace;
  const hint = `List its releases with: releases -A --cluster ${fleet.member(word).name}`;
  const release = new KedgeError('ambiguous', `${word} is a cluster, and this command needs one release.`, { hint });
  return { release, place: { cluster: word } };
}

/** `cluster/word`: a release of that cluster, or else one of its namespaces. */
async function locateInCluster(
  fleet: Fleet,
  word: string,
  where: Where,
  miss: Miss,
  certain: boolean,
): Promise<Located> {
  const members = membersIn(fleet, where.cluster);
  if (!miss.reached.includes(members[0]!)) throw miss.error;
  const named = await findByName(fleet, word, where, certain);
  const place = { cluster: where.cluster, namespace: word };
  const mayBeNamespace = word === (where.namespace ?? word);
  if ('outline' in named)
    return { release: named, ...(mayBeNamespace && named.outline.storageNamespace === word && { place }) };
  if (!mayBeNamespace || (certain && !hasCode(named.error, 'not-found', 'forbidden'))) throw named.error;
  const inNamespace = await locateNamespace(named.reached, word, where, certain);
  if (inNamespace) return inNamespace;
  // Findings lie in namespaces without a release too.
  if (named.reached.length > 0 && (await hasNamespace(await members[0]!.open(), word)))
    return { release: new KedgeError('not-found', `Namespace ${word} of ${where.cluster} has no release.`), place };
  if (named.error.code !== 'not-found') throw named.error;
  const { found } = await searchReleases(members, undefined);
  const names = found.flatMap(({ outline }) => [outline.storageNamespace, outline.name]);
  const message = `Kedge found no release and no namespace named ${word} on ${where.cluster}.`;
  return { release: new KedgeError('not-found', message, { hint: suggest(word, names) ?? named.error.hint }) };
}

async function locateNamespace(
  members: readonly FleetCluster[],
  namespace: string,
  { cluster }: Where,
  certain: boolean,
): Promise<Located | undefined> {
  if (!isNamespaceName(namespace)) return undefined;
  const { found, problems } = await searchReleases(members, namespace);
  const [only, ...others] = found;
  if (!only) return undefined;
  const place = { cluster, namespace };
  if (others.length === 0) return { release: (certain && problems[0]) || only, place };
  const spansClusters = groupBy(found, ({ outline }) => outline.clusterName).size > 1;
  const message = `Namespace ${namespace} has ${count(found.length, 'release')}, and this command needs one.`;
  const hint = choices(found.map(({ outline }) => (spansClusters ? outline.address : outline.label)));
  return { release: new KedgeError('ambiguous', message, { hint }), place };
}
