import { groupBy } from '../../../base/collections.js';
import { count, listOf } from '../../../base/words.js';
import { lastKey } from '../../../model/manifest/field-path.js';
import { dig, type JsonObject, listAt, textAt, type Value } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import { releaseOf } from '../../../model/release/marks.js';
import { sameQuantity, thousandths } from '../../../model/schema/quantity.js';
import { placesIn } from './complaints.js';
import { couldNotRead, type LookupKind } from './lookup.js';
import { describeOwner, describeWanted, spellLive } from './origin.js';
import { namespaceOfWrite, type RefusalRule, type RefusedWrite, type Trace, whenText } from './refusal.js';

const USERS_SHOWN = 4;

/** Which objects use up a quota's resource. */
const COUNTED: [RegExp, LookupKind][] = [
  [/(^|[./])(requests\.storage|persistentvolumeclaims)$/, 'PersistentVolumeClaim'],
  [/^(count\/)?services/, 'Service'],
  [/^(count\/)?secrets$/, 'Secret'],
  [/^(count\/)?configmaps$/, 'ConfigMap'],
  [/^((count\/)?pods|cpu|memory|(requests|limits)\..*)$/, 'Pod'],
];

export const quotaRules: readonly RefusalRule[] = [
  whenText(
    /exceeded quota: ([\w.-]+), requested: (\S+), used: (\S+), limited: (\S*\w)/,
    ([name, requested, used, limited], { object }) => ({
      code: 'object-rejected',
      problem: `it would exceed ResourceQuota/${name}`,
      cause: `It asks for ${requested}. The namespace already used ${used}, and may use ${limited}.`,
      advice: 'Ask for less, delete what the namespace no longer needs, or have the quota raised.',
      trace: (write) => traceQuota(name!, amountsIn(requested!), namespaceOfWrite(write, object), write),
    }),
  ),
  whenText(/failed quota: ([\w.-]+): must specify (.*)/, ([name, missing], { object, quote }) => ({
    code: 'object-rejected',
    problem: `ResourceQuota/${name} requires resource requests or limits that are not set`,
    cause: `Under a quota on CPU or memory, every container must set them. Missing: ${quote(missing!)}`,
    advice: 'Set those requests and limits in the values, or have a LimitRange give the namespace defaults.',
    trace: (write) => traceQuota(name!, [], namespaceOfWrite(write, object), write),
  })),
  whenText(
    /(maximum|minimum) (\S+) usage per (\w+) is ([\w.]*\w)[,.] +(?:but \w+ is ([\w.]*\w))?/,
    ([side, resource, type, bound, asked], { object }) => ({
      code: 'object-rejected',
      problem: `a LimitRange sets a ${side} of ${bound} ${resource} for each ${type}`,
      cause: `It asks for ${asked ?? 'no amount'}, and the namespace's LimitRange allows ${side === 'maximum' ? 'at most' : 'no less than'} ${bound}.`,
      advice: 'Bring the amount within the range in the values, or have the LimitRange changed.',
      trace: (write) =>
        traceRange(
          { side: side!.slice(0, 3), resource: resource!, type: type!, bound: bound!, asked },
          namespaceOfWrite(write, object),
          write,
        ),
    }),
  ),
  whenText(/(\S+) max limit to request ratio per (\w+) is ([\w.]*\w)/, ([resource, type, bound], { object }) => ({
    code: 'object-rejected',
    problem: `a LimitRange lets a ${type}'s ${resource} limit be at most ${bound} times its request`,
    cause: 'The limit is too far above the request, or one of them is not set.',
    advice: 'Raise the request or lower the limit in the values, or have the LimitRange changed.',
    trace: (write) =>
      traceRange(
        { side: 'maxLimitRequestRatio', resource: resource!, type: type!, bound: bound! },
        namespaceOfWrite(write, object),
        write,
      ),
  })),
];

function amountsIn(list: string): [resource: string, amount: string][] {
  return list.split(',').map((pair) => pair.split('=') as [string, string]);
}

const amountOf = (value: Value): bigint => thousandths(value) ?? 0n;

async function traceQuota(
  name: string,
  requested: [string, string][],
  namespace: string | undefined,
  write: RefusedWrite,
): Promise<Trace> {
  if (!namespace) return {};
  const subject = `ResourceQuota/${name}`;
  const quotas = await write.lookup.list('ResourceQuota', namespace);
  if (!quotas) return { subject, ...couldNotRead(subject) };
  const quota = quotas.find((each) => refOf(each).name === name);
  // Without a release, the namespace is only a guess.
  if (!quota) return write.release ? { subject, evidence: [`${subject} is gone now.`], stands: false } : {};
  const evidence: string[] = [];
  let isShort = requested.length === 0;
  for (const [resource, amount] of requested) {
    const [used = '0', hard] = [textAt(quota, 'status', 'used', resource), textAt(quota, 'spec', 'hard', resource)];
    evidence.push(hard ? `Now ${used} of ${hard} ${resource} is used.` : `It no longer limits ${resource}.`);
    if (!hard || amountOf(used) + amountOf(amount) <= amountOf(hard)) continue;
    isShort = true;
    evidence.push(
      ...(await describeUsers(resource, namespace, write)),
      ...describeAsked(resource.split('.').at(-1)!, undefined, write),
    );
  }
  return { subject, evidence: [...evidence, describeOwner(quota, write)], stands: isShort };
}

async function describeUsers(resource: string, namespace: string, write: RefusedWrite): Promise<string[]> {
  const kind = COUNTED.find(([pattern]) => pattern.test(resource))?.[1];
  const listed = (kind && (await write.lookup.list(kind, namespace))) ?? [];
  const objects = listed.filter((object) => isCounted(object, resource));
  if (objects.length === 0) return [];
  const sizes = objects.map((object) => ({ object, amounts: amountsUsed(object, resource) }));
  const total = ({ amounts }: (typeof sizes)[number]): number =>
    Number(amounts.reduce((sum, each) => sum + amountOf(each), 0n));
  const largest = sizes.filter(({ amounts }) => amounts.length > 0).toSorted((a, b) => total(b) - total(a));
  if (largest.length > 0)
    return [
      `It is used by ${listOf(
        largest.map(({ object, amounts }) => `${spellLive(object, write)} (${amounts.join(' + ')})`),
        USERS_SHOWN,
      )}.`,
    ];
  const holderOf = (object: JsonObject): string => {
    if (textAt(object, 'metadata', 'labels', 'owner') === 'helm')
      return "Helm's release records, which --history-max limits";
    return releaseOf(object) ? `release ${releaseOf(object)!.name}` : spellLive(object, write);
  };
  const holders = [...groupBy(objects, holderOf)].toSorted((a, b) => b[1].length - a[1].length);
  return [
    `It is used by ${listOf(
      holders.map(([holder, own]) => (own.length > 1 ? `${holder} (${count(own.length, kind!)})` : holder)),
      USERS_SHOWN,
    )}.`,
  ];
}

function isCounted(object: JsonObject, resource: string): boolean {
  const [type, storageClass] = [
    textAt(object, 'spec', 'type'),
    /^(.+)\.storageclass\.storage\.k8s\.io\//.exec(resource)?.[1],
  ];
  if (storageClass) return textAt(object, 'spec', 'storageClassName') === storageClass;
  if (resource === 'services.loadbalancers') return type === 'LoadBalancer';
  if (resource === 'services.nodeports') return type === 'LoadBalancer' || type === 'NodePort';
  return !/^(Succeeded|Failed)$/.test(textAt(object, 'status', 'phase') ?? '');
}

/** Empty for a quota that counts objects. */
function amountsUsed(object: JsonObject, resource: string): string[] {
  const [, side = 'requests', name] = /^(?:.*\/(?=requests\.storage))?(?:(requests|limits)\.)?(.+)$/.exec(resource)!;
  return [object.spec, ...listAt(object, 'spec', 'containers')].flatMap(
    (holder) => textAt(holder, 'resources', side, name!) ?? [],
  );
}

function describeAsked(resource: string, amount: string | undefined, write: RefusedWrite): string[] {
  return placesIn(write.target?.wanted)
    .filter(
      ({ path, value }) =>
        path.includes('resources') && lastKey(path) === resource && (!amount || sameQuantity(value, amount)),
    )
    .slice(0, 2)
    .map(({ path }) => describeWanted(path, write));
}

interface Bound {
  side: string;
  resource: string;
  type: string;
  bound: string;
  asked?: string;
}

async function traceRange(
  { side, resource, type, bound, asked }: Bound,
  namespace: string | undefined,
  write: RefusedWrite,
): Promise<Trace> {
  if (!namespace) return {};
  const ranges = await write.lookup.list('LimitRange', namespace);
  if (!ranges) return couldNotRead('the LimitRanges');
  const forbids = (limit: Value): boolean => {
    if (limit === undefined || !asked) return sameQuantity(limit, bound);
    return side === 'max' ? amountOf(asked) > amountOf(limit) : amountOf(asked) < amountOf(limit);
  };
  const range = ranges.find((each) =>
    listAt(each, 'spec', 'limits').some(
      (limit) => textAt(limit, 'type') === type && forbids(dig(limit, side, resource)),
    ),
  );
  if (!range)
    return write.release ? { evidence: ['No LimitRange of the namespace has that limit now.'], stands: false } : {};
  return {
    evidence: [
      `The limit is set in ${spellLive(range, write)}.`,
      describeOwner(range, write),
      ...describeAsked(resource, asked, write),
    ],
    stands: true,
  };
}
