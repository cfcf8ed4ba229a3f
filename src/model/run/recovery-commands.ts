import { commandLine } from '../../base/words.js';
import type { Run } from './run.js';
import { runIdOf } from './stages.js';

/** How to end a run whose journal is still open. It needs no cluster, so it serves when the journal is out of reach. */
export function recoveryCommands(run: Run): string[] {
  const { target, plan } = run;
  const spans =
    plan.privileged || !!target.storageNamespace || plan.steps.some(({ object }) => object?.split('/').length === 3);
  const kedge = (verb: string): string =>
    commandLine(['kedge', verb, runIdOf(run.id), ...(spans ? ['-A'] : ['-n', target.namespace])]);
  return [
    `${kedge('resume')}  # carries on from its journal`,
    `${kedge('cancel')}  # or takes it back`,
    ...unblockCommands(run),
  ];
}

/** How to remove the run's pending revision without Kedge. */
export function unblockCommands({ target, plan }: Run): string[] {
  if (!plan.newRevision) return [];
  // By label, so that it cannot delete a revision that has become the deployed one.
  const pending = `owner=helm,name=${target.name},version=${plan.newRevision},status=pending-upgrade`;
  const unlock = commandLine(['kubectl', '-n', target.namespace, 'delete', 'secret,configmap', '-l', pending]);
  return [`${unlock}  # or, without Kedge, only unblocks helm upgrade`];
}
