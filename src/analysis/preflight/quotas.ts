import { unique } from '../../base/collections.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { dig, type JsonObject } from '../../model/manifest/json.js';
import { selectorMatches } from '../../model/manifest/label-selector.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { storageResources } from '../../sources/helm/record-ref.js';
import { hasPodEnded, isWorkload, numberAt, objectName, podTemplateOf } from '../health/workload.js';
import { newClaimsOf, type NextPods } from './pods/next-pods.js';
import { type Demand, judgeQuota, type ObjectDemand } from './pods/quota.js';
import { objectUsage } from './pods/quota-usage.js';
import { addAmounts, withDefaultResources } from './pods/resources.js';
import type { Rehearsal } from './rehearsal.js';
import { trialOf } from './trial-pod.js';

const QUOTA = { apiVersion: 'v1', kind: 'ResourceQuota' };
const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', plural: 'persistentvolumeclaims' };
const BENEFIT = 'check the deploy against quotas';
/** With this many records, Helm by default deletes one before it writes the next. */
const HISTORY_MAX = 10;

export async function quotasFor({ ref, hook }: NextPods, { facts }: Rehearsal): Promise<JsonObject[]> {
  return (await facts[hook === 'pre' ? 'list' : 'listAfter'](QUOTA, ref.namespace, BENEFIT)) ?? [];
}

/** A dry run asks about one object at a time, and about no pod. This adds up the whole deploy. */
export async function predictQuotas(rehearsal: Rehearsal): Promise<Conclusion[]> {
  const { deploy, facts, pods, dryRuns } = rehearsal;
  const writing = [
    ...pods.filter(({ starts }) => starts !== 'never'),
    ...dryRuns.map(({ target }) => target).filter(({ live }) => !live),
  ];
  const namespaces = unique([deploy.release.namespace, ...writing.flatMap(({ ref }) => ref.namespace ?? [])]);
  const judged = namespaces.map(async (namespace) => {
    const [now = [], after = []] = await Promise.all([
      facts.list(QUOTA, namespace, BENEFIT),
      facts.listAfter(QUOTA, namespace, BENEFIT),
    ]);
    if (now.length + after.length === 0) return [];
    const demand = await demandIn(namespace, rehearsal);
    const during = (isEarly: boolean): Demand => ({
      workloads: demand.workloads.filter(({ next }) => (next.hook === 'pre') === isEarly),
      freed: isEarly ? [] : demand.freed,
      objects: isEarly ? [] : demand.objects,
    });
    const found = [
      ...now.flatMap((quota) => judgeQuota(quota, during(true))),
      ...after.flatMap((quota) => judgeQuota(quota, during(false))),
    ];
    return found.filter(({ subject }, index) => found.findIndex((other) => other.subject === subject) === index);
  });
  return (await Promise.all(judged)).flat();
}

async function demandIn(namespace: string, rehearsal: Rehearsal): Promise<Demand> {
  const { deploy, facts } = rehearsal;
  const [running, ranges = []] = await Promise.all([
    facts.list({ apiVersion: 'v1', kind: 'Pod' }, namespace, 'count exactly what old pods give back to a quota'),
    facts.list({ apiVersion: 'v1', kind: 'LimitRange' }, namespace, BENEFIT),
  ]);
  const podsOf = (live: JsonObject | undefined): JsonObject[] => {
    const selector = dig(live, 'spec', 'selector');
    if (!live || !selector) return [];
    if (running)
      return running.filter(
        (pod) => !hasPodEnded(pod) && selectorMatches(selector, dig(pod, 'metadata', 'labels')) && isMadeBy(pod, live),
      );
    const length = Math.max(
      ...['replicas', 'currentNumberScheduled', 'active'].map((field) => numberAt(live, 'status', field)),
    );
    return Array.from({ length }, () => withDefaultResources(podTemplateOf(live), ranges));
  };
  const here = rehearsal.pods.filter(({ ref }) => ref.namespace === namespace && ref.kind !== 'Pod');
  const workloads = here.map(async (next) => ({
    next,
    pod: next.starts === 'never' ? withDefaultResources(next.pod, ranges) : (await trialOf(next, rehearsal)).pod,
    old: podsOf(next.live),
  }));
  const leaving = deploy.leaving.filter(({ ref }) => ref.namespace === namespace && isWorkload(ref));
  return {
    workloads: await Promise.all(workloads),
    freed: leaving.flatMap(({ live }) => podsOf(live)),
    objects: [...(await objectDemands(namespace, rehearsal)), ...(await claimDemands(namespace, here, rehearsal))],
  };
}

/** Selectors may overlap, but a pod's name begins with its workload's. */
function isMadeBy(pod: JsonObject, workload: JsonObject): boolean {
  return objectName(pod).startsWith(objectName(workload).slice(0, 50));
}

/** An object that is refused by itself has a finding already. */
async function objectDemands(namespace: string, { deploy, dryRuns }: Rehearsal): Promise<ObjectDemand[]> {
  const written = dryRuns.filter(({ target, rejection }) => target.ref.namespace === namespace && !rejection);
  const demands = written.map(async ({ target: { name, ref, live, sent }, result }) => {
    const resource = await deploy.cluster.resourceOf(ref);
    const before = Object.entries(live ? objectUsage(live, resource) : {}).map(([key, amount]) => [key, -amount]);
    return { name, more: addAmounts([objectUsage(result ?? sent, resource), Object.fromEntries(before)]) };
  });
  const history = deploy.seen?.release.history ?? [];
  const addsRecord = namespace === deploy.release.namespace && history.length < HISTORY_MAX;
  const record = {
    name: "Helm's record of the new revision",
    more: objectUsage({}, storageResources[history.at(-1)?.storage ?? 'secret']),
  };
  return [...(addsRecord ? [record] : []), ...(await Promise.all(demands))];
}

async function claimDemands(
  namespace: string,
  pods: readonly NextPods[],
  { facts }: Rehearsal,
): Promise<ObjectDemand[]> {
  const stateful = pods.filter(({ ref }) => isKind(ref, 'StatefulSet', 'apps'));
  const existing = stateful.length > 0 && (await facts.list(CLAIM, namespace, BENEFIT));
  if (!existing) return [];
  return stateful.map((next) => {
    const claims = newClaimsOf(next).filter((claim) => !existing.map(objectName).includes(objectName(claim)));
    return { name: `the storage of ${next.name}`, more: addAmounts(claims.map((claim) => objectUsage(claim, CLAIM))) };
  });
}
