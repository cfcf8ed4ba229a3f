import { isObject, type JsonObject, listAt, objectAt, textAt, type Value } from '../../../model/manifest/json.js';
import { thousandths } from '../../../model/schema/quantity.js';

/** By resource name, in thousandths of a unit, so that sums of CPU are exact. */
export type Amounts = Record<string, number>;

export const ONE = 1000;

export function amountsOf(quantities: Value): Amounts {
  const entries = Object.entries(isObject(quantities) ? quantities : {});
  return Object.fromEntries(
    entries.flatMap(([name, value]) => {
      const amount = thousandths(value);
      return amount === undefined ? [] : [[name, Number(amount)]];
    }),
  );
}

export function addAmounts(all: readonly Amounts[]): Amounts {
  return combine(all, (left, right) => left + right);
}

function combine(all: readonly Amounts[], join: (left: number, right: number) => number): Amounts {
  const total = new Map<string, number>();
  for (const [name, amount] of all.flatMap((each) => Object.entries(each)))
    total.set(name, join(total.get(name) ?? 0, amount));
  return Object.fromEntries(total);
}

/** As a person would write it for this resource. */
export function formatAmount(resource: string, amount: number): string {
  if (amount % ONE !== 0) return `${Math.round(amount)}m`;
  const units = amount / ONE;
  if (units === 0 || !/(memory|[.-]storage|^storage|hugepages-\w+)$/.test(resource)) return String(units);
  const power = [4, 3, 2, 1].find((each) => units % 1024 ** each === 0);
  if (power) return `${units / 1024 ** power}${'KMGT'[power - 1]}i`;
  return units % 1e6 === 0 ? `${units / 1e6}M` : String(units);
}

/** The entries of these LimitRanges that bound one type: Container, Pod or PersistentVolumeClaim. */
export function limitsFor(ranges: readonly JsonObject[], type: string): { range: string; limit: JsonObject }[] {
  return ranges.flatMap((range) =>
    listAt(range, 'spec', 'limits')
      .filter(isObject)
      .filter((limit) => limit.type === type)
      .map((limit) => ({ range: `LimitRange/${textAt(range, 'metadata', 'name')}`, limit })),
  );
}

/** The pod as admission completes it: a request falls back on the container's limit, and then both on a LimitRange. */
export function withDefaultResources(pod: JsonObject, ranges: readonly JsonObject[]): JsonObject {
  const defaults = limitsFor(ranges, 'Container').map(({ limit }) => {
    const limits = { ...objectAt(limit, 'max'), ...objectAt(limit, 'default') };
    return { limits, requests: { ...objectAt(limit, 'min'), ...limits, ...objectAt(limit, 'defaultRequest') } };
  });
  const stated = (container: Value, side: string): JsonObject =>
    Object.fromEntries(Object.entries(objectAt(container, 'resources', side)).filter(([, value]) => value !== null));
  const complete = (list: string): JsonObject[] =>
    listAt(pod, 'spec', list)
      .filter(isObject)
      .map((container) => {
        const limits = stated(container, 'limits');
        const own = { limits, requests: { ...limits, ...stated(container, 'requests') } };
        const resources = defaults.reduce(
          (has, more) => ({
            limits: { ...more.limits, ...has.limits },
            requests: { ...more.requests, ...has.requests },
          }),
          own,
        );
        return { ...container, resources };
      });
  const spec = {
    ...objectAt(pod, 'spec'),
    initContainers: complete('initContainers'),
    containers: complete('containers'),
  };
  return { ...pod, spec };
}

/** What a pod holds: its containers and sidecars together, or its largest init step if that is more. */
export function podAmounts(pod: JsonObject, side: 'requests' | 'limits'): Amounts {
  const of = (container: Value): Amounts => amountsOf(objectAt(container, 'resources', side));
  const sidecars: Amounts[] = [];
  const steps = listAt(pod, 'spec', 'initContainers').map((container) => {
    const step = addAmounts([...sidecars, of(container)]);
    if (textAt(container, 'restartPolicy') === 'Always') sidecars.push(of(container));
    return step;
  });
  const running = addAmounts([...sidecars, ...listAt(pod, 'spec', 'containers').map(of)]);
  const total = { ...combine([running, ...steps], Math.max), ...of(pod.spec) };
  const overhead = Object.entries(amountsOf(objectAt(pod, 'spec', 'overhead')));
  return addAmounts([total, Object.fromEntries(overhead.filter(([name]) => side === 'requests' || name in total))]);
}
