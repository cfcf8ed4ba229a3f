import { attempt, choices, hasCode, KedgeError } from '../../base/errors.js';
import { count } from '../../base/words.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { formatLink, isSameLink, linkTo } from '../../model/manifest/link.js';
import { releaseOf } from '../../model/release/marks.js';
import { trackedBy } from '../../model/release/tracking.js';
import { askEach } from '../../platform/clusters/ask-each.js';
import type { Fleet, FleetCluster } from '../../platform/clusters/fleet.js';
import { agreed, membersIn, type Where } from '../../platform/clusters/where.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { isNamespaceName } from '../../platform/kube/namespaces.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import { applications } from '../argocd/application.js';
import { isOfKind } from '../flux/links.js';
import { type Located, type NamedRelease, searchReleases } from './find-by-name.js';

/**
 * The release of the live object `[[cluster/]namespace/]Kind/name`, or else its namespace. Undefined when `parts` are
 * better read as the address of a release.
 */
export async function findByObject(
  fleet: Fleet,
  reached: readonly FleetCluster[],
  parts: readonly string[],
  where: Where,
  certain: boolean,
): Promise<Located | undefined> {
  const [inNamespace, inCluster, extra] = parts.slice(0, -2).reverse();
  // A namespace may be called jobs or ingress.
  const mayBeRelease = parts.length < 4 && isNamespaceName(parts.at(-2)!);
  if (extra !== undefined || (mayBeRelease && parts.length === 3 && fleet.knows(parts[0]!))) return undefined;
  const text = parts.slice(-2).join('/');
  const members = membersIn(fleet, agreed('cluster', inCluster, where.cluster)).filter((each) =>
    reached.includes(each),
  );
  const namespace = agreed('namespace', inNamespace, where.namespace);
  const read = (cluster: Cluster): Promise<JsonObject[] | undefined> => readObjects(cluster, namespace, text);
  const answers = await askEach(members, read, (objects) => !!objects?.length);
  const found = members.flatMap((member, index) => {
    const answer = answers[index];
    return Array.isArray(answer) ? answer.map((live) => ({ member, live })) : [];
  });
  const problem = answers.find((answer) => answer instanceof KedgeError);
  if (found.length === 0 && mayBeRelease && (problem || parts.length === 3)) return undefined;
  if (problem && (certain || found.length === 0)) throw problem;
  if (found.length > 1) {
    const hint = choices(found.map(({ member, live }) => `${member.name}/${formatLink(linkTo(live))}`));
    throw new KedgeError('ambiguous', `${text} names ${count(found.length, 'object')}.`, { hint });
  }
  if (found[0]) return holderOf(found[0].member, found[0].live, certain);
  if (answers.every((answer) => answer === undefined)) return undefined;
  const message = `There is no release and no object ${text}${namespace ? ` in namespace ${namespace}` : ''}.`;
  const release = new KedgeError('not-found', message, { hint: 'List the releases with: releases -A' });
  return { release };
}

/** Undefined when the cluster has no such kind. */
async function readObjects(
  cluster: Cluster,
  namespace: string | undefined,
  text: string,
): Promise<JsonObject[] | undefined> {
  const ref = await attempt(resolveObject(cluster, namespace ?? 'default', text));
  if (hasCode(ref, 'not-found', 'usage')) return undefined;
  if (ref instanceof KedgeError) throw ref;
  if (namespace !== undefined || ref.namespace === undefined) {
    const live = await cluster.get(ref);
    return live ? [live] : [];
  }
  const fieldSelector = `metadata.name=${ref.name.replace(/[\\,=]/g, '\\$&')}`;
  return cluster.list(await cluster.resourceOf(ref), { fieldSelector, metadataOnly: true });
}

/** The release that a live object is marked as part of, or that it deploys. */
export async function holderOf(member: FleetCluster, live: JsonObject, certain: boolean): Promise<Located> {
  const link = linkTo(live);
  const [marked, tracked] = [releaseOf(live), trackedBy(live)];
  // An Application deploys to a namespace other than its own.
  const near = isOfKind(live, applications) || tracked ? undefined : link.namespace || undefined;
  const namespaces = new Set([near, marked?.namespace || near]);
  const searches = await Promise.all([...namespaces].map((namespace) => searchReleases([member], namespace)));
  const releases = searches.flatMap(({ found }) => found);
  const { releasesOwnedBy } = await import('../operator/generated-name.js');
  const records = link.group.includes('.') ? releases.flatMap(({ recorded }) => recorded ?? []) : [];
  const owned = await releasesOwnedBy(link, records);
  const isReconciler = ({ outline, declared }: NamedRelease): boolean => {
    const reconciler = outline.reconciler ?? declared?.reconciler;
    return !!reconciler && isSameLink(linkTo(reconciler.object), link);
  };
  // What the object deploys comes before what deploys the object.
  const tests: ((release: NamedRelease) => boolean | undefined)[] = [
    isReconciler,
    ({ recorded }) => recorded && owned.includes(recorded),
    ({ outline }) => outline.name === marked?.name && outline.namespace === marked.namespace,
    ({ declared }) => !!tracked && declared?.name === tracked.name,
  ];
  for (const test of tests) {
    const matches = new Map(releases.filter(test).map((release) => [release.outline.address, release]));
    const [match, other] = matches.values();
    if (!match) continue;
    if (other) {
      const message = `${formatLink(link)} belongs to ${count(matches.size, 'release')}.`;
      throw new KedgeError('ambiguous', message, { hint: choices([...matches.keys()]) });
    }
    // Someone who names one object may not mean a fix of all that stands beside it.
    if (certain && test !== isReconciler) {
      throw new KedgeError('usage', `${formatLink(link)} is an object, and this runbook runs on a release.`, {
        hint: `Name its release instead: ${match.outline.address}`,
      });
    }
    return { release: match };
  }
  const beside = releases.filter(({ outline }) => outline.namespace === link.namespace);
  const release = new KedgeError('not-found', `Kedge found no release that ${formatLink(link)} belongs to.`, {
    hint: choices(beside.map(({ outline }) => outline.label)),
  });
  return { release, place: { cluster: member.name, namespace: link.namespace || undefined } };
}
