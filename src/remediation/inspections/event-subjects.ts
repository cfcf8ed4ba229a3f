import type { ClusterEvent } from '../../analysis/health/events.js';
import { objectName } from '../../analysis/health/workload.js';
import { textAt, type JsonObject } from '../../model/manifest/json.js';
import { isNamedBy } from '../engine/owners.js';

/** The end that the API server gives a generated name. It has no vowels, so it is rarely a word. */
const GENERATED = '[bcdfghjklmnpqrstvwxz2456789]';

/** By a workload's kind, the kinds that it makes, and what their names add to its own. */
const MADE: Record<string, Record<string, string> | undefined> = {
  Deployment: { ReplicaSet: `${GENERATED}{6,10}`, Pod: `${GENERATED}{6,10}-${GENERATED}{5}` },
  DaemonSet: { Pod: `${GENERATED}{5}` },
  Job: { Pod: `(\\d+-)?${GENERATED}{5}` },
  CronJob: { Job: '(\\d{8}|manual-\\w+)', Pod: `(\\d{8}|manual-\\w+)-(\\d+-)?${GENERATED}{5}` },
};

/**
 * Whether an event is about this workload's pods, claims, ReplicaSets or Jobs. An event outlives its object and names
 * no owner, and a pod that has gone is often the one that tells. So for such a pod only the name can decide.
 */
export function isMadeByWorkload(workload: JsonObject, { kind, name }: Pick<ClusterEvent, 'kind' | 'name'>): boolean {
  if (workload.kind === 'StatefulSet') return isNamedBy(workload, { kind, name });
  const ending = MADE[textAt(workload, 'kind') ?? '']?.[kind];
  const start = `${objectName(workload)}-`;
  return !!ending && name.startsWith(start) && new RegExp(`^${ending}$`).test(name.slice(start.length));
}
