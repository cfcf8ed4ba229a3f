import { podCounts, podsHeldBack } from '../../../analysis/health/status.js';
import { isWorkload } from '../../../analysis/health/workload.js';
import { count } from '../../../base/words.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { dig, type JsonObject } from '../../../model/manifest/json.js';
import { isKind } from '../../../model/manifest/object-ref.js';
import type { Update } from '../plan.js';
import { changedPaths, isInTemplate } from '../pod-changes.js';

export interface PodEffect {
  restarts: boolean;
  /** Set where a new template does not reach every pod. */
  note?: string;
}

/** What an update does to running pods. `after` is the object as the plan leaves it. */
export function podEffectOf(write: Update, after: JsonObject): PodEffect {
  const { ref } = write;
  const paths = changedPaths(write);
  const changes = (pattern: RegExp): boolean => paths.some((path) => pattern.test(formatPath(path)));
  const inTemplate = paths.some(isInTemplate);
  const none = (note: string | false): PodEffect => ({ restarts: false, ...(note && { note }) });
  if (isKind(ref, 'Pod')) return { restarts: changes(/^spec\.containers\[.*\]\.image$/) };
  if (ref.kind === 'CronJob')
    return none(changes(/^spec\.jobTemplate/) && 'No pod restarts. The change applies from the next run.');
  if (ref.kind === 'Job') return none(false);
  if (isKind(ref, 'ReplicaSet', 'apps') || isKind(ref, 'ReplicationController'))
    return none(inTemplate && 'No pod restarts. Only new pods get the change.');
  // Another kind's `template` may be that of a Secret, say.
  if (!isWorkload(ref)) return { restarts: inTemplate && !!dig(after, 'spec', 'template', 'spec', 'containers') };

  const { wanted, all, updated } = podCounts(after);
  const heldBack = podsHeldBack(after);
  if (!inTemplate) return { restarts: changes(/^spec\.(paused|updateStrategy)/) && all - updated > heldBack };
  if (ref.kind !== 'DaemonSet' && wanted === 0) return none('No pod restarts, because it has 0 replicas.');
  if (dig(after, 'spec', 'paused') === true)
    return none('No pod restarts, because its rollout is paused. Pods get the change once it is resumed.');
  if (heldBack === Infinity)
    return none(
      'No pod restarts, because its update strategy is OnDelete. Each pod gets the change when it is deleted.',
    );
  if (heldBack === 0) return { restarts: true };
  const kept = Math.min(heldBack, wanted);
  return {
    restarts: kept < wanted,
    note: `Its partition keeps ${kept} of ${count(wanted, 'pod')} on the old template.`,
  };
}
