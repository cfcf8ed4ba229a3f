import { commandLine, formatTime, listOf } from '../../../base/words.js';
import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import { dig, listAt, textAt } from '../../../model/manifest/json.js';
import { deletePoliciesOf, isHookTask } from '../../../sources/helm/hook-obstacle.js';
import { hasEnded } from '../../../sources/helm/hooks.js';
import type { Problem } from '../../health/health.js';
import { createdAt, jobFailure } from '../../health/workload.js';
import { adviseOnHeld, describeHeld } from './finalizers.js';
import type { HookRun } from './hook-runs.js';

/** An old object that keeps a hook from running. */
export type HookBlocker = Pick<HookRun, 'ref' | 'name' | 'body' | 'live' | 'obstacle' | 'health'>;

const PROBLEMS_SHOWN = 3;

/** `delete-hook` refuses these, and any kind that is not built in. */
const HOLDS_DATA = /^(PersistentVolume(Claim)?|Namespace|CustomResourceDefinition|Service)$/;

/** What became of a hook's Job or Pod, in words that follow its name. */
export function describeFate(run: Pick<HookRun, 'live' | 'health' | 'isUnreadable'>): string {
  const { live, health, isUnreadable } = run;
  const [worst] = health?.problems ?? [];
  // That one says no more than that the Job failed.
  const problem = worst?.reason === 'job-failed' ? undefined : worst;
  if (isUnreadable) return 'could not be read';
  if (!live && worst && !problem) return 'failed, and has been deleted';
  if (!live) return problem ? `is gone, but ${problem.summary}` : 'is gone';
  if (health?.state === 'ready' && hasEnded(live)) return 'has completed';
  if (hasHookFailed(run)) return problem ? `failed: ${problem.summary}` : 'failed';
  if (problem) return `has not finished: ${problem.summary}`;
  return hasStarted(run) === false ? 'has not finished, and no pod of it has started' : 'is still running';
}

export function hasHookFailed({ live }: Pick<HookRun, 'live'>): boolean {
  return !!live && (!!jobFailure(live) || textAt(live, 'status', 'phase') === 'Failed');
}

export function problemEvidence({ health }: Pick<HookRun, 'health'>): string[] {
  return health?.problems.slice(0, PROBLEMS_SHOWN).flatMap(({ evidence }) => evidence) ?? [];
}

/** What to do about the worst problem of a hook's pod. */
export function adviseOnHook({ ref, live, health }: Pick<HookRun, 'ref' | 'live' | 'health'>): string {
  const name = textAt(live, 'metadata', 'name') ?? ref.name;
  const object = `${ref.kind.toLowerCase()}/${name}`;
  const kubectl = (verb: string): string => `"${commandLine(['kubectl', '-n', ref.namespace!, verb, object])}"`;
  const advice: Partial<Record<Problem['reason'], string>> = {
    'out-of-memory': "Raise the memory limit of the hook's container.",
    'image-pull': "Correct the hook's image, or its pull secret.",
    'missing-config': 'Create what the pod needs, or correct its name.',
    'service-account': 'Create the service account, or correct its name.',
    quota: "Make room in the quota, or change the hook's requests and limits.",
    'pod-security': "Give the hook's pod a securityContext that the namespace allows.",
    unschedulable: "Change the hook's requests or placement, or add node capacity.",
  };
  const reason = health?.problems[0]?.reason;
  const known = reason && advice[reason];
  if (known || !live) return known ?? '';
  return hasStarted({ health }) === false ? `See ${kubectl('describe')}.` : `Read its log with ${kubectl('logs')}.`;
}

export function describeBlocker({ name, body, live, obstacle }: HookBlocker): string {
  if (obstacle === 'deleting') return describeHeld(name, live!);
  const created = `${name} was created at ${formatTime(createdAt(live))}.`;
  if (body.kind === 'CustomResourceDefinition') return `${created} Helm never deletes a CRD that is a hook.`;
  return `${created} Its helm.sh/hook-delete-policy is ${deletePoliciesOf(body).join(',')}, without before-hook-creation.`;
}

/** How to get old hook objects out of the way, now and for good. */
export function clearBlockers(blockers: readonly HookBlocker[]): Required<Pick<Conclusion, 'remedies' | 'advice'>> {
  const names = (some: readonly HookBlocker[]): string => listOf(some.map(({ name }) => name));
  const held = blockers.filter(({ obstacle }) => obstacle === 'deleting');
  const leftOver = blockers.filter(({ obstacle }) => obstacle === 'left-over');
  const precious = leftOver.filter(({ ref }) => HOLDS_DATA.test(ref.kind));
  const busy = leftOver.filter((blocker) => isUnfinished(blocker) && hasStarted(blocker) !== false);
  const remedies = leftOver
    .filter((blocker) => !precious.includes(blocker) && !busy.includes(blocker))
    .map((blocker): Remedy => ({
      runbook: 'delete-hook',
      inputs: { object: blocker.name, ...(isUnfinished(blocker) && { evenIfRunning: true }) },
      label: `Delete ${blocker.name}`,
    }));
  const advice = [
    adviseOnHeld(held.map(({ live }) => live!)),
    busy.length > 0 && `Wait until ${names(busy)} has ended, then delete it.`,
    precious.length > 0 &&
      `Deleting ${names(precious)} would lose data or addresses: make it an ordinary object of the chart, or a hook of the install only.`,
    leftOver.length > precious.length &&
      "To prevent this next time, add before-hook-creation to the hook's helm.sh/hook-delete-policy: Helm then deletes the old object itself.",
  ];
  return { remedies, advice: advice.filter(Boolean).join(' ') };
}

function isUnfinished({ ref, live }: HookBlocker): boolean {
  return isHookTask(ref) && !hasEnded(live!);
}

/** Whether any container has ever run. Undefined when the pods could not be listed. */
function hasStarted({ health }: Pick<HookRun, 'health'>): boolean | undefined {
  const pods = health?.pods && Object.values(health.pods).flat();
  return pods?.some((pod) =>
    [...listAt(pod, 'status', 'initContainerStatuses'), ...listAt(pod, 'status', 'containerStatuses')].some(
      (status) => !dig(status, 'state', 'waiting') || dig(status, 'lastState', 'terminated'),
    ),
  );
}
