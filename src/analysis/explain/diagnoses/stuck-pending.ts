import { attempt, KedgeError } from '../../../base/errors.js';
import { commandLine, formatTime, listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { describeDeployer, ownsRecord } from '../../../sources/helm/deployer.js';
import { isHookTask } from '../../../sources/helm/hook-obstacle.js';
import { runningHooks } from '../../../sources/helm/hooks.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import { answeredAs } from '../../../sources/helm/state-errors.js';
import { unfinishedRuns } from '../../../sources/journals/unfinished-runs.js';
import { type Attempt, describeStates, observeAttempt } from '../failures/attempt.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { type HookRun, observeHookRuns } from '../states/hook-runs.js';
import { adviseOnHook, describeBlocker, describeFate, hasHookFailed, problemEvidence } from '../states/hook-words.js';

interface Pending extends Attempt {
  hooks: string[] | KedgeError;
  /** The hook that Helm began last. */
  lastHook?: HookRun;
  /** The Kedge run that wrote the revision. */
  run: { id: string; hasEnded: boolean } | undefined;
}

export const stuckPending = perRelease({
  codes: {
    'stuck-pending':
      'The newest revision is pending, so Helm refuses to deploy. The Helm process that started it may still be running, however old the revision is.',
  },
  observe: observePending,
  diagnose(seen, pending) {
    if (!pending) return [];
    const { revision, run, lastHook } = pending;
    return [
      {
        code: 'stuck-pending',
        severity: 'warning',
        subject: 'newest revision',
        summary: `Helm refuses to deploy while revision ${revision.number} is ${revision.status}.`,
        evidence: [
          `It began at ${formatTime(revision.deployedAt)}, and says: ${seen.masker.text(revision.description)}`,
          ...(run?.hasEnded ? [`Run ${run.id} has no open journal, so Kedge cannot resume it.`] : []),
          ...(lastHook ? describeLastHook(lastHook) : []),
          ...describeStates(pending),
        ],
        // A hook that fails leaves a rollback pending.
        answers: answeredAs(
          seen.pastedError,
          'name-in-use',
          'no-deployed-releases',
          'raced',
          ...(revision.status === 'pending-rollback' && lastHook ? (['hook', 'timeout'] as const) : []),
        ),
        ...judge(pending, seen),
      },
    ];
  },
});

async function observePending(seen: Observation, observer: Observer): Promise<Pending | undefined> {
  const { cluster } = observer;
  const { namespace, name, newest } = seen.release;
  const pending = isPending(newest.status) ? await observeAttempt(seen, observer) : undefined;
  if (!pending) return undefined;
  const id = pending.revision.runId;
  if (!id) {
    const hooks = await attempt(runningHooks(cluster, pending.revision, seen.release.namespace));
    const runs = hooks instanceof KedgeError ? [] : await observeHookRuns(pending.revision, seen, observer);
    return { ...pending, run: undefined, hooks, lastHook: runs.find(({ isLast }) => isLast) };
  }

  const open = await attempt(unfinishedRuns(cluster, { cluster: cluster.name, namespace, name }));
  return { ...pending, hooks: [], run: { id, hasEnded: Array.isArray(open) && !open.includes(id) } };
}

function describeLastHook(hook: HookRun): string[] {
  if (!isHookTask(hook.ref)) return [];
  return [
    `Helm last began the ${hook.event} hook ${hook.name}, which ${describeFate(hook)}.`,
    ...problemEvidence(hook),
    ...(hook.obstacle && (hook.isOld || hasHookFailed(hook)) ? [describeBlocker(hook)] : []),
  ];
}

function judge(
  { run, hooks, deployer, lastHook, revision }: Pending,
  seen: Observation,
): Pick<Conclusion, 'cause' | 'remedies' | 'advice'> {
  if (run && !run.hasEnded) {
    const kedge = (command: string): string => commandLine(['kedge', command, run.id, '-n', seen.release.namespace]);
    return {
      cause: `Kedge run ${run.id} wrote it, and has not ended.`,
      advice: `Follow it with "${kedge('runs')}". If its process died, finish it from a terminal with "${kedge('resume')}".`,
    };
  }
  if (Array.isArray(hooks) && hooks.length > 0) {
    if (lastHook?.health?.state === 'failing') {
      return {
        cause: `The ${lastHook.event} hook ${lastHook.name} ${describeFate(lastHook)}.`,
        advice: `${adviseOnHook(lastHook)} If Helm is still running, it marks the revision as failed when its timeout ends. If Helm has stopped, delete ${lastHook.name} and run unstick, which refuses while a hook has not ended.`,
      };
    }
    return {
      cause: `A hook is still running: ${listOf(hooks)}.`,
      advice:
        'Wait for it, and read its logs. Kedge will not unstick the release while a hook runs. If it will never end, delete it and run unstick.',
    };
  }
  const cause =
    lastHook && hasHookFailed(lastHook) && revision.status === 'pending-rollback'
      ? `The ${lastHook.event} hook ${lastHook.name} ${describeFate(lastHook)}. Helm then exits, and leaves the rollback pending.`
      : 'Helm is either still running or was killed. Kedge cannot tell which: the record looks the same in both cases, however old it is.';
  if (hooks instanceof KedgeError)
    return { cause, advice: `Kedge cannot tell whether a hook still runs, so unstick would refuse. ${hooks.message}` };
  if (ownsRecord(deployer)) {
    return {
      cause,
      advice: `The release is deployed by ${describeDeployer(deployer)}. Read that controller's status and logs; Kedge does not edit its record.`,
    };
  }
  return {
    cause,
    remedies: [{ runbook: 'unstick', inputs: {}, label: 'Mark as failed' }],
    advice:
      'Before you mark it as failed, make sure that the pipeline job or helm command that started it has ended. Do not delete the record: Helm would lose track of the objects that are only in this revision.',
  };
}
