import { couldNotCreateHook, failedHookEvent, metOldHookObject } from '../../../sources/helm/hook-errors.js';
import { type Attempt, observeFailure } from '../failures/attempt.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { type HookRun, observeHookRuns } from './hook-runs.js';
import { hasHookFailed } from './hook-words.js';

/** A failed revision and its hooks. */
export interface HookFailure extends Attempt {
  runs: HookRun[];
}

export async function observeHookFailure(seen: Observation, observer: Observer): Promise<HookFailure | undefined> {
  const failure = await observeFailure(seen, observer);
  return failure && { ...failure, runs: await observeHookRuns(failure.revision, seen, observer) };
}

/** The hook at which the revision stopped. A killed Helm leaves it `Running`, so the live object has the last word. */
export function stoppedAt({ runs }: HookFailure): HookRun | undefined {
  return runs.find(
    (run) => run.isLast && (run.hook.phase === 'Failed' || hasHookFailed(run) || run.health?.state === 'failing'),
  );
}

/** Whether it failed on an old hook object, and not on a run of its own. */
export function wasBlocked(failure: HookFailure): boolean {
  const { description, applyMethod } = failure.revision;
  if (metOldHookObject(description)) return true;
  const stopped = stoppedAt(failure);
  // Helm 4 takes an old Job that it need not change for this run, and reports how that one ended.
  if (stopped) return applyMethod === 'ssa' && !!stopped.obstacle && stopped.isOld && !couldNotCreateHook(description);
  return !!failedHookEvent(description) && failure.runs.some(({ obstacle }) => obstacle === 'deleting');
}

/** The old objects that the next deploy meets. A hook whose name changes with each revision leaves them behind. */
export function blockersOf({ runs, revision, seen }: HookFailure): HookRun[] {
  const earlier = seen.history.findLast((each) => each.revision.number < revision.number)?.revision.hooks ?? [];
  const keepsItsName = ({ hook, isOld }: HookRun): boolean => {
    const namesakes = earlier.filter(({ path, kind }) => path === hook.path && kind === hook.kind);
    if (isOld || namesakes.some(({ name }) => name === hook.name)) return true;
    return namesakes.length === 0 && !hook.name.endsWith(`-${revision.number}`);
  };
  return runs
    .filter((run) => run.obstacle && keepsItsName(run))
    .toSorted((a, b) => Number(b.isLast) - Number(a.isLast));
}
