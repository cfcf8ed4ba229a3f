import { formatTime, listOf } from '../../../../base/words.js';
import { dig } from '../../../../model/manifest/json.js';
import { ownsRecord } from '../../../../sources/helm/deployer.js';
import { couldNotCreateHook } from '../../../../sources/helm/hook-errors.js';
import { deletePoliciesOf } from '../../../../sources/helm/hook-obstacle.js';
import { hasEnded } from '../../../../sources/helm/hooks.js';
import { operationOf } from '../../../../sources/helm/operation.js';
import { howToRetry, recoveryOptions } from '../../failures/recovery.js';
import { perRelease } from '../../observation/diagnosis.js';
import { blockersOf, type HookFailure, observeHookFailure, stoppedAt, wasBlocked } from '../../states/hook-failure.js';
import type { HookRun } from '../../states/hook-runs.js';
import {
  adviseOnHook,
  clearBlockers,
  describeBlocker,
  describeFate,
  hasHookFailed,
  problemEvidence,
} from '../../states/hook-words.js';

export const hookFailed = perRelease({
  codes: { 'hook-failed': 'A deploy failed because a hook failed, could not start or did not finish in time.' },
  observe: observeHookFailure,
  diagnose(_seen, failure) {
    const run = failure && stoppedAt(failure);
    if (!failure || !run || wasBlocked(failure)) return [];
    const { revision, deployer, undoneBy } = failure;
    const blockers = blockersOf(failure);
    const clearing = clearBlockers(blockers);
    // Before the objects are written there is nothing to go back from.
    const isLive = failure.objects.some(({ state }) => state === 'new' || state === 'neither');
    const recovery = isLive || ownsRecord(deployer) ? recoveryOptions(failure, undefined, false) : undefined;
    return [
      {
        code: 'hook-failed',
        severity: 'warning',
        subject: `${run.hook.kind}/${run.hook.name}`,
        summary: `Revision ${revision.number} failed at its ${run.event} hook ${run.name}. ${describeReach(failure, run, isLive)}`,
        cause: describeCause(failure, run),
        evidence: [
          ...problemEvidence(run),
          describeRun(run),
          ...(run.live ? [] : whyGone(run)),
          ...blockers.map((blocker) => `${describeBlocker(blocker)} It blocks the next deploy.`),
        ],
        remedies: [...(undoneBy ? [] : clearing.remedies), ...(recovery?.remedies ?? [])],
        advice: [advise(failure, run), clearing.advice, ...howToRetry(failure), ...(recovery?.caveats ?? [])]
          .filter(Boolean)
          .join(' '),
        explains: [{ code: 'upgrade-failed' }, { code: 'partly-applied' }],
        rulesOut: [{ runbook: 'finish-upgrade' }],
      },
    ];
  },
});

function describeReach({ revision, undoneBy }: HookFailure, { event, live }: HookRun, isLive: boolean): string {
  if (undoneBy) return `It was rolled back in revision ${undoneBy.number}.`;
  if (event.startsWith('pre-'))
    return isLive
      ? 'Helm stopped there.'
      : `Helm stopped there, before the ${operationOf(revision)} changed any object.`;
  const isDone = live && hasEnded(live) && !hasHookFailed({ live });
  return `Helm had already written the new version's objects${isDone ? '' : ", so they run without the hook's work"}.`;
}

function describeCause({ revision }: HookFailure, run: HookRun): string {
  if (couldNotCreateHook(revision.description)) return `Helm could not create ${run.name}, so the hook never ran.`;
  const isTimeout = /timed out waiting|context deadline exceeded/.test(revision.description) && !hasHookFailed(run);
  return `${isTimeout ? 'Helm stopped waiting for the hook. ' : ''}${run.name} ${describeFate(run)}.`;
}

function describeRun({ hook }: HookRun): string {
  const seconds = Math.round((Date.parse(hook.completedAt ?? '') - Date.parse(hook.startedAt ?? '')) / 1000);
  const ended = seconds > 0 ? `, and gave up after ${seconds} s` : '';
  return `Helm began the hook${hook.path && ` of ${hook.path}`} at ${formatTime(hook.startedAt)}${ended}.`;
}

function whyGone({ body, name, isUnreadable, health, hook }: HookRun): string[] {
  if (isUnreadable || !['Job', 'Pod'].includes(hook.kind)) return [];
  const left = health ? 'Only its events are left.' : 'Its events are gone too.';
  if (deletePoliciesOf(body).includes('hook-failed'))
    return [`The delete policy hook-failed has removed ${name}, and its logs with it. ${left}`];
  const ttl = dig(body, 'spec', 'ttlSecondsAfterFinished');
  return ttl === undefined
    ? []
    : [`With ttlSecondsAfterFinished: ${Number(ttl)}, ${name} is deleted once it ends. ${left}`];
}

function advise({ revision, objects }: HookFailure, run: HookRun): string {
  const { live, health, event, body } = run;
  if (couldNotCreateHook(revision.description)) return 'Fix the problem in the error message, and deploy again.';
  const [problem] = health?.problems ?? [];
  if (live && !problem && !hasHookFailed(run)) {
    return hasEnded(live)
      ? 'The hook needs longer than Helm waited. Deploy again with a longer --timeout, which runs it again.'
      : `${adviseOnHook(run)} If it only needs more time, let it end, then deploy with a longer --timeout.`;
  }
  const needed = problem?.culprit ?? problem?.summary ?? '';
  const early = objects.filter(({ ref, live: exists }) => !exists && isNamedIn(needed, ref.kind, ref.name));
  return [
    event.startsWith('pre-') && early.length > 0
      ? `The chart creates ${listOf(early.map(({ name }) => name))} only after its ${event} hooks. Make that a hook too, with a lower helm.sh/hook-weight.`
      : adviseOnHook(run),
    !live && deletePoliciesOf(body).includes('hook-failed')
      ? "To keep the logs next time, take hook-failed out of the hook's helm.sh/hook-delete-policy."
      : '',
    'Once the cause is fixed, deploy again. Skipping the hook would leave its work undone.',
  ]
    .filter(Boolean)
    .join(' ');
}

function isNamedIn(text: string, kind: string, name: string): boolean {
  return text.split(/[\s,]+/).includes(`${kind}/${name}`);
}
