import { listOf } from '../../../../base/words.js';
import { ownsRecord } from '../../../../sources/helm/deployer.js';
import { howToRetry, recoveryOptions } from '../../failures/recovery.js';
import { perRelease } from '../../observation/diagnosis.js';
import { blockersOf, type HookFailure, observeHookFailure, stoppedAt, wasBlocked } from '../../states/hook-failure.js';
import type { HookRun } from '../../states/hook-runs.js';
import { clearBlockers, describeBlocker, describeFate, problemEvidence } from '../../states/hook-words.js';

export const hookBlocked = perRelease({
  codes: { 'hook-blocked': 'A hook cannot run, because its object from an earlier run is still in the cluster.' },
  observe: observeHookFailure,
  diagnose(_seen, failure) {
    if (!failure || !wasBlocked(failure)) return [];
    const { revision, deployer, undoneBy } = failure;
    const stopped = stoppedAt(failure);
    const blockers = failure.runs.filter(
      (run) => (run === stopped && run.obstacle) || blockersOf(failure).includes(run),
    );
    const first = stopped ?? blockers[0];
    if (!first) return [];
    const { remedies, advice } = clearBlockers(blockers);
    const isCleared = blockers.length === 0 && !first.isUnreadable;
    const names = listOf((blockers.length > 0 ? blockers : [first]).map(({ name }) => name));
    return [
      {
        code: 'hook-blocked',
        severity: 'warning',
        subject: `${first.hook.kind}/${first.hook.name}`,
        state: `revision ${revision.number}${isCleared ? ', cleared' : ''}`,
        summary: isCleared
          ? `Revision ${revision.number} failed, because an old ${names} was in the way of its ${first.event} hook. That object is gone now.`
          : `Deploys are blocked: the ${first.event} hook cannot run while the old ${names} is there.`,
        cause: describeCause(failure, first),
        evidence: blockers.flatMap((run) => [
          describeBlocker(run),
          ...(run.health ? [`The old ${run.name} ${describeFate(run)}.`, ...problemEvidence(run)] : []),
        ]),
        remedies: undoneBy ? [] : remedies,
        advice: [
          advice ||
            `${isCleared ? 'Deploy again' : `Delete ${names} once it has ended`}. To prevent this next time, add before-hook-creation to the hook's helm.sh/hook-delete-policy.`,
          ...howToRetry(failure),
          ...(ownsRecord(deployer) ? recoveryOptions(failure).caveats : []),
        ].join(' '),
        explains: [{ code: 'upgrade-failed' }, { code: 'partly-applied' }],
        rulesOut: [{ runbook: 'finish-upgrade' }],
      },
    ];
  },
});

function describeCause({ revision }: HookFailure, { obstacle, hook }: HookRun): string {
  if (obstacle === 'deleting')
    return 'Helm deletes the old object before it runs the hook, but a finalizer blocks the deletion.';
  const effect =
    revision.applyMethod === 'ssa'
      ? `Helm applies the hook over the old ${hook.kind}, which cannot change and does not run again`
      : 'Helm cannot create an object whose name is taken';
  return `An earlier run left the object, and the hook's delete policy does not remove it before the next run. ${effect}.`;
}
