import { dig, type JsonObject, same, textAt } from '../../model/manifest/json.js';
import { isWorkload, numberAt, podTemplateOf } from '../health/workload.js';
import type { DryRun } from './dry-run.js';
import type { NextPods } from './pods/next-pods.js';

/** The pods that these writes lead to. A write that fails leads to none, and has a finding of its own. */
export function nextPodsOf(dryRuns: readonly DryRun[]): NextPods[] {
  return dryRuns
    .filter(({ target, rejection }) => isWorkload(target.ref) && !rejection)
    .map((dryRun) => {
      const { name, ref, live, sent, hook } = dryRun.target;
      const workload = dryRun.result ?? sent;
      const isChanged = changesTemplate(dryRun) || isRollingOut(live);
      const wanted = countOf(workload, live);
      const starts = startOf({ workload, live, wanted, isChanged });
      const { warnings } = dryRun;
      return { name, ref, workload, live, pod: podTemplateOf(workload), wanted, isChanged, starts, hook, warnings };
    });
}

function changesTemplate({ target: { ref, live, recorded, earlier, hook }, result }: DryRun): boolean {
  if (!live || hook) return true;
  const [before, after] = (result ? [live, result] : [earlier?.recorded.body ?? {}, recorded.body]).map((object) =>
    ref.kind === 'Pod' ? object.spec : podTemplateOf(object),
  );
  return !same(before, after);
}

/** An earlier deploy has left old pods to replace, so trying it again asks for the same new ones. */
function isRollingOut(live: JsonObject | undefined): boolean {
  return (
    live?.kind === 'Deployment' && numberAt(live, 'status', 'updatedReplicas') < numberAt(live, 'status', 'replicas')
  );
}

/** Whether its controller has seen it, and has fewer ready pods than it wants. */
function lacksPods(live: JsonObject): boolean {
  const ready = numberAt(live, 'status', live.kind === 'DaemonSet' ? 'numberReady' : 'readyReplicas');
  return dig(live, 'status', 'observedGeneration') !== undefined && live.kind !== 'Pod' && ready < countOf(live, live);
}

function countOf(workload: JsonObject, live: JsonObject | undefined): number {
  if (workload.kind === 'DaemonSet') return Number(dig(live, 'status', 'desiredNumberScheduled') ?? 1);
  if (workload.kind === 'Job') return Math.min(1, Number(dig(workload, 'spec', 'parallelism') ?? 1));
  return Number(dig(workload, 'spec', 'replicas') ?? dig(live, 'spec', 'replicas') ?? 1);
}

function startOf({
  workload,
  live,
  wanted,
  isChanged,
}: Pick<NextPods, 'workload' | 'live' | 'wanted' | 'isChanged'>): NextPods['starts'] {
  const isGrowing = live !== undefined && (wanted > countOf(live, live) || lacksPods(live));
  if (wanted === 0 || dig(workload, 'spec', 'suspend') === true || !(isChanged || isGrowing)) return 'never';
  const partition = numberAt(workload, 'spec', 'updateStrategy', 'rollingUpdate', 'partition');
  const keepsOldPods = textAt(workload, 'spec', 'updateStrategy', 'type') === 'OnDelete' || partition >= wanted;
  const isHeld = dig(workload, 'spec', 'paused') === true || (live !== undefined && keepsOldPods && !isGrowing);
  return workload.kind === 'CronJob' || isHeld ? 'later' : 'now';
}
