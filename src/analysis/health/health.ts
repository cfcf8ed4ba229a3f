import type { JsonObject } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';

/** The most telling first: a cause comes before what follows from it. */
export const problemReasons = [
  'quota',
  'limit-range',
  'pod-security',
  'service-account',
  'webhook',
  'pod-refused',
  'image-pull',
  'missing-config',
  'volume',
  'unschedulable',
  'out-of-memory',
  'cannot-start',
  'startup-probe',
  'liveness-probe',
  'crash',
  'evicted',
  'terminating',
  'readiness-probe',
  'not-ready',
  'job-failed',
  'deadline',
] as const;
export type ProblemReason = (typeof problemReasons)[number];

/** Something that keeps a workload from working. Its text is masked and bounded. */
export interface Problem {
  reason: ProblemReason;
  /** Waiting will not help. */
  decisive: boolean;
  /** It may still pass, but has lasted too long to go unsaid. */
  overdue: boolean;
  /** Whether it belongs to the workload's pod template as it is now. */
  template: 'current' | 'old';
  /** A StatefulSet waits for this pod of an older template, and so never replaces it. */
  blocksRollout?: boolean;
  /** The names of the pods that have it. Empty when there is no pod. */
  pods: string[];
  container?: string;
  /** What is at fault, where workloads can share it: an image, `Secret/NAME`, a quota. */
  culprit?: string;
  /** Until when the pod shows that it worked, if it does. */
  workedUntil?: number;
  /** A clause, such as "container db cannot pull image db:8 (ImagePullBackOff)". */
  summary: string;
  evidence: string[];
}

/** A problem, before it is known whose it is. */
export type Symptom = Pick<Problem, 'reason' | 'summary' | 'evidence' | 'container' | 'culprit' | 'workedUntil'> &
  Partial<Pick<Problem, 'decisive' | 'overdue'>>;

export interface WorkloadPods {
  current: JsonObject[];
  old: JsonObject[];
  terminating: JsonObject[];
}

/** An earlier pod template that still has pods, and what they show of it. */
export interface OldTemplate {
  template: JsonObject;
  state: 'serving' | 'failing' | 'unknown';
}

export interface WorkloadHealth {
  ref: ObjectRef;
  /** `failing` when a problem is decisive or overdue. `unobserved` when no controller has written its status. */
  state: 'ready' | 'under-way' | 'unobserved' | 'failing';
  /** Such as "1 of 3 pods ready, 2 updated". */
  progress: string;
  /** How many pods should serve. A Job or CronJob has none. */
  wanted: number;
  serving: number;
  /** Undefined when pods may not be listed. */
  pods?: WorkloadPods;
  oldTemplates?: OldTemplate[];
  /** All its pods were once ready with the current template. */
  hasRolledOut?: boolean;
  /** The worst first. */
  problems: Problem[];
}

export function isFailure({ decisive, overdue }: Pick<Symptom, 'decisive' | 'overdue'>): boolean {
  return !!decisive || !!overdue;
}

export const MINUTE_MS = 60_000;

/** How long something that often passes by itself may last. */
export const PATIENCE_MS = 2 * MINUTE_MS;

/** How long a pod may be unready with no reason given. It is a Deployment's default deadline. */
export const DEADLINE_MS = 10 * MINUTE_MS;
