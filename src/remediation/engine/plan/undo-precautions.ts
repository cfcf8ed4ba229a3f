import { listOf } from '../../../base/words.js';
import { textAt } from '../../../model/manifest/json.js';
import { identityOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import type { Run } from '../../../model/run/run.js';
import { describeCheck } from '../check.js';
import type { Journal } from '../journal/journal.js';
import { appliedAt, isPodWait, type Plan, type PodWait, type Wait } from '../plan.js';
import { workloadsChangedBy } from '../pod-changes.js';
import { isAboutBareRollback } from './bare-rollback.js';
import type { Planner } from './planner.js';

const QUOTED = 'The run that this reverses warned: ';

/**
 * Call it once the write at `index` has been reversed. A wait for a rollout follows the reverse of the write that it
 * followed, so "stop, wait, change, start, wait" comes out in that order again.
 */
export async function keepWaitsAfter(planner: Planner, { writes }: Plan, index: number): Promise<void> {
  const write = writes[index]!;
  if (write.verb === 'wait' && !isPodWait(write) && write.check !== 'rolled-out')
    planner.warn(`That run waited until ${describeCheck(planner, write)}. This does not, since it undoes that change.`);
  if (write.verb !== 'update') return;
  const isSame = (ref: ObjectRef): boolean => identityOf(ref) === identityOf(write.ref);
  const rewrittenAt = writes.findIndex((later, at) => at > index && 'ref' in later && isSame(later.ref));
  const until = Math.min(rewrittenAt < 0 ? Infinity : rewrittenAt, appliedAt(writes));
  for (const wait of writes.slice(index + 1, until)) {
    if (wait.verb !== 'wait') continue;
    if (isPodWait(wait)) {
      if (wait.workloads.some(isSame)) planner.waitForPods([write.ref], termsOf(wait));
    } else if (wait.check === 'rolled-out' && isSame(await subjectOf(planner, wait))) {
      planner.wait({ check: wait.check, with: wait.with }, wait.timeoutMs);
    }
  }
}

/** Ends the undo with a wait for the pods that it changes, if the run ended with one. */
export function keepPodWaits(planner: Planner, { plan: { writes }, progress }: Journal): void {
  const [closing] = writes.slice(appliedAt(writes)).filter(isPodWait);
  if (closing) planner.waitForPods(workloadsChangedBy(planner.writes), termsOf(closing));
  const unready = progress.unreadyBefore ?? [];
  if (unready.length > 0) planner.warn(`Before that run, not all pods of ${listOf(unready)} were ready.`);
}

/** The warnings of a run that its undo does not give itself. What it left to do, or said of a bare rollback, is void. */
export function inheritedWarnings({ plan: { warnings, next = [] }, undoes }: Run, own: readonly string[]): string[] {
  const isQuoted = (text: string): boolean => text.startsWith(QUOTED);
  // Undoing an undo makes the first run's changes again.
  if (undoes) return warnings.filter(isQuoted).map((text) => text.slice(QUOTED.length));
  return warnings
    .filter((text) => !own.includes(text) && !isAboutBareRollback(text) && !next.some((step) => step.text === text))
    .map((text) => QUOTED + text);
}

/** An undo is asked for in order to go back, so pods that are not ready never turn it round. */
function termsOf({ timeoutMs }: PodWait): Pick<PodWait, 'timeoutMs' | 'ifNotReady'> {
  return { timeoutMs, ifNotReady: 'stop' };
}

async function subjectOf(planner: Planner, wait: Wait): Promise<ObjectRef> {
  return (await planner.object(textAt(wait.with, 'object'))).ref;
}
