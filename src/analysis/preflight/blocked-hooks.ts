import { attempt } from '../../base/errors.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { ApiError } from '../../platform/kube/api-client.js';
import { hookObstacle } from '../../sources/helm/hook-obstacle.js';
import { clearBlockers, describeBlocker, hasHookFailed } from '../explain/states/hook-words.js';
import type { Deploy, DeployedObject } from './deploy.js';

/** Hooks whose object from an earlier run is in the way. */
export async function predictBlockedHooks(deploy: Deploy): Promise<Conclusion[]> {
  return (await Promise.all(deploy.hooks.map((hook) => judgeHook(hook, deploy)))).flat();
}

async function judgeHook(hook: DeployedObject, deploy: Deploy): Promise<Conclusion[]> {
  const { name, ref, sent, live } = hook;
  const obstacle = live && hookObstacle(sent, live, deploy.serverSide ? 'ssa' : 'csa');
  if (!obstacle) return [];
  const blocker = { name, ref, live, obstacle, body: sent, health: undefined };
  const { remedies, advice } = clearBlockers([blocker]);
  const recorded =
    deploy.seen?.history.filter(({ revision }) =>
      revision.hooks.some((each) => each.kind === ref.kind && each.name === ref.name),
    ) ?? [];
  // helm template renders every revision as the first, and a record shows no name to be fixed until it has come twice.
  const mayBeRenamed = deploy.rendered ? /\D1$/.test(ref.name) && recorded.length < 2 : recorded.length < 2;
  const isSkipped =
    obstacle === 'left-over' && deploy.serverSide && !hasHookFailed(blocker) && !(await refusesApply(hook, deploy));
  const outcome = isSkipped
    ? `Helm will not run the hook ${name} again: it treats the old one as this deploy's`
    : `The deploy fails${hook.hook === 'post' ? ' after it has written the manifest' : ''}: the hook ${name} cannot run while the old one is there`;
  return [
    {
      code: 'hook-blocked',
      severity: mayBeRenamed || isSkipped ? 'info' : 'critical',
      subject: name,
      summary: `${outcome}${mayBeRenamed ? ', unless its name changes with each revision' : ''}.`,
      cause:
        obstacle === 'deleting'
          ? 'Helm waits for the old object to be deleted, and a finalizer blocks that.'
          : "An earlier run left the object, and the hook's delete policy does not remove it before the next run.",
      evidence: [describeBlocker(blocker)],
      remedies: deploy.repairable && recorded.length > 0 ? remedies : [],
      advice,
    },
  ];
}

async function refusesApply({ ref, sent }: DeployedObject, { cluster, manager }: Deploy): Promise<boolean> {
  const answer = await attempt(cluster.apply(ref, sent, { dryRun: true, manager }));
  return answer instanceof ApiError && [409, 422].includes(answer.status);
}
