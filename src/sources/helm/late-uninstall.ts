import { textAt } from '../../model/manifest/json.js';
import { isKept } from '../../model/release/marks.js';
import type { LiveObject } from './live-objects.js';
import type { ReleaseState } from './release-state.js';

// `helm uninstall` lists the history once, takes no lock, and removes only what it listed. So one that stalls
// while another revision is written leaves that revision deployed, with no objects.

/** The newest revision is deployed, and the one before it is gone or uninstalled. Pruning alone can do that too. */
export function outlivesPredecessor({ history, newest }: ReleaseState): boolean {
  const before = history.find(({ number }) => number === newest.number - 1);
  return newest.status === 'deployed' && newest.number > 1 && (!before || before.status.startsWith('uninstall'));
}

/** Whether every object that an uninstall deletes is gone or going. */
export function areUninstalled(objects: readonly LiveObject[]): boolean {
  const deletable = objects.filter(({ recorded }) => !isKept(recorded.body));
  const isGone = ({ live, problem }: LiveObject): boolean =>
    !problem && (!live || textAt(live, 'metadata', 'deletionTimestamp') !== undefined);
  return deletable.length > 0 && deletable.every(isGone);
}
