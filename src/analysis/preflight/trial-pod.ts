import { remember } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { type JsonObject, listAt, objectAt, textAt } from '../../model/manifest/json.js';
import { ApiError } from '../../platform/kube/api-client.js';
import { isRewritten } from './deploy.js';
import { isAboutTheObject } from './dry-run.js';
import { type NextPods, specOf } from './pods/next-pods.js';
import { withDefaultResources } from './pods/resources.js';
import type { Rehearsal } from './rehearsal.js';

/** What admission says to one pod of a workload. The dry run of a workload does not ask that. */
export interface Trial {
  /** With the server's additions if it admitted the pod, else with what LimitRanges would add. */
  pod: JsonObject;
  /** Every check before the quota's has passed. */
  isAdmitted: boolean;
  refusal?: ApiError;
  /** The pod was sent without something that the deploy has yet to create. */
  isPartial: boolean;
  /** The LimitRanges that will hold when it starts. */
  ranges: JsonObject[];
}

const LIMIT_RANGE = { apiVersion: 'v1', kind: 'LimitRange' };
const BY_QUOTA = /(exceeded|failed|insufficient|status unknown for) quota/;
const LACKS_SOMETHING =
  /error looking up service account|no PriorityClass with name|RuntimeClass ".*" not found|^namespaces ".*" not found/;
const CREATED_FIRST = {
  serviceAccountName: 'ServiceAccount',
  serviceAccount: 'ServiceAccount',
  priorityClassName: 'PriorityClass',
  runtimeClassName: 'RuntimeClass',
};

const trials = new WeakMap<NextPods, Promise<Trial>>();

export function trialOf(next: NextPods, rehearsal: Rehearsal): Promise<Trial> {
  return remember(trials, next, () => tryPod(next, rehearsal));
}

/** Whether the deploy first changes an object of this kind that the server's answer rested on. */
export function changesFirst(kind: string, next: NextPods, { deploy }: Rehearsal): boolean {
  const governs = ({ ref }: { ref: NextPods['ref'] }): boolean =>
    ref.kind === kind && (ref.namespace ?? ref.name) === next.ref.namespace;
  const written = deploy.targets.filter(isRewritten);
  return next.hook !== 'pre' && [...written, ...deploy.leaving].some(governs);
}

async function tryPod(next: NextPods, rehearsal: Rehearsal): Promise<Trial> {
  const { deploy, facts } = rehearsal;
  const { namespace } = next.ref;
  const coming = [...deploy.targets, ...deploy.hooks].filter(({ live }) => !live);
  const awaited = Object.entries(CREATED_FIRST).flatMap(([field, kind]) =>
    coming.some(({ ref }) => ref.kind === kind && ref.name === textAt(next.pod, 'spec', field)) ? [field] : [],
  );
  const ref = { apiVersion: 'v1', kind: 'Pod', namespace, name: next.ref.name };
  const ask = async (): Promise<JsonObject | KedgeError> => {
    const answer = await attempt(deploy.cluster.create(ref, podFor(next, awaited), { dryRun: true }));
    if (hasCode(answer, 'forbidden') && !(answer instanceof ApiError && isAboutTheObject(answer))) throw answer;
    return answer;
  };
  const [answer, ranges = []] = await Promise.all([
    deploy.optional.read(ask(), 'create pods (as dry runs)', "try new pods against the cluster's admission policies"),
    facts[next.hook === 'pre' ? 'list' : 'listAfter'](LIMIT_RANGE, namespace, 'check new pods against LimitRanges'),
  ]);
  const trial = {
    pod: withDefaultResources(next.pod, ranges),
    isAdmitted: false,
    isPartial: awaited.length > 0,
    ranges,
  };
  if (!answer) return trial;
  if (!(answer instanceof KedgeError)) {
    const named = Object.fromEntries(awaited.map((field) => [field, specOf(next.pod)[field]]));
    const pod = changesFirst('LimitRange', next, rehearsal)
      ? trial.pod
      : { ...answer, spec: { ...specOf(answer), ...named } };
    return { ...trial, pod, isAdmitted: true };
  }
  // The quota comes last, and judges this pod on top of all the old ones.
  if (BY_QUOTA.test(answer.message)) return { ...trial, isAdmitted: true };
  const isVerdict = answer instanceof ApiError && isAboutTheObject(answer) && !LACKS_SOMETHING.test(answer.message);
  return isVerdict ? { ...trial, refusal: answer } : trial;
}

/** As its controller would make it. Some policies refuse a pod that has no owner. */
function podFor({ ref, pod, workload }: NextPods, without: readonly string[]): JsonObject {
  const claims = listAt(workload, 'spec', 'volumeClaimTemplates').map((claim) => textAt(claim, 'metadata', 'name')!);
  const volumes = [
    ...listAt(pod, 'spec', 'volumes').filter((volume) => !claims.includes(textAt(volume, 'name')!)),
    ...claims.map((name) => ({ name, persistentVolumeClaim: { claimName: `${name}-${ref.name}-0` } })),
  ];
  const kind = { Deployment: 'ReplicaSet', CronJob: 'Job' }[ref.kind] ?? ref.kind;
  const { labels, annotations } = objectAt(pod, 'metadata');
  const owner = {
    apiVersion: ref.apiVersion,
    kind,
    name: ref.name,
    uid: '00000000-0000-0000-0000-000000000000',
    controller: true,
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { generateName: `${ref.name.replace(/-$/, '')}-`, labels, annotations, ownerReferences: [owner] },
    spec: { ...specOf(pod), volumes, ...Object.fromEntries(without.map((field) => [field, undefined])) },
  };
}
