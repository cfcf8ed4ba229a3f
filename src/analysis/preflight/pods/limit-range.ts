import { type JsonObject, objectAt, textAt } from '../../../model/manifest/json.js';
import { everyContainer } from '../../health/containers.js';
import { type Amounts, amountsOf, formatAmount, limitsFor, podAmounts, withDefaultResources } from './resources.js';

/** Why a namespace's LimitRanges refuse this pod, in sentences. */
export function limitRangeViolations(template: JsonObject, ranges: readonly JsonObject[]): string[] {
  const pod = withDefaultResources(template, ranges);
  const stated = everyContainer(template);
  const ofContainers = everyContainer(pod).flatMap((container, index) => {
    const who = `Container ${textAt(container, 'name')}`;
    const [requests, limits] = ['requests', 'limits'].map((side) => amountsOf(objectAt(container, 'resources', side)));
    const own = amountsOf(objectAt(stated[index], 'resources', 'limits'));
    return limitsFor(ranges, 'Container').flatMap(({ range, limit }) => [
      ...outOfBounds(who, requests!, limits!, range, limit),
      ...Object.entries(amountsOf({ ...objectAt(limit, 'max'), ...objectAt(limit, 'default') }))
        .filter(([name, amount]) => !(name in own) && limits![name] === amount && requests![name]! > amount)
        .map(
          ([name, amount]) =>
            `${who} requests ${formatAmount(name, requests![name]!)} of ${name} and sets no limit, so it gets the lower default limit of ${range}, ${formatAmount(name, amount)}.`,
        ),
    ]);
  });
  const ofPod = limitsFor(ranges, 'Pod').flatMap(({ range, limit }) =>
    outOfBounds('The pod', podAmounts(pod, 'requests'), podAmounts(pod, 'limits'), range, limit),
  );
  return [...ofContainers, ...ofPod];
}

/** A claim has only a request, which both bounds apply to. */
export function claimViolations(claim: JsonObject, ranges: readonly JsonObject[]): string[] {
  const requests = amountsOf(objectAt(claim, 'spec', 'resources', 'requests'));
  return limitsFor(ranges, 'PersistentVolumeClaim').flatMap(({ range, limit }) =>
    outOfBounds(`Claim ${textAt(claim, 'metadata', 'name')}`, requests, requests, range, limit),
  );
}

function outOfBounds(who: string, requests: Amounts, limits: Amounts, range: string, limit: JsonObject): string[] {
  const check = (bound: string, judge: (name: string, amount: number) => string | false): string[] =>
    Object.entries(amountsOf(limit[bound])).flatMap(([name, amount]) => judge(name, amount) || []);
  const has = (name: string, amount: number | undefined, side: string): string =>
    amount === undefined
      ? `${who} sets no ${side} for ${name}`
      : `${who} asks for ${formatAmount(name, amount)} of ${name}`;
  return [
    ...check(
      'min',
      (name, least) =>
        (requests[name] ?? -1) < least &&
        `${has(name, requests[name], 'request')}, and ${range} demands at least ${formatAmount(name, least)}.`,
    ),
    ...check('max', (name, most) => {
      const asked = limits[name] === undefined ? undefined : Math.max(limits[name], requests[name] ?? 0);
      return (
        (asked ?? Infinity) > most &&
        `${has(name, asked, 'limit')}, and ${range} allows at most ${formatAmount(name, most)}.`
      );
    }),
    ...check('maxLimitRequestRatio', (name, ratio) => {
      const [request, ceiling] = [requests[name], limits[name]];
      const rule = `${range} allows a limit of at most ${ratio / 1000} times the request`;
      if (!request || !ceiling) return `${who} lacks a request or a limit for ${name}, and ${rule}.`;
      return (
        (ceiling * 1000) / request > ratio &&
        `${who} requests ${formatAmount(name, request)} of ${name} with a limit of ${formatAmount(name, ceiling)}, and ${rule}.`
      );
    }),
  ];
}
