import { dig, isObject, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import type { PodSource } from '../../health/makers.js';

/** The pods of one workload, as the deploy leaves it. */
export interface NextPods extends PodSource {
  name: string;
  live: JsonObject | undefined;
  /** How many run at once. */
  wanted: number;
  /** Whether the template is new or changed. */
  isChanged: boolean;
  /** `later` is at a CronJob's next run, or when someone deletes a pod or resumes a rollout. */
  starts: 'now' | 'later' | 'never';
  /** Whether it is a hook, and runs before or after Helm writes the manifest. */
  hook: 'pre' | 'post' | undefined;
  /** The server's, to the dry run of the workload. */
  warnings: string[];
}

export function specOf(pod: JsonObject): JsonObject {
  return isObject(pod.spec) ? pod.spec : {};
}

/** Whether its pods run to an end, and so hold their room only for a while. */
export function isBatch({ ref }: NextPods): boolean {
  return ['Job', 'CronJob', 'Pod'].includes(ref.kind);
}

/** The claims that a StatefulSet's controller will ask for, unless earlier pods left them. */
export function newClaimsOf({ ref, workload, live, wanted }: NextPods): JsonObject[] {
  const first = Number(dig(workload, 'spec', 'ordinals', 'start') ?? 0);
  const running = live ? Number(dig(live, 'spec', 'replicas') ?? 1) : 0;
  const ordinals = Array.from({ length: Math.min(wanted - running, 1000) }, (_, index) => first + running + index);
  return listAt(workload, 'spec', 'volumeClaimTemplates')
    .filter(isObject)
    .flatMap((template) =>
      ordinals
        .map((ordinal) => `${textAt(template, 'metadata', 'name')}-${ref.name}-${ordinal}`)
        .map((name) => ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name }, spec: template.spec })),
    );
}

/** What a finding calls them. */
export function namePods({ name, hook, starts }: NextPods): string {
  if (hook) return `the pod of hook ${name}`;
  return `the ${starts === 'now' ? 'new' : 'next'} pods of ${name}`;
}

/** What the person will see if they never start. */
export function describeStall({ hook, starts }: NextPods): string {
  if (hook)
    return `Helm waits for the hook until its timeout, and then fails${hook === 'post' ? ' with the manifest applied' : ''}.`;
  return starts === 'now'
    ? 'Helm still reports success, unless it runs with --wait.'
    : 'The deploy itself starts no such pod, so the problem appears only later.';
}
