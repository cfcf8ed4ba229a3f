import { listOf } from '../../../base/words.js';
import { listAt, textAt } from '../../../model/manifest/json.js';
import { isKind } from '../../../model/manifest/object-ref.js';
import { hooksFor, nameHooks } from '../../../sources/helm/hooks.js';
import { operationOf } from '../../../sources/helm/operation.js';
import type { Revision } from '../../../sources/helm/revision.js';
import { judgeStatus } from '../../health/status.js';
import { conditionOf, isWorkload } from '../../health/workload.js';
import type { Attempt, AttemptedObject } from '../failures/attempt.js';

export interface TimedOutWait {
  /** All that Helm waited for is ready now. */
  isOver: boolean;
  cause: string;
  advice: string;
  evidence?: string[];
}

const STOPPED = 'Helm stopped waiting for the objects to become ready.';

/** What a revision that timed out is still waiting for, by the objects' own status. */
export function describeWait({ objects, seen, undoneBy, revision }: Attempt): TimedOutWait {
  const wanted = undoneBy ? [] : objects.filter(({ after }) => after);
  const unready = wanted.flatMap((object) => whyUnready(object, seen.now) ?? []);
  const isAllLive = wanted.every(({ state }) => state === 'new' || state === 'same');
  if (unready.length === 0 && isAllLive && wanted.some(({ ref }) => isWorkload(ref))) {
    return {
      isOver: true,
      cause: `${STOPPED} By their status, the workloads have become ready since.`,
      advice: 'The deploy needs more time than it was given: raise --timeout.',
    };
  }
  const isOfPods = unready.length === 0 || wanted.some((each) => isWorkload(each.ref) && whyUnready(each, seen.now));
  return {
    isOver: false,
    evidence: hooksHeldBack(revision),
    cause: unready.length > 0 ? `${STOPPED} Still not ready: ${listOf(unready)}.` : STOPPED,
    advice: `Look at ${isOfPods ? 'the pods' : 'those objects'} and their events. If they only need more time, deploy again with a longer --timeout.`,
  };
}

/** Pods that wait for a migration, and a migration that waits for the pods, never get any further. */
function hooksHeldBack(revision: Revision): string[] {
  const operation = operationOf(revision);
  const held = hooksFor(revision, operation).filter(
    ({ kind, events }) => ['Job', 'Pod'].includes(kind) && !events.includes(`pre-${operation}`),
  );
  if (held.length === 0) return [];
  return [
    `Helm did not run the post-${operation} hook ${nameHooks(held)}, since it waits for the objects first. If the pods need that work to become ready, no timeout is long enough: deploy without waiting, or run it as an ordinary Job.`,
  ];
}

function whyUnready({ name, ref, live }: AttemptedObject, now: Date): string | undefined {
  if (!live) return undefined;
  if (isWorkload(ref)) {
    const { settled, progress } = judgeStatus(live, now);
    return settled ? undefined : `${name} (${progress})`;
  }
  if (isKind(ref, 'PersistentVolumeClaim') && textAt(live, 'status', 'phase') !== 'Bound')
    return `${name} (not bound to a volume)`;
  const lacksAddress =
    isKind(ref, 'Service') &&
    textAt(live, 'spec', 'type') === 'LoadBalancer' &&
    [...listAt(live, 'status', 'loadBalancer', 'ingress'), ...listAt(live, 'spec', 'externalIPs')].length === 0;
  if (lacksAddress) return `${name} (its load balancer has no address)`;
  // Helm 4 waits for any object that has this condition.
  return conditionOf(live, 'Ready', 'False') && `${name} (its Ready condition is False)`;
}
