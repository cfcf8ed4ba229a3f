import { uniqueBy } from '../../../base/collections.js';
import { diffFields, type FieldChange } from '../../../model/manifest/field-diff.js';
import { formatPath, isSelector, lastKey, startsWith } from '../../../model/manifest/field-path.js';
import { dig, type JsonObject } from '../../../model/manifest/json.js';
import { identityOf, objectIn, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { configUses } from '../../health/config-use.js';
import type { Problem, ProblemReason } from '../../health/health.js';
import { claimsOf } from '../../health/placement-symptoms.js';
import { isPodReady, podTemplateOf, podTemplatePath } from '../../health/workload.js';
import type { ObservedWorkload } from '../observation/workloads.js';

/** A workload, and the problem that says most about why it fails. */
export interface FailingWorkload extends ObservedWorkload {
  problem: Problem;
}

/** A change to one of the release's objects that may account for a problem. Its path is empty when the whole object came or went. */
export interface Suspect extends FieldChange {
  ref: ObjectRef;
}

const PROGRAM = /\.(image|command|args)\b/;

/** The fields that decide each reason. */
const DECIDED_BY: Partial<Record<ProblemReason, RegExp>> = {
  'image-pull': /\.(image|imagePullSecrets|imagePullPolicy|serviceAccountName)\b/,
  'missing-config': /\.(env|envFrom|volumes|volumeMounts)\b/,
  'out-of-memory': /\.resources\b(?!.*\.cpu$)/,
  unschedulable:
    /\.(resources|nodeSelector|affinity|tolerations|topologySpreadConstraints|hostPort|hostNetwork|runtimeClassName)\b/,
  volume: /\.(volumes|volumeClaimTemplates)\b/,
  quota: /\.(resources|priorityClassName)\b/,
  'limit-range': /\.resources\b/,
  'pod-security': /\.(securityContext|volumes|host(Network|PID|IPC|Port))\b/,
  'service-account': /\.serviceAccount(Name)?$/,
  evicted: /ephemeral-storage|\.sizeLimit$/,
  'readiness-probe': /\.(readinessProbe|ports)\b/,
  'liveness-probe': /\.(livenessProbe|startupProbe|ports)\b/,
  'startup-probe': /\.(startupProbe|ports)\b/,
  'cannot-start': /\.(image|command|args|securityContext|lifecycle)\b/,
  crash: PROGRAM,
};

/** With these, no pod of the template ever runs, so its program and settings play no part. */
export const BEFORE_START: readonly ProblemReason[] = [
  'image-pull',
  'missing-config',
  'unschedulable',
  'volume',
  'quota',
  'limit-range',
  'pod-security',
  'service-account',
];

/** With these, one more pod can be too many, however good its template. */
export const NEEDS_ROOM: readonly ProblemReason[] = ['quota', 'unschedulable', 'volume'];

/** These only restart the pods. */
const RESTART_MARK = /checksum|hash|restart|roll|timestamp|revision|version|chart/i;

export const DIRECT = 3;

/** How well a change would account for the problem: 0 is not at all, and `DIRECT` is a field that decides it. */
export function suspicionOf(change: Suspect, failing: FailingWorkload): number {
  const { ref, path, before, after } = change;
  const { reason, container, culprit } = failing.problem;
  if (identityOf(ref, failing.ref.namespace) !== identityOf(failing.ref)) return suspicionOfNeighbour(change, failing);
  const field = formatPath(path);
  if (path.length === 0) return after === undefined ? 0 : DIRECT;
  if (field === 'spec.replicas') {
    return Number(after ?? 1) > Number(before ?? 1) && (NEEDS_ROOM.includes(reason) || before === 0) ? 2 : 0;
  }
  if (!isInPodTemplate(change) && path[1] !== 'volumeClaimTemplates') return 0;
  const at = path.findIndex((segment) => segment === 'containers' || segment === 'initContainers');
  const item = at < 0 ? undefined : path[at + 1];
  const isOwn = !container || !isSelector(item) || item.name === container;
  const isWhole = at >= 0 && path.length <= at + 2;
  if (isOwn && (isWhole || DECIDED_BY[reason]?.test(field))) {
    // Of the many references to Secrets and ConfigMaps, only one to the missing thing counts.
    const named = reason === 'missing-config' && culprit !== undefined;
    const isMentioned = JSON.stringify(after ?? '').includes(`"${culprit?.split('/')[1]}"`);
    return !named || isMentioned ? DIRECT : Number(['key', 'optional'].includes(lastKey(path)));
  }
  // Any change of a Deployment's template starts new pods beside the old ones.
  const isSurge = ref.kind === 'Deployment' && NEEDS_ROOM.includes(reason) && failing.health.pods?.old.some(isPodReady);
  if (BEFORE_START.includes(reason)) return isSurge ? (path.includes('metadata') ? 0.25 : 0.5) : 0;
  if (!path.includes('metadata')) return isOwn ? (PROGRAM.test(field) ? 2.5 : 2) : 1;
  return reason === 'webhook' || reason === 'pod-refused' ? 1 : Number(!RESTART_MARK.test(lastKey(path)));
}

export function isInPodTemplate({ ref, path }: Suspect): boolean {
  return ref.kind === 'Pod' ? path[0] === 'spec' : startsWith(path, podTemplatePath(ref.kind));
}

function suspicionOfNeighbour({ ref, path, change }: Suspect, { live, problem, ref: own }: FailingWorkload): number {
  if (path[0] === 'metadata' || (ref.namespace ?? own.namespace) !== own.namespace) return 0;
  const { reason, culprit } = problem;
  const template = podTemplateOf(live);
  const uses = configUses(template).filter(({ kind, name }) => kind === ref.kind && name === ref.name);
  const isRead = uses.some((use) => path.length < 2 || use.readsKey(lastKey(path)));
  const isCulprit = culprit === `${ref.kind}/${ref.name}` || culprit === ref.kind;
  if (reason === 'missing-config') return change === 'removed' && isRead && (isCulprit || !culprit) ? DIRECT : 0;
  if (isCulprit) return DIRECT;
  if (reason === 'volume')
    return ref.kind === 'PersistentVolumeClaim' && claimsOf(template).includes(ref.name) ? DIRECT : 0;
  if (reason === 'image-pull')
    return ref.kind === 'Secret' &&
      JSON.stringify(dig(template, 'spec', 'imagePullSecrets') ?? '').includes(`"${ref.name}"`)
      ? 2
      : 0;
  return isRead && !BEFORE_START.includes(reason) ? 2 : 0;
}

/** Those that could account for the problem, the likeliest first. */
export function suspectsAmong<Change extends Suspect>(changes: readonly Change[], failing: FailingWorkload): Change[] {
  return changes
    .map((change) => ({ change, suspicion: suspicionOf(change, failing) }))
    .filter(({ suspicion }) => suspicion > 0)
    .toSorted((a, b) => b.suspicion - a.suspicion)
    .map(({ change }) => change);
}

const NEIGHBOURS = ['ConfigMap', 'Secret', 'ServiceAccount', 'PersistentVolumeClaim', 'ResourceQuota', 'LimitRange'];

/** What differs between two revisions that could account for the problem. `home` is the release's namespace. */
export function suspectsBetween(
  before: ParsedRevision,
  after: ParsedRevision,
  failing: FailingWorkload,
  home: string,
): Suspect[] {
  const refs = [...before.objects, ...after.objects]
    .map(({ ref }) => ({ ...ref, namespace: ref.namespace ?? home }))
    .filter((ref) => NEIGHBOURS.includes(ref.kind) || identityOf(ref) === identityOf(failing.ref));
  const changes = uniqueBy(refs, identityOf).flatMap((ref): Suspect[] => {
    const [old, fresh] = [before, after].map((each) => storedBody(each, ref, home));
    if (old && fresh) return diffFields(old, fresh).map((field) => ({ ...field, ref }));
    return [{ ref, path: [], change: old ? 'removed' : 'added', before: old, after: fresh }];
  });
  return suspectsAmong(changes, failing);
}

export function storedBody({ objects }: ParsedRevision, ref: ObjectRef, home: string): JsonObject | undefined {
  const body = objectIn(objects, ref, home)?.body;
  return body && withStoredData(body);
}
