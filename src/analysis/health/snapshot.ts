import type { JsonObject } from '../../model/manifest/json.js';
import type { ClusterEvent } from './events.js';

/** A workload and what was read around it. What may not be read is undefined. */
export interface WorkloadSnapshot {
  live: JsonObject;
  pods: JsonObject[] | undefined;
  /** Its ReplicaSets or ControllerRevisions, or a CronJob's Jobs. */
  children: JsonObject[] | undefined;
  /** Those of the workload, of its troubled pods and of their claims. Oldest first. */
  events: ClusterEvent[];
}

/** What a symptom is judged by, besides its own object. */
export interface Circumstances {
  now: number;
  /** What a controller reported before this time is history. */
  since: number;
  events: readonly ClusterEvent[];
  /** All of the workload's pods. */
  pods: readonly JsonObject[];
  /** Masks and bounds a message from the cluster. */
  quote(text: string): string;
}
