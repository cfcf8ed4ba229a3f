import {
  child,
  dig,
  isBlank,
  type JsonObject,
  listAt,
  objectAt,
  textAt,
  type Value,
} from '../../../model/manifest/json.js';
import { groupOf } from '../../../model/manifest/object-ref.js';
import type { Resource } from '../../../platform/kube/discovery.js';
import { everyContainer } from '../../health/containers.js';
import { type Amounts, amountsOf, ONE, podAmounts } from './resources.js';

const DEMANDED = /^(?:(requests|limits)\.)?(cpu|memory)$/;
const COUNTED_BY_NAME = [
  'configmaps',
  'persistentvolumeclaims',
  'replicationcontrollers',
  'resourcequotas',
  'secrets',
  'services',
];

/** What one admitted pod takes, under every name that a quota can give it. */
export function podUsage(pod: JsonObject): Amounts {
  const named = (side: 'requests' | 'limits', prefix: string): [string, number][] =>
    Object.entries(podAmounts(pod, side)).map(([name, amount]) => [prefix + name, amount]);
  return {
    ...Object.fromEntries([...named('requests', ''), ...named('requests', 'requests.'), ...named('limits', 'limits.')]),
    pods: ONE,
    'count/pods': ONE,
  };
}

/** What any other object takes. */
export function objectUsage(
  object: JsonObject,
  { apiVersion, plural }: Pick<Resource, 'apiVersion' | 'plural'>,
): Amounts {
  const group = groupOf(apiVersion);
  const usage: Amounts = { [`count/${plural}${group && `.${group}`}`]: ONE };
  if (group !== '') return usage;
  if (COUNTED_BY_NAME.includes(plural)) usage[plural] = ONE;
  if (plural === 'persistentvolumeclaims') {
    const storage = amountsOf(objectAt(object, 'spec', 'resources', 'requests')).storage ?? 0;
    const className = textAt(object, 'spec', 'storageClassName');
    for (const prefix of ['', ...(className ? [`${className}.storageclass.storage.k8s.io/`] : [])])
      Object.assign(usage, { [`${prefix}requests.storage`]: storage, [`${prefix}${plural}`]: ONE });
  }
  const type = plural === 'services' && textAt(object, 'spec', 'type');
  if (type === 'LoadBalancer') usage['services.loadbalancers'] = ONE;
  if (
    type === 'NodePort' ||
    (type === 'LoadBalancer' && dig(object, 'spec', 'allocateLoadBalancerNodePorts') !== false)
  )
    usage['services.nodeports'] = listAt(object, 'spec', 'ports').length * ONE;
  return usage;
}

function scopesOf(quota: JsonObject): Value[] {
  return [
    ...listAt(quota, 'spec', 'scopes').map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...listAt(quota, 'spec', 'scopeSelector', 'matchExpressions'),
  ];
}

export function isScoped(quota: JsonObject): boolean {
  return scopesOf(quota).length > 0;
}

export function countsPod(quota: JsonObject, pod: JsonObject): boolean {
  const isTerminating = typeof dig(pod, 'spec', 'activeDeadlineSeconds') === 'number';
  const isBestEffort = (['requests', 'limits'] as const).every((side) => {
    const { cpu, memory } = podAmounts(pod, side);
    return !cpu && !memory;
  });
  const priority = textAt(pod, 'spec', 'priorityClassName') ?? '';
  return scopesOf(quota).every((scope) => {
    const isListed = listAt(scope, 'values').includes(priority);
    const byOperator = { In: isListed, NotIn: !isListed, Exists: priority !== '', DoesNotExist: priority === '' };
    const byScope = {
      Terminating: isTerminating,
      NotTerminating: !isTerminating,
      BestEffort: isBestEffort,
      NotBestEffort: !isBestEffort,
      PriorityClass: child(byOperator, textAt(scope, 'operator') ?? ''),
      CrossNamespacePodAffinity: /"(namespaces":\["|namespaceSelector":\{)/.test(
        JSON.stringify(dig(pod, 'spec', 'affinity') ?? {}),
      ),
    };
    return child(byScope, textAt(scope, 'scopeName') ?? '') === true;
  });
}

/** A quota on CPU or memory refuses a pod in which any container does not state it. */
export function unstatedResources(quota: JsonObject, pod: JsonObject): { resource: string; containers: string[] }[] {
  if (!countsPod(quota, pod) || !isBlank(dig(pod, 'spec', 'resources'))) return [];
  return Object.keys(objectAt(quota, 'spec', 'hard')).flatMap((resource) => {
    const [match, side = 'requests', name] = DEMANDED.exec(resource) ?? [];
    const lacking = match
      ? everyContainer(pod).filter((each) => dig(each, 'resources', side, name!) === undefined)
      : [];
    return lacking.length > 0
      ? [{ resource: `${side}.${name}`, containers: lacking.map((each) => String(each.name)) }]
      : [];
  });
}
