import { objectOf, parseHelmErrors } from '../../../sources/helm/helm-error.js';
import { nameHooks, unfinishedHooks } from '../../../sources/helm/hooks.js';
import type { Revision } from '../../../sources/helm/revision.js';
import type { Planner } from '../../engine/plan/planner.js';

/** For a fix that clears one obstacle of a failed revision, which stays failed. */
export function offerToFinish(planner: Planner, failed: Revision): void {
  const stays = `Revision ${failed.number} stays failed`;
  const refused = new Set(parseHelmErrors(failed.description).map((error) => JSON.stringify(objectOf(error))));
  const hooks = unfinishedHooks(failed);
  if (refused.size > 1)
    planner.next(`${stays}, and the server refused other objects too. Run explain to see what is left.`);
  else if (hooks.length > 0) planner.next(`${stays}. Deploy again with Helm, which also runs ${nameHooks(hooks)}.`);
  else {
    const finish = { runbook: 'finish-upgrade', inputs: {}, label: 'Finish the upgrade' };
    planner.next(`${stays}, and other objects may lack its changes. Deploy again, or finish the upgrade.`, finish);
  }
}
