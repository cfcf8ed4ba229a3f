import { count, firstLines, listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { type JsonObject, objectAt, textAt } from '../../../model/manifest/json.js';
import { describeStall, isBatch, namePods, type NextPods } from './next-pods.js';
import { countsPod, isScoped, podUsage } from './quota-usage.js';
import { type Amounts, amountsOf, formatAmount } from './resources.js';
import { leastRoom } from './rollout.js';

/** A workload's pods before and after, as admitted. */
export interface PodDemand {
  next: NextPods;
  pod: JsonObject;
  old: JsonObject[];
}

/** What an object other than a pod takes beyond what it takes now. */
export interface ObjectDemand {
  name: string;
  more: Amounts;
}

/** What a deploy asks of one namespace's quotas. */
export interface Demand {
  workloads: PodDemand[];
  /** The pods of workloads that the deploy deletes. */
  freed: JsonObject[];
  objects: ObjectDemand[];
}

interface Shortfall {
  resource: string;
  /** The total that the namespace would need. */
  needed: number;
  who: string[];
  lines: string[];
  next?: NextPods;
  /** Only the overlap of old and new pods does not fit. */
  isSurge?: boolean;
}

/** `quota` has the limits that will hold, and the usage of now. Wherever the order of events is open, the kindest counts. */
export function judgeQuota(quota: JsonObject, demand: Demand): Conclusion[] {
  const name = `ResourceQuota/${textAt(quota, 'metadata', 'name')}`;
  const hard = amountsOf(objectAt(quota, 'spec', 'hard'));
  const used = amountsOf(objectAt(quota, 'status', 'used'));
  const shortfalls = Object.entries(hard).flatMap(([resource, limit]) => {
    const needs = [
      ...objectNeeds(quota, resource, used[resource] ?? 0, demand),
      ...podNeeds(quota, resource, used[resource] ?? 0, demand),
    ];
    return needs.find(({ needed }) => needed > limit) ?? [];
  });
  const [first] = shortfalls.toSorted((a, b) => Number(!!a.isSurge) - Number(!!b.isSurge));
  if (!first) return [];
  const amount = (resource: string, value: number = 0): string => formatAmount(resource, value);
  const raises = shortfalls.map(({ resource, needed }) => `${resource} to ${amount(resource, needed)}`);
  const who = listOf(first.who, 3);
  return [
    {
      code: 'quota-exceeded',
      severity: shortfalls.every(({ next }) => next?.starts === 'later') ? 'warning' : 'critical',
      subject: name,
      summary: first.isSurge
        ? `The rollout of ${who} will be stuck: ${name} has no room for a new pod beside the old ones.`
        : `${name} has no room for ${who}: that takes ${amount(first.resource, first.needed)} of ${first.resource}, and it allows ${amount(first.resource, hard[first.resource])}.`,
      cause: `The server refuses whatever would take the namespace over its quota.${first.next ? ` ${describeStall(first.next)}` : ''}`,
      evidence: firstLines(
        shortfalls.flatMap(({ resource, needed, lines }) => [
          `${resource}: ${amount(resource, used[resource])} of ${amount(resource, hard[resource])} is in use, and the deploy needs ${amount(resource, needed)} in all.`,
          ...lines,
        ]),
        10,
      ),
      advice: `Raise ${listOf(raises)} or more in the quota, or ${first.isSurge ? 'set maxUnavailable to 1 or more so that an old pod goes first' : 'ask for less'}.`,
    },
  ];
}

/** Helm deletes what leaves the release only after it has written the rest. */
function objectNeeds(quota: JsonObject, resource: string, used: number, { objects }: Demand): Shortfall[] {
  const changing = isScoped(quota) ? [] : objects.filter(({ more }) => more[resource]);
  const growing = changing.filter(({ more }) => more[resource]! > 0);
  if (growing.length === 0) return [];
  const lines = growing.map(({ name, more }) => `${name} takes ${formatAmount(resource, more[resource]!)} more.`);
  const needed = used + sum(changing.map(({ more }) => more[resource]!));
  return [{ resource, needed, who: growing.map(({ name }) => name), lines }];
}

function podNeeds(quota: JsonObject, resource: string, used: number, { workloads, freed }: Demand): Shortfall[] {
  const cost = (pod: JsonObject): number => (countsPod(quota, pod) ? (podUsage(pod)[resource] ?? 0) : 0);
  const all = workloads.map(({ next, pod, old }) => {
    const [each, costs] = [cost(pod), old.map(cost)];
    const before = sum(costs);
    const isReplaced = next.isChanged && next.starts === 'now';
    const lasting = isBatch(next) ? 0 : next.wanted * each;
    const after = isReplaced ? lasting : sum(costs.slice(0, next.wanted)) + Math.max(0, lasting - costs.length * each);
    const held =
      old.length > 0 ? `, in place of ${count(old.length, 'pod')} with ${formatAmount(resource, before)} in all` : '';
    const size = resource.endsWith('pods') ? '' : ` of ${formatAmount(resource, each)}${held}`;
    const line = `${next.name} needs ${count(isBatch(next) ? 1 : next.wanted, 'pod')}${size}.`;
    return { next, each, costs, before, after, isReplaced, line };
  });
  const asking = all.filter(({ next, each }) => each > 0 && next.starts !== 'never');
  // A quota that the deploy creates has counted nothing yet.
  const now = Math.max(used, sum(all.map(({ before }) => before)) + sum(freed.map(cost)));
  const settled = now - sum(freed.map(cost)) + sum(all.map(({ before, after }) => after - before));
  const lowest = now - sum(freed.map(cost)) + sum(all.map(({ before, after }) => Math.min(0, after - before)));

  const starting = asking.filter(({ next }) => !isBatch(next) && next.starts === 'now');
  const growing = starting.filter(({ before, after }) => after > before);
  const blamed = growing.length > 0 ? growing : starting.filter(({ isReplaced }) => isReplaced);
  const together = blamed.slice(0, 1).map(({ next }) => ({
    resource,
    needed: settled,
    next,
    who: blamed.map((each) => namePods(each.next)),
    lines: blamed.map(({ line }) => line),
  }));
  const alone = asking.flatMap(({ next, each, costs, before, after, isReplaced, line }): Shortfall[] => {
    const shortfall = { resource, next, who: [namePods(next)], lines: [line] };
    if (next.hook === 'pre') return [{ ...shortfall, needed: now - before + each }];
    if (isBatch(next))
      return [{ ...shortfall, needed: (next.hook || next.starts === 'later' ? settled : lowest) + each }];
    if (!isReplaced) return [];
    const others = lowest - Math.min(before, after);
    return [
      {
        ...shortfall,
        who: [next.name],
        isSurge: true,
        needed: others + leastRoom(next.workload, next.wanted, each, costs),
      },
    ];
  });
  return [...together, ...alone];
}

function sum(amounts: readonly number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}
